#include "quantization/assessment.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr double kPoorSqnr = 15;
constexpr double kPoorAgreement = 0.8;
// Agreement among fewer samples is mostly chance.
constexpr int64_t kFewestForAgreement = 32;
// Above this, only scores that are all but equal change places.
constexpr double kSqnrOfMereTies = 25;
constexpr size_t kNamedLayers = 3;
// A large model is measured on few samples.
constexpr double kAssessedWork = 3e9;
constexpr int64_t kFewestAssessed = 8;
constexpr int64_t kAssessedLayerElements = 1 << 14;

// The composites after which the error, relative to the signal, has grown most.
std::vector<std::string> WorstLayers(const std::vector<LayerDifference>& layers) {
  std::vector<const LayerDifference*> composites;
  for (const LayerDifference& layer : layers) {
    if (!layer.composite.empty()) composites.push_back(&layer);
  }
  std::vector<std::pair<double, std::string>> growths;
  double before = 0;
  for (size_t i = 0; i < composites.size(); ++i) {
    // An error that is gone by the next composite lay where a consumer had bounded the range.
    const LayerDifference& next = *composites[std::min(i + 1, composites.size() - 1)];
    const double sqnr = std::max(composites[i]->difference.sqnr, next.difference.sqnr);
    const double noise = std::min(std::pow(10, -sqnr / 10), 1.0);
    if (noise > before) growths.emplace_back(before - noise, Quoted(composites[i]->layer));
    before = std::max(before, noise);
  }
  std::sort(growths.begin(), growths.end());
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(growths.size(), kNamedLayers); ++i)
    names.push_back(growths[i].second);
  return names;
}

std::string Advice(const QuantizeOptions& options) {
  std::vector<std::string> ways;
  if (options.effort != Effort::kMax) ways.emplace_back("--effort max");
  if (!options.integer_only)
    ways.emplace_back("--min-sqnr 20 (keeps the most sensitive layers in float)");
  if (options.mode == QuantizeMode::kInt8) ways.emplace_back("--quantize int16x8");
  ways.emplace_back("more samples, prepared as in training");
  return Join(ways, ", or ");
}

// Empty for a good result.
std::string ComplaintAbout(const Comparison& comparison, const QuantizeOptions& options) {
  const OutputDifference* worst = nullptr;
  for (const OutputDifference& output : comparison.outputs) {
    const bool disagrees = comparison.samples >= kFewestForAgreement &&
                           output.difference.sqnr < kSqnrOfMereTies &&
                           output.top1_agreement.value_or(1) < kPoorAgreement;
    const bool poor =
        output.real && (output.difference.sqnr < options.min_sqnr.value_or(kPoorSqnr) || disagrees);
    if (poor && (!worst || output.difference.sqnr < worst->difference.sqnr)) worst = &output;
  }
  if (worst == nullptr) return "";
  std::string message = Cat("quantizing costs much accuracy: the output ", Quoted(worst->name),
                            " has an SQNR of ", std::lround(worst->difference.sqnr), " dB");
  if (worst->top1_agreement) {
    message += Cat(", and its top class agrees with float on ",
                   std::lround(100 * *worst->top1_agreement), "% of the samples");
  }
  const std::vector<std::string> layers = WorstLayers(comparison.layers);
  if (!layers.empty()) message += Cat(". The error grows most at ", Join(layers));
  return Cat(message, ". Try ", Advice(options));
}

}  // namespace

absl::StatusOr<Assessment> Assess(const Model& real, const Model& quantized,
                                  const Calibration& calibration, const QuantizeOptions& options,
                                  Monitor& monitor) {
  const bool thorough = options.effort == Effort::kMax || options.min_sqnr;
  Assessment assessment;
  Comparison& all = assessment.comparison;
  for (const KeptSamples& kept : calibration.kept) {
    const auto affordable = static_cast<int64_t>(kAssessedWork / std::max(kept.work, 1.0));
    const CompareOptions how{.signature = kept.signature.name,
                             .max_samples = thorough ? 0 : std::max(affordable, kFewestAssessed),
                             .max_layer_elements = kAssessedLayerElements,
                             .threads = options.threads};
    MemorySamples samples(kept.checking);
    FL_ASSIGN_OR_RETURN(const Comparison one, Compare(real, quantized, samples, how, monitor));
    std::string complaint = ComplaintAbout(one, options);
    if (!complaint.empty()) assessment.complaints.push_back(std::move(complaint));
    all.samples += one.samples;
    all.outputs.insert(all.outputs.end(), one.outputs.begin(), one.outputs.end());
    all.layers.insert(all.layers.end(), one.layers.begin(), one.layers.end());
  }
  return assessment;
}

}  // namespace flatlite::quantization
