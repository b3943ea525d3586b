#include <algorithm>
#include <utility>

#include "api/converter/callback_monitor.h"
#include "api/converter/output_set.h"
#include "api/converter/sample_sources.h"
#include "api/runtime/public_types.h"
#include "flatlite/tools.h"
#include "samples/fitting.h"
#include "samples/npz_writer.h"
#include "support/errors.h"
#include "support/status.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

// Runs every sample, and lays out the results as the samples were.
absl::StatusOr<std::vector<NamedArray>> RunAll(Interpreter& interpreter, const Signature& signature,
                                               SampleStream& samples, Monitor& monitor,
                                               int64_t& count) {
  std::vector<std::vector<Tensor>> results(signature.outputs.size());
  int64_t batch_size = 0;
  for (Sample sample;; ++count) {
    FL_ASSIGN_OR_RETURN(const bool more, samples.Next(sample));
    if (!more) break;
    const absl::StatusOr<std::span<const Tensor>> outputs = interpreter.Run(signature, sample);
    if (!outputs.ok()) return InContext(outputs.status(), samples.Describe(count));
    for (size_t i = 0; i < results.size(); ++i) results[i].push_back((*outputs)[i].Clone());
    if (samples.cut_from_batch_axis()) batch_size = sample[0].dim(0);
    monitor.Progress("running", count + 1, samples.count().value_or(0));
  }
  FL_REQUIRE(count > 0, "there are no samples");
  std::vector<NamedArray> arrays;
  for (size_t i = 0; i < results.size(); ++i) {
    for (NamedArray& array :
         ArrangeResults(signature.outputs[i], std::move(results[i]), batch_size)) {
      arrays.push_back(std::move(array));
    }
  }
  return arrays;
}

absl::StatusOr<RunReport> RunToFile(const std::string& tflite, const std::string& output,
                                    const FeedOptions& options) {
  OutputSet outputs;
  FL_ASSIGN_OR_RETURN(OutputFile* const file, outputs.Add(output));
  FL_RETURN_IF_ERROR(outputs.RefuseToReplace({tflite}));
  FL_RETURN_IF_ERROR(outputs.RefuseToReplace(SampleFilesAt(options.samples.path)));

  FL_ASSIGN_OR_RETURN(const Model model, ReadTfliteFile(tflite));
  FL_ASSIGN_OR_RETURN(const Signature* signature, model.FindSignature(options.signature));
  const std::vector<SampleInput> inputs = InputsOf(model, *signature);
  if (!inputs.empty() && !IsGiven(options.samples)) {
    return WrongUsage("--input is needed, with samples for ", Join(inputs));
  }
  FL_ASSIGN_OR_RETURN(const auto samples,
                      OpenFeed(options, inputs, std::max<int64_t>(options.max_samples, 1)));

  CallbackMonitor monitor(options.callbacks);
  Interpreter interpreter(model, ToInterpreterOptions(options.runner));
  RunReport report{.signature = signature->name};
  FL_ASSIGN_OR_RETURN(const std::vector<NamedArray> arrays,
                      RunAll(interpreter, *signature, *samples, monitor, report.samples));
  for (const NamedArray& array : arrays) {
    const Tensor& part = array.parts.front();
    report.arrays.push_back(
        SpecOf(array.name, {part.dtype(), Shape(array.dims), part.quantization()}));
  }
  FL_RETURN_IF_ERROR(WriteNpz(arrays, *file));
  FL_RETURN_IF_ERROR(outputs.Commit());
  return report;
}

}  // namespace

RunReport v1::RunSamples(const std::string& tflite, const std::string& output,
                         const FeedOptions& options) {
  return Guarded([&] { return OrThrow(RunToFile(tflite, output, options)); });
}

}  // namespace flatlite
