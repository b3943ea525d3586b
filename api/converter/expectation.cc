#include "api/converter/expectation.h"

#include <algorithm>
#include <utility>

#include "api/converter/sample_sources.h"
#include "api/converter/summaries.h"
#include "reports/comparison/tally.h"
#include "runtime/interpreter.h"
#include "samples/array_file.h"
#include "support/status.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

bool IsRecorded(const ArrayFile& arrays, const std::string& name) {
  return arrays.contains(name) || arrays.contains(name + "/0");
}

// The outputs that the file has an array for.
struct RecordedOutputs {
  std::vector<size_t> positions;
  std::vector<SampleInput> specs;  // With real numbers for quantized outputs.
};

absl::StatusOr<RecordedOutputs> FindRecordedOutputs(const Model& model, const ArrayFile& arrays,
                                                    const ConvertOptions& options,
                                                    Monitor& monitor) {
  const Signature& signature = model.signatures().front();
  RecordedOutputs recorded;
  std::vector<std::string> missing;
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    if (!IsRecorded(arrays, signature.outputs[i])) {
      missing.push_back(Quoted(signature.outputs[i]));
      continue;
    }
    Type type = model.FunctionOf(signature).outputs()[i]->type();
    if (type.quantization) type = {DType::kF32, type.shape};
    recorded.positions.push_back(i);
    recorded.specs.push_back({signature.outputs[i], std::move(type)});
  }
  const std::string lack = Cat(Quoted(options.expect), " has no array for ", Join(missing));
  if (recorded.specs.empty()) return WrongUsage(lack, ". Name each array after its output");
  if (!missing.empty()) monitor.Warn(lack + ", so not all outputs are checked");
  return recorded;
}

absl::StatusOr<std::unique_ptr<SampleStream>> OpenRecordedInputs(const Model& model,
                                                                 const ArrayFile& arrays,
                                                                 const ConvertOptions& options) {
  const Signature& signature = model.signatures().front();
  if (!options.expect_input.empty()) {
    return OpenSamples(options.expect_input, InputsOf(model, signature),
                       ToSampleOptions(options.images, 0));
  }
  for (const std::string& name : signature.inputs) {
    if (!IsRecorded(arrays, name) ||
        std::count(signature.outputs.begin(), signature.outputs.end(), name) > 0) {
      return WrongUsage(Quoted(options.expect), " has no array of its own for the input ",
                        Quoted(name), ". Add one, or give --expect-input SAMPLES");
    }
  }
  return OpenSamples(options.expect, InputsOf(model, signature));
}

// A recording may leave out axes of size 1, and nothing else.
bool SameButForOnes(Ints a, Ints b) {
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

absl::StatusOr<AccuracyReport> Replay(const Model& model, SampleStream& inputs,
                                      SampleStream& outputs, const RecordedOutputs& recorded,
                                      int threads, Monitor& monitor) {
  const Signature& signature = model.signatures().front();
  Interpreter interpreter(model, {.threads = threads});
  std::vector<Tally> tallies(recorded.specs.size());
  AccuracyReport report;
  for (Sample sample, expected;; ++report.samples) {
    FL_ASSIGN_OR_RETURN(const bool more_inputs, inputs.Next(sample));
    FL_ASSIGN_OR_RETURN(const bool more_outputs, outputs.Next(expected));
    FL_REQUIRE(more_inputs == more_outputs, "there are ", inputs.count().value_or(0),
               " samples of inputs, but ", outputs.count().value_or(0), " of outputs");
    if (!more_inputs) break;
    const absl::StatusOr<std::span<const Tensor>> results = interpreter.Run(signature, sample);
    if (!results.ok()) return InContext(results.status(), inputs.Describe(report.samples));
    for (size_t i = 0; i < tallies.size(); ++i) {
      const Tensor& actual = (*results)[recorded.positions[i]];
      if (!SameButForOnes(actual.dims(), expected[i].dims())) {
        return BudgetMissed("the output ", Quoted(recorded.specs[i].name), " has the shape ",
                            actual.dims(), ", but ", outputs.Describe(report.samples), " has ",
                            expected[i].dims());
      }
      tallies[i].Add(expected[i].Reshaped(actual.dims()), actual);
    }
    monitor.Progress("checking", report.samples + 1, inputs.count().value_or(0));
  }
  for (size_t i = 0; i < tallies.size(); ++i) {
    const SampleInput& spec = recorded.specs[i];
    report.outputs.push_back(
        SummarizeOutput({signature.name, spec.name, IsReal(spec.type), tallies[i].difference()}));
  }
  return report;
}

absl::StatusOr<AccuracyReport> ReplayRecording(const std::string& tflite,
                                               const ConvertOptions& options, Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Model model, ReadTfliteFile(tflite));
  FL_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(options.expect));
  const absl::StatusOr<ArrayFile> arrays = ListArrays(file);
  if (!arrays.ok()) return InContext(arrays.status(), Quoted(options.expect));
  FL_ASSIGN_OR_RETURN(const RecordedOutputs recorded,
                      FindRecordedOutputs(model, *arrays, options, monitor));
  FL_ASSIGN_OR_RETURN(const auto inputs, OpenRecordedInputs(model, *arrays, options));
  FL_ASSIGN_OR_RETURN(const auto outputs, OpenSamples(options.expect, recorded.specs));
  return Replay(model, *inputs, *outputs, recorded, options.threads, monitor);
}

}  // namespace

absl::StatusOr<AccuracyReport> MeasureExpectation(const std::string& tflite,
                                                  const ConvertOptions& options, Monitor& monitor) {
  absl::StatusOr<AccuracyReport> report = ReplayRecording(tflite, options, monitor);
  FL_RETURN_IF_ERROR(InContext(report.status(), "--expect"));
  return report;
}

}  // namespace flatlite
