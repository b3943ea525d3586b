#include "targets/target.h"

#include <algorithm>
#include <string>

#include "graph/compose/matching.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "support/status.h"
#include "tflite/releases.h"
#include "tflite/writer.h"

namespace flatlite {
namespace {

bool IsHybridProduct(const Node& node) {
  return (node.op().traits().scale == Scale::kWeighted || node.op().Is<ops::BatchMatMul>()) &&
         IsFloat32(node.output()) && node.input(1)->quantization() != nullptr;
}

// What the user can do about a node that the target does not run.
std::string AdviceFor(const Node& node, const Target& target) {
  if (!target.Has(node.op())) return "";
  if (target.needs_static_shapes && !HasStaticResults(node)) {
    return "; pin the inputs with --input-shape";
  }
  const std::optional<DType> dtype = target.MissingType(node);
  if (!dtype || TouchesQuantized(node)) return "";
  const bool narrower = IsInteger(*dtype) && target.KernelFor(node.op()).Takes(DType::kI32);
  return Cat("; use ", narrower ? "int32" : "float32", " there");
}

}  // namespace

std::string ObstacleOf(const Node& node, const Target& target) {
  const Op& op = MeaningOf(node);
  const KernelLimits kernel = target.KernelFor(op);
  const std::string_view name = op.name();
  if (!target.Has(op)) return Cat("it has no ", name, " operator");
  if (target.needs_static_shapes && !HasStaticResults(node)) {
    return "it needs every shape known before the model runs";
  }
  if (IsHybridProduct(node) && !target.widens_weights) {
    return Cat("its ", name, " cannot compute in float from quantized weights");
  }
  if (const std::optional<DType> dtype = target.MissingType(node)) {
    return Cat("its ", name, " takes no ", TouchesQuantized(node) ? "quantized " : "",
               NumpyName(*dtype));
  }
  // What an old release lacks in these is broadcasting, which its own test below tells apart.
  const bool is_judged_by_release =
      target.release && (name == "add" || name == "mul") && RankOfNode(node) == 5;
  if (RankOfNode(node) > kernel.max_rank && !is_judged_by_release) {
    return Cat("its ", name, " takes at most ", kernel.max_rank, " dimensions");
  }
  if (target.release && FirstReleaseFor(node) > *target.release) {
    return Cat("this ", BuiltinName(node), " needs release ", ReleaseName(FirstReleaseFor(node)));
  }
  return std::string(target.obstacle != nullptr ? target.obstacle(node) : "");
}

KernelLimits Target::KernelFor(const Op& op) const {
  const auto found = kernels.find(op.name());
  return found != kernels.end() ? found->second : KernelLimits{};
}

std::optional<DType> Target::MissingType(const Node& node) const {
  const KernelLimits kernel = KernelFor(MeaningOf(node));
  const DataOperands data = DataOperands::Of(MeaningOf(node));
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

absl::Status RewriteEveryFunction(Model& model, const Rule& rule) {
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(Rewrite(*function, {&rule, 1}, nullptr).status());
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
      std::string reason = ObstacleOf(node, target);
      if (reason.empty()) continue;
      reason += AdviceFor(node, target);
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
