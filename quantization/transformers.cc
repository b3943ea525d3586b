#include "quantization/transformers.h"

#include "graph/compose/matching.h"
#include "graph/ops/neural.h"
#include "quantization/layer.h"
#include "quantization/matrices.h"
#include "quantization/on_samples.h"
#include "quantization/plan/kernels.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// A smaller model more often targets a device without floats, and loses little in integers.
constexpr int64_t kFewestTransformerWeights = 2'000'000;

// Whether a softmax weighs the rows of a computed matrix.
bool HasAttention(const Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (!node.op().Is<ops::BatchMatMul>()) continue;
      for (const Value* factor : node.inputs()) {
        while (factor->producer() != nullptr && MovesData(*factor->producer())) {
          factor = factor->producer()->input(0);
        }
        if (Producer<ops::Softmax>(factor)) return true;
      }
    }
  }
  return false;
}

}  // namespace

bool RunsBestAsHybrid(const Model& model, const Policy& policy) {
  const Target& target = *policy.target;
  if (policy.activations != DType::kI8 || policy.integer_only || policy.inputs != DType::kF32 ||
      policy.outputs != DType::kF32 || !target.widens_weights || target.accelerator == nullptr ||
      target.accelerator->KernelFor(ops::Softmax{}).TakesQuantized(DType::kI8) ||
      !HasAttention(model)) {
    return false;
  }
  int64_t weights = 0;
  for (const Matrix& matrix : FindMatrices(model)) {
    if (matrix.products.empty()) continue;
    if (policy.TargetNeedsOneScale(*matrix.products[0].node, DType::kF32)) return false;
    weights += matrix.weights.size();
  }
  return weights >= kFewestTransformerWeights;
}

absl::Status QuantizeAsHybrid(Model& model, const Policy& policy, ConvertOptions options,
                              const QuantizeSamples& samples, Monitor& monitor,
                              QuantizationReport& report) {
  options.quantize = QuantizeMode::kDynamic;
  FL_RETURN_IF_ERROR(QuantizeOnSamples(model, policy, options, samples, monitor, report));
  report.methods.insert(report.methods.begin(), "hybrid products");
  const std::string reason = Cat(policy.target->accelerator->name,
                                 " runs a transformer whole only with float between its products");
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const bool computes = !node.outputs().empty() && IsFloat32(node.output()) &&
                            !MovesData(node) && !OnlyCarriesData(node);
      if (computes && (!IsComposite(node) || node.op().Is<ops::BatchMatMul>())) {
        report.in_float.push_back({ReportedName(node), std::string(node.op().name()), reason});
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
