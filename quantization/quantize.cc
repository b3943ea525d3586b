#include "quantization/quantize.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/element_type.h"
#include "graph/ops/elementwise.h"
#include "graph/rewriter.h"
#include "passes/simplify/shared_weights.h"
#include "quantization/int4/levels.h"
#include "quantization/int4/widths.h"
#include "quantization/layer_patterns.h"
#include "quantization/on_samples.h"
#include "quantization/rewrite/integer_graph.h"
#include "quantization/rewrite/markers.h"
#include "quantization/rewrite/weights_only.h"
#include "quantization/transformers.h"
#include "quantization/tune/candidate.h"
#include "support/status.h"
#include "support/thread_pool.h"
#include "tflite/description.h"
#include "tflite/releases.h"

namespace flatlite {
namespace quantization {
namespace {

absl::Status QuantizeByMarkers(Model& model, Policy policy, bool exact,
                               QuantizationReport& report) {
  policy.activations = DType::kI8;
  policy.only_carried = exact;
  const Plan plan = MakePlan(model, RangesFromMarkers(model, *policy.carried, exact), policy);
  if (HasActivationMarkers(model) || policy.integer_only)
    report.in_float = FloatOperatorsOf(model, plan);
  return ApplyPlan(plan, policy, model);
}

void CountComposites(const Model& model, QuantizationReport& report) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (!IsComposite(node)) continue;
      const Value* weights = node.input(node.op().traits().scale == Scale::kSame ? 0 : 1);
      const auto dequantize = Producer<ops::Dequantize>(weights);
      const bool narrow =
          weights->dtype() != DType::kF32 || (dequantize && dequantize.input(0)->constant());
      ++report.composites;
      report.quantized_composites += narrow ? 1 : 0;
    }
  }
}

absl::Status RefuseFloat(const std::vector<FloatOperator>& operators) {
  constexpr size_t kListed = 20;
  std::string message = Cat("--integer-only cannot be met: ", Counted(operators.size(), "operator"),
                            " would compute in float");
  for (size_t i = 0; i < std::min(operators.size(), kListed); ++i) {
    message +=
        Cat("\n  ", operators[i].op, " at ", Quoted(operators[i].layer), ": ", operators[i].reason);
  }
  return Unsupported(message, "\nmove them out of the model, or leave out --integer-only");
}

// The accuracy of one signature must not be reported as that of the whole file.
absl::Status CheckAllAreMeasured(const Model& model, const ConvertOptions& options,
                                 const QuantizeSamples& samples, Monitor& monitor) {
  if (samples.calibration.empty() && samples.validation.empty()) {
    if (!options.min_sqnr) return absl::OkStatus();
    return WrongUsage("--min-sqnr needs samples to measure on: give --calibration or --validation");
  }
  // Calibration itself insists on samples for each.
  const bool calibrates = IsCalibrated(options.quantize) && !samples.calibration.empty();
  if (calibrates || options.quantize == QuantizeMode::kNone) return absl::OkStatus();
  for (const Signature& signature : model.signatures()) {
    const std::string& name = signature.name;
    if (signature.inputs.empty() || samples.calibration.contains(name) ||
        samples.validation.contains(name))
      continue;
    if (options.min_sqnr) {
      return WrongUsage("--min-sqnr needs samples for the signature ", Quoted(name),
                        " too: give --validation ", Printable(name), "=SAMPLES");
    }
    monitor.Warn(Cat("the signature ", Quoted(name), " has no samples, and was not measured"));
  }
  return absl::OkStatus();
}

absl::Status CheckInt4Options(const ConvertOptions& options, const Target& target) {
  if (options.quantize != QuantizeMode::kInt4) {
    const auto sets_width = [](const LayerRule& rule) {
      return rule.action == LayerRule::Action::kInt8Weights ||
             rule.action == LayerRule::Action::kInt4Weights;
    };
    if (!options.block_size && std::ranges::none_of(options.rules, sets_width))
      return absl::OkStatus();
    return WrongUsage("--block-size, --int8-weights and --int4-weights need --quantize int4");
  }
  const int64_t block_size = options.block_size.value_or(kBlockMultiple);
  if (block_size <= 0 || block_size % kBlockMultiple != 0) {
    return WrongUsage("--block-size must be a multiple of ", kBlockMultiple, ", not ", block_size);
  }
  const Release first = options.block_size ? kFirstWithInt4Blocks : kFirstWithInt4;
  if (target.release && *target.release < first) {
    return WrongUsage(
        "--quantize int4", options.block_size ? " in blocks" : "", " needs release ",
        ReleaseName(first),
        ", since older ones compute it wrongly. Use --quantize dynamic, or a later --min-runtime");
  }
  return absl::OkStatus();
}

absl::Status QuantizeToUnmeasuredInt4(Model& model, const Policy& policy,
                                      const ConvertOptions& options, Monitor& monitor,
                                      QuantizationReport& report) {
  monitor.Warn(
      "int4 can ruin a model, and this one was not measured. Give --calibration, and it is also "
      "rounded better");
  const MeasuredModel unmeasured{&model, nullptr, options.quantize, policy};
  FL_ASSIGN_OR_RETURN(Candidate result, ChooseWidths(unmeasured, nullptr, options, 0, monitor));
  report.in_int8 = std::move(result.in_int8);
  model = std::move(result.model);
  return absl::OkStatus();
}

// Apps give a uint8 input the pixels as they are stored, whatever its scale.
QuantizationPtr PixelLevelsFor(const Model& model, const ConvertOptions& options) {
  std::vector<float> mean = options.images.mean;
  std::vector<float> deviation = options.images.deviation;
  if (const auto description = DescriptionOf(model);
      description && mean.empty() && deviation.empty()) {
    mean = description->pixels.mean;
    deviation = description->pixels.deviation;
  }
  if (options.input_type.value_or(options.io_type) != ElementType::kUInt8 ||
      (mean.empty() && deviation.empty()))
    return nullptr;
  const float zero = mean.empty() ? 0 : mean[0];
  const float step = 1 / (deviation.empty() ? 1 : deviation[0]);
  if (!(zero >= 0 && zero <= 255 && step > 0 && std::isfinite(step))) return nullptr;
  return PerTensor(step, std::lround(zero) - 128);
}

absl::Status CheckIoType(DType dtype, QuantizeMode mode) {
  if (dtype == DType::kF32) return absl::OkStatus();
  const bool bytes = dtype == DType::kI8 || dtype == DType::kU8;
  if (!bytes && dtype != DType::kI16)
    return WrongUsage("--io-type must be float32, int8, uint8 or int16");
  if (ModeOf(mode).activations == (bytes ? DType::kI8 : DType::kI16)) return absl::OkStatus();
  return WrongUsage("--io-type ", NumpyName(dtype), " needs --quantize ",
                    bytes ? "int8" : "int16x8");
}

}  // namespace
}  // namespace quantization

absl::Status CheckQuantizeOptions(const ConvertOptions& options, const Target& target) {
  const bool calibrated = IsCalibrated(options.quantize);
  FL_RETURN_IF_ERROR(quantization::CheckIoType(
      ToDType(options.input_type.value_or(options.io_type)), options.quantize));
  FL_RETURN_IF_ERROR(quantization::CheckIoType(
      ToDType(options.output_type.value_or(options.io_type)), options.quantize));
  if (!calibrated && options.integer_only) {
    return WrongUsage("--integer-only needs --quantize int8 or int16x8");
  }
  if (options.quantize == QuantizeMode::kNone && options.min_sqnr) {
    return WrongUsage("--min-sqnr needs --quantize");
  }
  if (options.min_sqnr && !std::isfinite(*options.min_sqnr))
    return WrongUsage("--min-sqnr must be a number of dB");
  if (options.quantize == QuantizeMode::kNone && !options.rules.empty()) {
    return WrongUsage("--keep-float and --per-tensor need --quantize");
  }
  FL_RETURN_IF_ERROR(quantization::CheckInt4Options(options, target));
  if (!target.widens_weights && !calibrated && options.quantize != QuantizeMode::kNone) {
    return WrongUsage(
        target.name,
        " has no kernels that compute in float from narrow weights; use --quantize int8");
  }
  return absl::OkStatus();
}

absl::StatusOr<QuantizationReport> Quantize(Model& model, const ConvertOptions& options,
                                            const Target& target, const QuantizeSamples& samples,
                                            Monitor& monitor) {
  namespace q = quantization;
  FL_RETURN_IF_ERROR(CheckQuantizeOptions(options, target));
  FL_RETURN_IF_ERROR(q::CheckPatternsMatch(options.rules, model));
  const bool calibrated = IsCalibrated(options.quantize);
  const bool shrinks = !calibrated && options.quantize != QuantizeMode::kNone;
  if (options.quantize != QuantizeMode::kNone) {
    q::WidenHalfConstants(model);
    UniteEqualDescendants(model);
  }

  q::CarriedConstants carried;
  const q::Policy policy{
      .activations = ModeOf(options.quantize).activations == DType::kI16 ? DType::kI16 : DType::kI8,
      .inputs = ToDType(options.input_type.value_or(options.io_type)),
      .outputs = ToDType(options.output_type.value_or(options.io_type)),
      .integer_only = options.integer_only,
      .target = &target,
      .block_size = options.block_size.value_or(0),
      .rules = options.rules,
      .carried = &carried,
      .threads = options.threads > 0 ? options.threads : AvailableThreads(),
      .pixel_levels = q::PixelLevelsFor(model, options)};
  const bool marked = q::HasMarkers(model);
  const bool has_samples = !samples.calibration.empty() || !samples.validation.empty();
  FL_RETURN_IF_ERROR(q::CheckAllAreMeasured(model, options, samples, monitor));
  const bool needs_no_samples = ModeOf(options.quantize).activations == DType::kI8 &&
                                samples.calibration.empty() && q::HasActivationMarkers(model);
  if (marked) FL_RETURN_IF_ERROR(q::NormalizeMarkers(model, carried));

  QuantizationReport report;
  if (marked && (!calibrated || needs_no_samples)) {
    const bool validates = calibrated && has_samples;
    const Model real = validates ? model.Clone() : Model();
    FL_RETURN_IF_ERROR(q::QuantizeByMarkers(model, policy, !calibrated, report));
    if (validates) {
      FL_RETURN_IF_ERROR(q::Validate(real, model, options, samples.validation, monitor, report));
    }
  }
  if (calibrated && !marked && !samples.calibration.empty() && q::RunsBestAsHybrid(model, policy)) {
    FL_RETURN_IF_ERROR(q::QuantizeAsHybrid(model, policy, options, samples, monitor, report));
  } else if (calibrated ? !needs_no_samples : shrinks && has_samples) {
    FL_RETURN_IF_ERROR(q::QuantizeOnSamples(model, policy, options, samples, monitor, report));
  } else if (options.quantize == QuantizeMode::kInt4) {
    FL_RETURN_IF_ERROR(q::QuantizeToUnmeasuredInt4(model, policy, options, monitor, report));
  } else if (shrinks) {
    FL_RETURN_IF_ERROR(
        q::ShrinkWeights(model, options.quantize, policy, [](const Node&) { return true; }));
  }
  if (options.integer_only && !report.in_float.empty()) return q::RefuseFloat(report.in_float);
  q::CountComposites(model, report);
  if (report.repair && report.composites > 0 && report.quantized_composites == 0) {
    monitor.Warn("the accuracy needs every layer's weights in float, so the file is no smaller");
  }
  return report;
}

}  // namespace flatlite
