#include "tests/quantization/quantizing.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "graph/verifier.h"
#include "passes/passes.h"
#include "quantization/layer.h"
#include "quantization/plan/bounds.h"
#include "targets/list.h"

namespace flatlite::testing {
namespace {

class WarningList final : public Monitor {
 public:
  void Warn(const std::string& message) override { warnings.push_back(message); }

  std::vector<std::string> warnings;
};

absl::StatusOr<Quantized> QuantizeStreams(std::string_view text, const ConvertOptions& options,
                                          SampleStream* calibration, SampleStream* validation) {
  Quantized result{ModelOf(text)};
  Must(Lift(result.real));
  result.model = result.real.Clone();
  QuantizeSamples streams;
  const std::string& signature = result.real.signatures().at(0).name;
  if (calibration != nullptr) streams.calibration[signature] = calibration;
  if (validation != nullptr) streams.validation[signature] = validation;
  WarningList monitor;
  const Target& target = TargetFor(options.target);
  const bool was_legal = CheckRunsOn(result.model, target).ok();
  FL_ASSIGN_OR_RETURN(result.report, Quantize(result.model, options, target, streams, monitor));
  if (was_legal) FL_RETURN_IF_ERROR(CheckRunsOn(result.model, target));
  Must(Verify(result.model));
  result.warnings = std::move(monitor.warnings);
  return result;
}

}  // namespace

Samples RandomSamples(const Model& model, int count, uint32_t seed) {
  Samples samples;
  for (int i = 0; i < count; ++i) samples.push_back(RandomInputs(model, 100'000 * seed + i, 1));
  return samples;
}

absl::StatusOr<Quantized> TryQuantize(std::string_view text, const ConvertOptions& options,
                                      const Samples* samples) {
  MemorySamples stream(samples != nullptr ? *samples : RandomSamples(ModelOf(text), 64));
  return QuantizeStreams(text, options, IsCalibrated(options.quantize) ? &stream : nullptr,
                         nullptr);
}

Quantized QuantizeAndMeasure(std::string_view text, const ConvertOptions& options,
                             const Samples& samples, SampleStream* validation) {
  MemorySamples stream(samples);
  return Must(QuantizeStreams(text, options, &stream, validation));
}

Quantized QuantizeText(std::string_view text, const ConvertOptions& options,
                       const Samples* samples) {
  return Must(TryQuantize(text, options, samples));
}

quantization::Calibration CalibrateModel(const Model& model) {
  MemorySamples stream(RandomSamples(model, 64));
  Monitor silent;
  quantization::Calibration calibration = Must(
      quantization::Calibrate(model, {{{model.signatures().at(0).name, &stream}}}, kInt8, silent));
  quantization::BoundByConsumers(model, DType::kI8, calibration.statistics);
  return calibration;
}

double WorstSqnr(const Model& expected, const Model& actual, const Samples& samples) {
  std::vector<std::pair<double, double>> signals_and_noises(
      expected.signatures().at(0).outputs.size(), {0, 1e-30});
  for (const Sample& sample : samples) {
    const std::vector<Tensor> wanted = RunModel(expected, sample);
    const std::vector<Tensor> found = RunModel(actual, sample);
    for (size_t output = 0; output < wanted.size(); ++output) {
      auto& [signal, noise] = signals_and_noises[output];
      for (int64_t i = 0; i < wanted[output].size(); ++i) {
        signal += std::pow(wanted[output].NumberAt(i), 2);
        noise += std::pow(wanted[output].NumberAt(i) - found.at(output).NumberAt(i), 2);
      }
    }
  }
  double worst = kInfinity;
  for (const auto& [signal, noise] : signals_and_noises) {
    if (std::isnan(noise)) return -kInfinity;
    worst = std::min(worst, 10 * std::log10(signal / noise));
  }
  return worst;
}

double WorstSqnr(const Quantized& quantized) {
  return WorstSqnr(quantized.real, quantized.model, RandomSamples(quantized.real, 16, 1));
}

const Node& NodeOf(const Model& model, std::string_view layer) {
  const Node* found = nullptr;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const bool converts = node.op().name().ends_with("quantize");
      if (node.origin()->layer == layer && node.origin()->part <= Origin::Part::kRescaled &&
          !converts)
        found = &node;
    }
  }
  if (found == nullptr) throw std::runtime_error(Cat("there is no layer ", layer));
  return *found;
}

}  // namespace flatlite::testing
