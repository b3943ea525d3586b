#include "quantization/micro.h"

#include <set>
#include <string_view>

#include "graph/ops/elementwise.h"
#include "graph/rewriter.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

void RescaleRelu6Operand(const Node& node, const ops::Clamp& clamp, Patch& patch) {
  const QuantizationPtr& wanted = node.output()->quantization();
  if (clamp.hi != 6 || wanted == nullptr || *wanted == *node.input(0)->quantization()) return;
  Value* rescaled =
      patch.EmitQuantized(ops::Quantize{node.output()->dtype()}, {node.input(0)}, wanted);
  patch.Replace(patch.EmitQuantized(clamp, {rescaled}, wanted));
}

}  // namespace

bool HasMicroKernel(const Node& node, DType dtype, const FunctionStatistics& statistics) {
  static const std::set<std::string_view> kOnlyInt8{
      "batch_to_space", "gather",     "gather_nd",       "mirror_pad",
      "reduce_max",     "reduce_min", "resize_bilinear", "space_to_batch"};
  const std::string_view name = node.op().name();
  if (name == "exp" || name == "log") return false;
  if (name == "tanh" || name == "logistic") {
    // Under about this, their fixed-point routines shift by a negative count.
    constexpr float kSmallestMagnitude = 1e-6F;
    const float magnitude = statistics[node.input(0)->id()].range.magnitude();
    return magnitude == 0 || magnitude >= kSmallestMagnitude;
  }
  return dtype == DType::kI8 || !kOnlyInt8.contains(name);
}

absl::Status RescaleAheadOfRelu6(Model& model) {
  const Rule rule = MakeRule<RescaleRelu6Operand>("rescale_ahead_of_relu6");
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(Rewrite(*function, {&rule, 1}, nullptr).status());
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
