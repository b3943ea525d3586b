#include <algorithm>
#include <utility>

#include "api/converter/callback_monitor.h"
#include "api/converter/classifying.h"
#include "api/converter/output_set.h"
#include "api/converter/sample_sources.h"
#include "api/runtime/public_types.h"
#include "flatlite/tools.h"
#include "samples/fitting.h"
#include "samples/labels.h"
#include "samples/npz_writer.h"
#include "support/errors.h"
#include "support/paths.h"
#include "support/status.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

// What the samples gave, for the .npz.
class RunResults {
 public:
  explicit RunResults(const Signature& signature)
      : names_(signature.outputs), results_(names_.size()) {}

  void Add(const SampleStream& samples, const Sample& sample, std::span<const Tensor> outputs) {
    for (size_t i = 0; i < results_.size(); ++i) results_[i].push_back(outputs[i].Clone());
    if (samples.cut_from_batch_axis()) batch_size_ = sample[0].dim(0);
    const std::vector<std::string> files = samples.files();
    // An array file may hold several rows.
    const size_t repeats = files.size() == 1 ? std::max<int64_t>(batch_size_, 1) : 1;
    for (const std::string& file : files) files_.insert(files_.end(), repeats, file);
  }

  // Laid out as the samples were.
  std::vector<NamedArray> Arrays(bool with_files) && {
    std::vector<NamedArray> arrays;
    for (size_t i = 0; i < results_.size(); ++i) {
      for (NamedArray& array : ArrangeResults(names_[i], std::move(results_[i]), batch_size_))
        arrays.push_back(std::move(array));
    }
    if (with_files && std::ranges::count(names_, kFilesArrayName) == 0) {
      const std::vector<std::string_view> files(files_.begin(), files_.end());
      const Ints dims{std::ssize(files)};
      arrays.push_back({std::string(kFilesArrayName), dims, {Tensor::OfStrings(dims, files)}});
    }
    return arrays;
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::vector<Tensor>> results_;
  std::vector<std::string> files_;
  int64_t batch_size_ = 0;
};

absl::StatusOr<RunReport> RunToFile(const std::string& tflite, const std::string& output,
                                    const FeedOptions& options) {
  OutputSet outputs;
  OutputFile* file = nullptr;
  if (!output.empty()) {
    FL_ASSIGN_OR_RETURN(file, outputs.Add(output));
  }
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
  FL_ASSIGN_OR_RETURN(Classifier classifier,
                      Classifier::For(model, *signature, file == nullptr, monitor));
  RunResults results(*signature);
  for (Sample sample;; ++report.samples) {
    FL_ASSIGN_OR_RETURN(const bool more, samples->Next(sample));
    if (!more) break;
    const absl::StatusOr<std::span<const Tensor>> given = interpreter.Run(*signature, sample);
    if (!given.ok()) return InContext(given.status(), samples->Describe(report.samples));
    classifier.Add(*given, samples->files(), report.classes);
    if (file != nullptr) results.Add(*samples, sample, *given);
    monitor.Progress("running", report.samples + 1, samples->count().value_or(0));
  }
  FL_REQUIRE(report.samples > 0, "there are no samples");
  if (file == nullptr) return report;

  const std::vector<NamedArray> arrays = std::move(results).Arrays(IsFolder(options.samples.path));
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
