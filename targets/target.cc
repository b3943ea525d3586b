#include "targets/target.h"

#include <algorithm>
#include <string>

#include "graph/compose/matching.h"
#include "graph/ops/neural.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool IsHybridProduct(const Node& node) {
  return (node.op().traits().scale == Scale::kWeighted || node.op().Is<ops::BatchMatMul>()) &&
         IsFloat32(node.output()) && node.input(1)->quantization() != nullptr;
}

// Empty if the target runs the node.
std::string ObstacleOf(const Node& node, const Target& target) {
  const KernelLimits kernel = target.KernelFor(node.op());
  const std::string_view name = node.op().name();
  if (kernel.types == 0) return Cat("it has no ", name, " operator");
  const auto is_static = [](const Value* value) { return value->shape().is_static(); };
  if (target.needs_static_shapes && !std::ranges::all_of(node.outputs(), is_static)) {
    return "it needs every shape known before the model runs; pin the inputs with --input-shape";
  }
  if (IsHybridProduct(node) && !target.widens_weights) {
    return Cat("its ", name, " cannot compute in float from quantized weights");
  }
  if (const std::optional<DType> dtype = target.MissingType(node)) {
    if (TouchesQuantized(node)) return Cat("its ", name, " takes no quantized ", NumpyName(*dtype));
    return Cat("its ", name, " takes no ", NumpyName(*dtype), "; use ",
               IsInteger(*dtype) && kernel.Takes(DType::kI32) ? "int32" : "float32", " there");
  }
  if (RankOfNode(node) > kernel.max_rank) {
    return Cat("its ", name, " takes at most ", kernel.max_rank, " dimensions");
  }
  return "";
}

}  // namespace

KernelLimits Target::KernelFor(const Op& op) const {
  const auto found = kernels.find(op.name());
  return found != kernels.end() ? found->second : KernelLimits{};
}

std::optional<DType> Target::MissingType(const Node& node) const {
  const KernelLimits kernel = KernelFor(node.op());
  const DataOperands data = DataOperands::Of(node.op());
  for (int i = 0; i < node.input_count(); ++i) {
    if (!data.Has(i)) continue;
    const DType dtype = node.input(i)->dtype();
    // A kernel that only moves elements need not know what they mean.
    const bool is_taken = node.input(i)->quantization() == nullptr
                              ? kernel.Takes(dtype)
                              : kernel.TakesQuantized(dtype) ||
                                    (data.use == DataOperands::kMoves && kernel.Takes(dtype));
    if (!is_taken) return dtype;
  }
  const auto* cast = node.As<ops::Cast>();
  return cast != nullptr && !kernel.Takes(cast->to) ? std::optional(cast->to) : std::nullopt;
}

absl::Status ApplyLateWorkarounds(Model& model, const Target& target) {
  for (const LateWorkaround& workaround : target.late_workarounds) {
    FL_RETURN_IF_ERROR(workaround.apply(model));
  }
  return absl::OkStatus();
}

absl::Status CheckRunsOn(const Model& model, const Target& target) {
  struct Obstacle {
    std::string reason;
    OriginPtr first;
    int64_t count = 0;
  };
  std::vector<Obstacle> obstacles;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const std::string reason = ObstacleOf(node, target);
      if (reason.empty()) continue;
      auto known = std::ranges::find(obstacles, reason, &Obstacle::reason);
      if (known == obstacles.end()) known = obstacles.insert(known, {reason, node.origin()});
      ++known->count;
    }
  }
  if (obstacles.empty()) return absl::OkStatus();
  std::string message = Cat(target.name, " cannot run this model");
  for (const Obstacle& obstacle : obstacles) {
    message += Cat("\n  ", Counted(obstacle.count, "node"), obstacle.count > 1 ? ", first" : "",
                   " at ", *obstacle.first, ": ", obstacle.reason);
  }
  return Unsupported(message);
}

}  // namespace flatlite
