#include "reports/comparison/compare.h"

#include "api/converter/callback_monitor.h"
#include "api/converter/refusals.h"
#include "api/converter/sample_sources.h"
#include "api/converter/summaries.h"
#include "api/runtime/public_types.h"
#include "flatlite/tools.h"
#include "support/errors.h"

namespace flatlite {
namespace {

constexpr int64_t kRandomComparisons = 8;

Model LoadForComparison(const std::string& path, const ModelSelection& select, Monitor& monitor) {
  ImportRefusal refusal;
  absl::StatusOr<LoadedModel> loaded = Load(path, select, monitor, &refusal);
  if (!loaded.ok()) throw ToError(loaded.status(), refusal);
  return std::move(loaded->model);
}

// Both models get the same inputs, preprocessed by the metadata of whichever has some.
std::vector<SampleInput> InputsOfBoth(const Model& first, const Model& second,
                                      const Signature& signature, Monitor& monitor) {
  std::vector<SampleInput> inputs = InputsOf(first, signature);
  const absl::StatusOr<const Signature*> other = second.FindSignature(signature.name);
  if (inputs.size() != 1 || !other.ok() || (*other)->inputs.size() != 1) return inputs;
  PixelPreparation& pixels = inputs[0].pixels;
  PixelPreparation stated = InputsOf(second, **other)[0].pixels;
  stated.is_not_stored = pixels.is_not_stored;
  if (pixels.mean.empty()) pixels = stated;
  if (!stated.mean.empty() && stated != pixels)
    monitor.Warn(
        "the models' metadata prepare images differently, and both are fed as the first's says");
  return inputs;
}

}  // namespace

AccuracyReport v1::CompareModels(const std::string& expected, const std::string& actual,
                                 const FeedOptions& options, const std::vector<std::string>& tags) {
  return Guarded([&] {
    CallbackMonitor monitor(options.callbacks);
    ModelSelection loading{.tags = tags};
    if (!options.signature.empty()) loading.signatures = {options.signature};
    const Model first = LoadForComparison(expected, loading, monitor);
    const Model second = LoadForComparison(actual, loading, monitor);

    const Signature& signature = *OrThrow(first.FindSignature(options.signature));
    if (!IsGiven(options.samples)) {
      monitor.Warn("without --input the inputs are random, and say little about a quantized model");
    }
    const auto samples = OrThrow(OpenFeed(options, InputsOfBoth(first, second, signature, monitor),
                                          kRandomComparisons, /*spread=*/true));
    if (!samples->label_problem().empty()) monitor.Warn(samples->label_problem());
    CompareOptions comparing;
    comparing.signature = options.signature;
    comparing.threads = options.runner.threads;
    comparing.kernels = ToInterpreterOptions(options.runner).kernels;
    if (options.runner.max_loop_iterations > 0) {
      comparing.max_loop_iterations = options.runner.max_loop_iterations;
    }
    return SummarizeComparison(OrThrow(Compare(first, second, *samples, comparing, monitor)));
  });
}

}  // namespace flatlite
