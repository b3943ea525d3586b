#include "quantization/assessment.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kAssessedLayerElements = 1 << 14;

float TenthsBelow(double decibels) { return static_cast<float>(std::floor(decibels * 10) / 10); }

std::string DescribePoorOutput(const OutputDifference& output, double bar, bool given) {
  const bool by_decision = output.deciding_sqnr == output.judged_sqnr;
  std::string text =
      Cat(by_decision ? "the numbers that decide the output " : "the output ", Quoted(output.name),
          by_decision ? " reach " : " reaches ", TenthsBelow(output.judged_sqnr), " dB");
  if (output.judged_sqnr < bar) {
    return Cat(text, ", under ", given ? "--min-sqnr " : "the least that is accepted, ", bar);
  }
  const auto share = [](Agreement one) { return one.total > 0 ? 1.0 * one.same / one.total : 1; };
  const Agreement agreement =
      std::min({output.top1, output.choices, output.led_sizes},
               [&](Agreement a, Agreement b) { return share(a) < share(b); });
  return Cat(text, ", and it agrees with float in only ", agreement.same, " of ", agreement.total);
}

}  // namespace

absl::StatusOr<Comparison> Assess(const Model& real, const Model& quantized,
                                  const Calibration& calibration,
                                  const SamplesBySignature& validation, CompareOptions how,
                                  Monitor& monitor) {
  how.max_layer_elements = kAssessedLayerElements;
  Comparison all;
  for (const KeptSamples& kept : calibration.kept) {
    how.signature = kept.signature.name;
    MemorySamples checking(kept.checking);
    const auto given = validation.find(kept.signature.name);
    SampleStream& samples = given != validation.end() ? *given->second : checking;
    FL_ASSIGN_OR_RETURN(Comparison one, Compare(real, quantized, samples, how, monitor));
    one.held_out = kept.held_out;
    all.Add(one);
  }
  return all;
}

double BarOf(const ConvertOptions& options) {
  // A size limit for int4 trades accuracy for size, so less is expected: a cosine of 0.95.
  constexpr double kPoorSqnrWithinSize = 10;
  return options.min_sqnr.value_or(FillsASize(options) ? kPoorSqnrWithinSize : kPoorSqnr);
}

Shortfall ShortfallOf(const Comparison& accuracy, const RepairOutcome& repair,
                      const ConvertOptions& options) {
  const double bar = BarOf(options);
  const OutputDifference* worst = nullptr;
  for (const OutputDifference& output : accuracy.outputs) {
    if (Verdict::On({&output, 1}).Meets(bar)) continue;
    if (worst == nullptr || output.judged_sqnr < worst->judged_sqnr) worst = &output;
  }
  std::string message = Cat("quantizing costs too much accuracy: ",
                            DescribePoorOutput(*worst, bar, options.min_sqnr.has_value()));
  std::vector<std::string> ways;
  if (repair.blames_io) {
    message += ". Rounding the inputs and outputs alone does that";
    ways.emplace_back("float inputs and outputs");
  } else if (FillsASize(options)) {
    ways.emplace_back("a larger --max-size");
    if (!options.block_size) ways.emplace_back("--block-size 32");
  } else {
    if (!repair.culprits.empty())
      message += Cat(". Most of the error arises at ", Join(repair.culprits));
    message += options.integer_only ? ", and no layer may stay in float"
                                    : ", and that figure is out of reach with any layer quantized";
    if (options.integer_only) ways.emplace_back("leaving out --integer-only");
  }
  if (IsCalibrated(options.quantize) && options.effort != Effort::kMax)
    ways.emplace_back("--effort max");
  if (ModeOf(options.quantize).activations == DType::kI8) ways.emplace_back("--quantize int16x8");
  const double accepted =
      std::min(std::floor(worst->judged_sqnr), Disagrees(*worst) ? kPoorSqnr - 1 : bar);
  message += Cat(". ", ways.empty() ? "" : Cat("Try ", Join(ways, ", or "), ". "),
                 "--min-sqnr=", accepted, " accepts the result as it is");
  return {bar, worst->judged_sqnr, std::move(message)};
}

}  // namespace flatlite::quantization
