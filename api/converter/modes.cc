// Tries every mode of quantization on one model, and recommends one.
#include "quantization/modes.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "api/converter/budgets.h"
#include "api/converter/callback_monitor.h"
#include "api/converter/conversion_samples.h"
#include "api/converter/refusals.h"
#include "api/converter/summaries.h"
#include "api/runtime/public_types.h"
#include "converter/pipeline.h"
#include "quantization/int4/levels.h"
#include "reports/comparison/sample_runner.h"
#include "reports/comparison/tally.h"
#include "reports/wording.h"
#include "targets/list.h"

namespace flatlite {
namespace {

// The least SQNR of a recommended mode, unless the user sets one.
constexpr double kRecommendedSqnr = 20;
// Sizes and times within these ratios count as alike.
constexpr double kLikeSize = 1.1;
constexpr double kLikeTime = 1.2;

// The fastest of some runs on one thread.
absl::StatusOr<double> SecondsOfRun(const Model& model, const QuantizeSamples& samples) {
  constexpr double kTimedSeconds = 0.5;
  constexpr int kFewestRuns = 4;
  constexpr int kMostRuns = 1000;
  const Signature& signature = model.signatures().front();
  Sample sample;
  if (const auto stream = samples.calibration.find(signature.name);
      stream != samples.calibration.end()) {
    FL_RETURN_IF_ERROR(stream->second->Rewind());
    FL_RETURN_IF_ERROR(stream->second->Next(sample).status());
  } else if (!signature.inputs.empty()) {
    return WrongUsage("give --calibration for the signature ", Quoted(signature.name),
                      ", which is timed");
  }
  SlotInterpreters interpreter(model, signature, {}, KernelSet::kFast);
  double total = 0;
  double least = kInfinity;
  for (int run = 0; run < kFewestRuns || (total < kTimedSeconds && run < kMostRuns); ++run) {
    const auto start = std::chrono::steady_clock::now();
    FL_RETURN_IF_ERROR(interpreter.Run(0, sample).status());
    const double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    least = std::min(least, seconds);
    total += seconds;
  }
  return least;
}

// Failing in float is an error, since every mode would.
ModeTrial TryMode(const std::string& model, const Target& target, const ConvertOptions& options) {
  ModeTrial trial{std::string(ModeOf(options.quantize).name), options.block_size};
  ConversionSamples sources(options);
  QuantizeSamples samples;
  const auto open = [&](const Model& imported) -> absl::StatusOr<QuantizeSamples> {
    FL_ASSIGN_OR_RETURN(samples, sources.Open(imported));
    return samples;
  };
  const Callbacks quiet{.on_progress = options.callbacks.on_progress};
  CallbackMonitor monitor(quiet);
  ImportRefusal refusal;
  const absl::StatusOr<PipelineResult> result =
      RunPipelineFor(target, model, options, nullptr, monitor, &refusal, open);
  if (!result.ok() && options.quantize == QuantizeMode::kNone)
    throw ToError(result.status(), refusal);
  if (!result.ok() || result->quantization.shortfall) {
    trial.failure = result.ok() ? result->quantization.shortfall->message
                                : std::string(MessageOf(result.status()));
    return trial;
  }
  trial.bytes = result->file.bytes;
  trial.seconds = OrThrow(SecondsOfRun(result->model, samples));
  for (const OutputAccuracy& output : SummarizeComparison(result->quantization.accuracy).outputs) {
    const double sqnr = output.judged_sqnr.value_or(
        output.unequal > 0 ? ToDecibels(output.elements, output.unequal) : kMaxSqnr);
    if (trial.sqnr && *trial.sqnr <= sqnr) continue;
    trial.sqnr = sqnr;
    trial.agreement = output.agreement;
  }
  ConversionReport report;
  SummarizeFallbacks(result->model, target, report);
  std::vector<LayerSummary> fallbacks;
  for (const Fallback& fallback : report.fallbacks) fallbacks.push_back({.op = fallback.op});
  trial.fallbacks = CountOperators(fallbacks);
  return trial;
}

int64_t SlowProducts(const ModeTrial& trial) {
  static const std::set<std::string_view> kProducts{"BATCH_MATMUL", "CONV_2D", "DEPTHWISE_CONV_2D",
                                                    "FULLY_CONNECTED", "TRANSPOSE_CONV"};
  int64_t count = 0;
  for (const OperatorCount& op : trial.fallbacks)
    count += kProducts.contains(op.name) ? op.count : 0;
  return count;
}

// The first trial is float, which is always accurate enough.
void Recommend(ModesReport& report, double least_sqnr) {
  std::vector<const ModeTrial*> left;
  for (const ModeTrial& trial : report.trials) {
    if (trial.failure.empty() && trial.sqnr.value_or(kMaxSqnr) >= least_sqnr &&
        SlowProducts(trial) <= SlowProducts(report.trials[0])) {
      left.push_back(&trial);
    }
  }
  const auto keep_least = [&](auto figure, double alike) {
    double least = kInfinity;
    for (const ModeTrial* trial : left) least = std::min<double>(least, figure(*trial));
    std::erase_if(left, [&](const ModeTrial* trial) { return figure(*trial) > least * alike; });
  };
  keep_least([](const ModeTrial& trial) { return static_cast<double>(trial.bytes); }, kLikeSize);
  keep_least([](const ModeTrial& trial) { return trial.seconds; }, kLikeTime);
  keep_least([](const ModeTrial& trial) { return -trial.sqnr.value_or(kMaxSqnr); }, 1);
  report.recommended = left.front() - report.trials.data();
  report.reason =
      Cat("the smallest with ", Decibels(least_sqnr), " or more",
          report.accelerator.empty() ? "" : " whose products stay on " + report.accelerator,
          "; among similar sizes the fastest, and then the most accurate");
}

ModesReport CompareModesOrThrow(const std::string& model, const ConvertOptions& given) {
  if (given.calibration.empty())
    throw Error(ErrorKind::kWrongUsage, "--calibration SAMPLES is missing");
  const Target target = OrThrow(TargetFor(given));
  ConvertOptions options{.select = given.select,
                         .target = given.target,
                         .min_runtime = given.min_runtime,
                         .unroll = given.unroll,
                         .state_as_io = given.state_as_io,
                         .strip = given.strip,
                         .quantize = QuantizeMode::kInt4,
                         .calibration = given.calibration,
                         .validation = given.validation,
                         .max_samples = given.max_samples,
                         .images = given.images,
                         .effort = given.effort,
                         .min_sqnr = given.min_sqnr,
                         .threads = given.threads,
                         .callbacks = given.callbacks,
                         .block_size = given.block_size};
  OrThrow(CheckBudgetOptions(options));
  OrThrow(CheckQuantizeOptions(options, TargetFor(ConvertOptions::Target::kLiteRt)));
  ModesReport report{target.accelerator != nullptr ? target.accelerator->name : ""};
  const auto add_trial = [&](QuantizeMode mode, std::optional<int64_t> block_size) {
    options.quantize = mode;
    options.block_size = block_size;
    options.min_sqnr = mode == QuantizeMode::kNone ? std::nullopt : given.min_sqnr;
    if (CheckQuantizeOptions(options, target).ok())
      report.trials.push_back(TryMode(model, target, options));
  };
  for (const Mode& mode : kModes) add_trial(mode.id, std::nullopt);
  add_trial(QuantizeMode::kInt4, given.block_size.value_or(quantization::kBlockMultiple));
  Recommend(report, std::min(given.min_sqnr.value_or(kRecommendedSqnr), kMaxSqnr));
  return report;
}

}  // namespace

ModesReport v1::CompareModes(const std::string& model, const ConvertOptions& options) {
  return Guarded([&] { return CompareModesOrThrow(model, options); });
}

}  // namespace flatlite
