#include "reports/comparison/compare.h"

#include "api/converter/callback_monitor.h"
#include "api/converter/pipeline_options.h"
#include "api/converter/sample_sources.h"
#include "api/converter/summaries.h"
#include "support/errors.h"
#include "api/runtime/public_types.h"
#include "flatlite/tools.h"

namespace flatlite {
namespace {

constexpr int64_t kRandomComparisons = 8;

Model LoadForComparison(const std::string& path, const PipelineOptions& options, Monitor& monitor) {
  ImportRefusal refusal;
  absl::StatusOr<Model> model = LoadModel(path, options, monitor, &refusal);
  if (!model.ok()) throw ToError(model.status(), refusal);
  return *std::move(model);
}

}  // namespace

AccuracyReport v1::CompareModels(const std::string& expected, const std::string& actual,
                                 const FeedOptions& options, const std::vector<std::string>& tags) {
  return Guarded([&] {
    CallbackMonitor monitor(options.callbacks);
    PipelineOptions loading;
    loading.tags = tags;
    if (!options.signature.empty()) loading.inlining.signatures = {options.signature};
    const Model first = LoadForComparison(expected, loading, monitor);
    const Model second = LoadForComparison(actual, loading, monitor);

    const Signature& signature = *OrThrow(first.FindSignature(options.signature));
    if (!IsGiven(options.samples)) {
      monitor.Warn("without --input the inputs are random, and say little about a quantized model");
    }
    const auto samples =
        OrThrow(OpenFeed(options, InputsOf(first, signature), kRandomComparisons, /*spread=*/true));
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
