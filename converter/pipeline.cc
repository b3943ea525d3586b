#include "converter/pipeline.h"

#include <deque>
#include <filesystem>

#include "converter/loading.h"
#include "reports/comparison/verification.h"
#include "graph/text_form.h"
#include "graph/verifier.h"
#include "passes/legalize/shared_buffers.h"
#include "passes/loops/loops.h"
#include "passes/settle_variables.h"
#include "support/status.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

class DiscardingSink final : public ByteSink {
 public:
  absl::Status WriteAt(uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) override {
    return absl::OkStatus();
  }
};

// Ends each stage: checks the graph that it left, and writes it out for --dump-ir.
class Stages {
 public:
  Stages(const Model& model, const std::string& dump_folder)
      : model_(model), dump_folder_(dump_folder) {}

  absl::Status After(std::string_view stage, const absl::Status& status) {
    FL_RETURN_IF_ERROR(status);
    FL_RETURN_IF_ERROR(Dump(stage));
    const absl::Status verdict = Verify(model_);
    if (verdict.ok()) return absl::OkStatus();
    return InternalError("the stage '", stage, "' left a broken graph: ", MessageOf(verdict));
  }

  absl::Status Dump(std::string_view stage) {
    if (dump_folder_.empty()) return absl::OkStatus();
    std::error_code reported_by_the_write;
    std::filesystem::create_directories(dump_folder_, reported_by_the_write);
    return WriteFileAtomically(Cat(dump_folder_, '/', ++count_, '-', stage, ".txt"),
                               Print(model_, {.origins = true}));
  }

 private:
  const Model& model_;
  const std::string& dump_folder_;
  int count_ = 0;
};

LoadOptions LoadOptionsOf(const PipelineOptions& options) {
  LoadOptions load{options.tags, options.inlining, options.importing};
  if (options.target == Target::kMicro && !load.importing.batch_size) load.importing.batch_size = 1;
  return load;
}

// Unrolled, a recurrent layer runs in integers throughout, and each step gets its own scales.
Unrolling UnrollingOf(const PipelineOptions& options) {
  if (options.unroll) return Unrolling::kAll;
  return IsCalibrated(options.quantizing.mode) ? Unrolling::kModest : Unrolling::kNone;
}

// The rewrites take integers for plain numbers, which quantized ones are not.
absl::Status RequireUnquantized(const Model& model, const std::string& path) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      for (const Value* input : node.inputs()) {
        if (input->quantization() == nullptr) continue;
        return Unsupported(Printable(path), " is quantized already, at ", *node.origin(),
                           "; convert the float model instead");
      }
    }
  }
  return absl::OkStatus();
}

// Loops come out leaner once their variables are gone, and what they leave may settle more.
absl::Status OptimizeLoopsAndState(Model& model, Unrolling unrolling, Monitor& monitor) {
  FL_RETURN_IF_ERROR(SettleVariables(model));
  FL_RETURN_IF_ERROR(OptimizeControlFlow(model, unrolling, monitor));
  return SettleVariables(model);
}

// Measures the file against the graph as imported, on samples that fitted nothing where there are
// some. The file must also give what the graph that it was written from gives, to the bit.
absl::StatusOr<Comparison> VerifyFile(const Model& imported, const PipelineResult& result,
                                      const OutputFile& file, SamplesBySignature samples,
                                      int threads, Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Model written, ReadTfliteFile(file.pending_path()));
  std::deque<MemorySamples> unseen;
  for (const auto& [signature, checking] : result.quantization.checking) {
    samples[signature] = &unseen.emplace_back(checking);
  }
  FL_RETURN_IF_ERROR(
      VerifySameResults(result.model, written, samples, 0, "writing the file", threads, monitor));
  FL_ASSIGN_OR_RETURN(Comparison comparison,
                      MeasureDifference(imported, written, samples, threads, monitor));
  comparison.held_out = result.quantization.accuracy.held_out;
  return comparison;
}

}  // namespace

absl::StatusOr<Model> LoadModel(const std::string& path, const PipelineOptions& options,
                                Monitor& monitor, ImportRefusal* refusal) {
  FL_ASSIGN_OR_RETURN(LoadedModel loaded, Load(path, LoadOptionsOf(options), monitor, refusal));
  return std::move(loaded.model);
}

absl::StatusOr<PipelineResult> RunPipeline(const std::string& path, const PipelineOptions& options,
                                           OutputFile* output, Monitor& monitor,
                                           ImportRefusal* refusal) {
  QuantizeOptions quantizing = options.quantizing;
  quantizing.for_micro = options.target == Target::kMicro;
  FL_RETURN_IF_ERROR(CheckQuantizeOptions(quantizing));

  FL_ASSIGN_OR_RETURN(LoadedModel loaded, Load(path, LoadOptionsOf(options), monitor, refusal));
  if (loaded.from_tflite) FL_RETURN_IF_ERROR(RequireUnquantized(loaded.model, path));
  PipelineResult result{.model = std::move(loaded.model), .files_read = loaded.files_read};
  Model& model = result.model;
  Stages stages(model, options.dump_folder);
  FL_RETURN_IF_ERROR(stages.Dump("import"));
  if (options.state_as_io) FL_RETURN_IF_ERROR(stages.After("state", TurnStateIntoIo(model)));

  QuantizeSamples samples;
  if (options.open_samples) {
    FL_ASSIGN_OR_RETURN(samples, options.open_samples(model));
  }
  SamplesBySignature any_samples = samples.validation;
  any_samples.insert(samples.calibration.begin(), samples.calibration.end());
  const Model imported = options.verify ? model.Clone() : Model();

  FL_RETURN_IF_ERROR(stages.After("simplify", Simplify(model)));
  FL_RETURN_IF_ERROR(
      stages.After("loops", OptimizeLoopsAndState(model, UnrollingOf(options), monitor)));
  FL_RETURN_IF_ERROR(stages.After("legalize", Legalize(model, options.target)));
  FL_RETURN_IF_ERROR(stages.After("lift", Lift(model)));
  if (options.verify) {
    FL_RETURN_IF_ERROR(VerifySameResults(imported, model, any_samples, kRewriteTolerance,
                                         "rewriting the graph", quantizing.threads, monitor));
  }

  FL_ASSIGN_OR_RETURN(result.quantization, Quantize(model, quantizing, samples, monitor));
  FL_RETURN_IF_ERROR(AvoidControlFlowQuirks(model));
  FL_RETURN_IF_ERROR(stages.After("quantize", SeparateSharedBuffers(model)));

  DiscardingSink nowhere;
  ByteSink& sink = output != nullptr ? static_cast<ByteSink&>(*output) : nowhere;
  FL_ASSIGN_OR_RETURN(result.file, WriteTflite(model, sink, options.writing));
  if (options.verify && output != nullptr) {
    FL_ASSIGN_OR_RETURN(result.verification, VerifyFile(imported, result, *output, any_samples,
                                                        quantizing.threads, monitor));
  }
  return result;
}

}  // namespace flatlite
