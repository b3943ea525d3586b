#include "converter/pipeline.h"

#include <deque>
#include <filesystem>

#include "converter/describing.h"
#include "converter/expanding.h"
#include "converter/loading.h"
#include "graph/compose/matching.h"
#include "graph/ops/indexing.h"
#include "graph/ops/opaque.h"
#include "graph/text_form.h"
#include "graph/verifier.h"
#include "passes/loops/loops.h"
#include "passes/passes.h"
#include "passes/schedule/schedule.h"
#include "passes/settle_variables.h"
#include "reports/comparison/verification.h"
#include "support/paths.h"
#include "support/status.h"
#include "targets/list.h"
#include "targets/owed_workarounds.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

// Which stages a model goes through. Each includes the stages of those before it.
enum class Passage : uint8_t { kCopying, kFitting, kWhole };

// What the stages work on.
struct Conversion {
  const ConvertOptions& options;
  Target target;
  const SampleOpener& open_samples;
  Monitor& monitor;
  PipelineResult result;
  QuantizeSamples samples;
  Model imported;  // For --verify.
  std::optional<NewMetadata> metadata;
  Passage passage = Passage::kWhole;

  Model& model() { return result.model; }

  SamplesBySignature AnySamples() const {
    SamplesBySignature any = samples.validation;
    any.insert(samples.calibration.begin(), samples.calibration.end());
    return any;
  }
};

// Null if there is none.
const Node* FirstQuantizedNode(const Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (TouchesQuantized(node)) return &node;
    }
  }
  return nullptr;
}

// What the options ask for, ordered by how much of a .tflite file must be understood to do it.
struct Request {
  enum Depth : uint8_t { kCopy, kRun, kEmbed, kFit, kRewrite };
  Depth depth = kCopy;
  std::string_view action;  // For messages.
};

Request DeepestRequest(const ConvertOptions& options) {
  const ConvertOptions plain;
  const std::pair<bool, Request> requests[] = {
      {options.quantize != plain.quantize, {Request::kRewrite, "quantize"}},
      {options.unroll || options.state_as_io, {Request::kRewrite, "rewrite"}},
      {options.target != plain.target || !options.min_runtime.empty(),
       {Request::kFit, "fit to another target"}},
      {options.select.batch_size || !options.select.input_shapes.empty(),
       {Request::kFit, "give other shapes"}},
      {!options.emit_c.empty(), {Request::kEmbed, "register in C"}},
      {options.max_arena.has_value(), {Request::kRun, "plan an arena for"}},
      {options.verify, {Request::kRun, "run"}}};
  for (const auto& [asked, request] : requests) {
    if (asked) return request;
  }
  return {};
}

// The rewrites treat integers as plain numbers, which is wrong for quantized ones. And no rewrite
// is known to be safe around an unknown operator: it may hold state, or give other shapes than its
// file declares.
absl::StatusOr<Passage> PrepareTflite(Model& model, const std::string& path,
                                      const ConvertOptions& options) {
  const auto [depth, action] = DeepestRequest(options);
  if (depth >= Request::kRun) FL_RETURN_IF_ERROR(RequireRunnable(model, action));
  if (depth >= Request::kEmbed) FL_RETURN_IF_ERROR(ExpandCompositesAndSparseWeights(model));
  const Node* quantized = FirstQuantizedNode(model);
  if (quantized == nullptr && !HoldsOpaque(model)) return Passage::kWhole;
  if (depth == Request::kRewrite && quantized != nullptr) {
    return Unsupported(Printable(path), " is quantized already, at ", *quantized->origin(), "; ",
                       action, " the float model instead");
  }
  // No table says which release an opaque operator needs.
  if (depth == Request::kRewrite || !options.min_runtime.empty()) {
    FL_RETURN_IF_ERROR(RequireNoOpaque(model, action));
  }
  return depth == Request::kFit ? Passage::kFitting : Passage::kCopying;
}

absl::Status PlanMetadataOf(Conversion& c) {
  FL_ASSIGN_OR_RETURN(c.metadata,
                      PlanMetadata(c.model(), c.options, c.target, c.samples, c.monitor));
  return absl::OkStatus();
}

// Settles what the signatures are, and so what samples they take.
absl::Status FinishImport(Conversion& c) {
  if (c.options.state_as_io) FL_RETURN_IF_ERROR(TurnStateIntoIo(c.model()));
  if (c.open_samples) {
    FL_ASSIGN_OR_RETURN(c.samples, c.open_samples(c.model()));
  }
  if (c.options.verify) c.imported = c.model().Clone();
  return PlanMetadataOf(c);
}

// Loops simplify better once their variables are gone, which may in turn remove more variables.
absl::Status OptimizeLoopsAndState(Model& model, Unrolling unrolling, Monitor& monitor) {
  FL_RETURN_IF_ERROR(SettleVariables(model));
  FL_RETURN_IF_ERROR(OptimizeControlFlow(model, unrolling, monitor));
  return SettleVariables(model);
}

// Whether the target runs the model with its loops kept. A step may need constant bounds.
bool RunsWithSmallLoops(Conversion& c) {
  if (c.model().functions().size() == c.model().signatures().size()) return true;
  Model trial = c.model().Clone();
  return OptimizeLoopsAndState(trial, Unrolling::kTiny, c.monitor).ok() &&
         Legalize(trial, c.target).ok();
}

size_t CountNodes(const Model& model) {
  size_t count = 0;
  for (const Function* function : model.CalleesFirst()) count += function->nodes().size();
  return count;
}

// An operator takes about 200 bytes, so a few hundred outweigh a recurrent layer's int8 weights.
bool UnrollingBloatsTheFile(Conversion& c) {
  constexpr size_t kMostNewNodes = 256;
  Model trial = c.model().Clone();
  return OptimizeLoopsAndState(trial, Unrolling::kModest, c.monitor).ok() &&
         CountNodes(trial) > CountNodes(c.model()) + kMostNewNodes;
}

Unrolling UnrollingFor(Conversion& c) {
  if (c.options.unroll) return Unrolling::kAll;
  // In int16, a kept loop's list of results would stay in float.
  const bool int16 = ModeOf(c.options.quantize).activations == DType::kI16;
  if (c.target.loops == Loops::kSmall && !int16 && RunsWithSmallLoops(c)) return Unrolling::kTiny;
  if (c.target.loops != Loops::kUnrolledForIntegers || !c.target.Has(ops::DynamicUpdateSlice{})) {
    return Unrolling::kModest;
  }
  if (!IsCalibrated(c.options.quantize)) return Unrolling::kNone;
  if (int16 || !UnrollingBloatsTheFile(c) || !RunsWithSmallLoops(c)) return Unrolling::kModest;
  c.target.loops = Loops::kSmall;  // So that the quantizer carries their state in integers.
  return Unrolling::kTiny;
}

// A quantized node cannot be rewritten without new scales. It is not refused for lacking LiteRT's
// own workarounds, since its file was made for LiteRT.
absl::Status LegalizeBesideQuantized(Conversion& c) {
  FL_RETURN_IF_ERROR(Legalize(c.model(), c.target));
  if (c.passage == Passage::kWhole) return absl::OkStatus();
  const std::vector<Workaround>& usual = TargetFor(ConvertOptions().target).workarounds;
  for (const OwedWorkaround& owed : OwedWorkarounds(c.model(), c.target)) {
    if (std::ranges::count(usual, owed.workaround->name, &Workaround::name) > 0) continue;
    return Unsupported(c.target.name, " cannot run the quantized node at ", *owed.first, ": ",
                       owed.workaround->reason, "; convert the float model instead");
  }
  if (!c.target.rewrites_for_accelerator) return absl::OkStatus();
  for (const OwedWorkaround& owed : OwedWorkarounds(c.model(), *c.target.accelerator)) {
    c.monitor.Warn(Cat("the quantized node at ", *owed.first, " is not rewritten for ",
                       c.target.accelerator->name,
                       ", as a float one would be: ", owed.workaround->reason));
  }
  return absl::OkStatus();
}

absl::Status Schedule(Conversion& c) {
  if (!c.target.memory) return absl::OkStatus();
  const MemoryModel& memory = *c.target.memory;
  OrderForLowestPeak(c.model(), memory);
  // Without --max-arena, strips only recover the memory that splitting off gates has cost.
  const std::optional<uint64_t> goal =
      c.options.max_arena ? c.options.max_arena : ArenaWithoutGates(c.model(), memory);
  if (goal) {
    FL_ASSIGN_OR_RETURN(c.result.fitting, FitIntoArena(c.model(), memory, *goal));
  }
  return absl::OkStatus();
}

absl::Status VerifyRewrites(Conversion& c) {
  if (!c.options.verify) return absl::OkStatus();
  return VerifySameResults(c.imported, c.model(), c.AnySamples(), kRewriteTolerance,
                           "rewriting the graph", c.options.threads, c.monitor);
}

absl::Status QuantizeModel(Conversion& c) {
  ConvertOptions options = c.options;
  if (options.max_size && c.metadata)
    *options.max_size -= std::min(*options.max_size, c.metadata->bytes());
  FL_ASSIGN_OR_RETURN(c.result.quantization,
                      Quantize(c.model(), options, c.target, c.samples, c.monitor));
  return absl::OkStatus();
}

struct Stage {
  std::string_view name;
  absl::Status (*run)(Conversion&);
  Passage least = Passage::kWhole;
  bool changes_graph = true;
};

constexpr Stage kStages[] = {
    {"import", FinishImport, Passage::kCopying},
    {"simplify", [](Conversion& c) { return Simplify(c.model()); }},
    {"loops",
     [](Conversion& c) { return OptimizeLoopsAndState(c.model(), UnrollingFor(c), c.monitor); }},
    {"legalize", LegalizeBesideQuantized, Passage::kFitting},
    {"lift", [](Conversion& c) { return Lift(c.model()); }},
    {"verify", VerifyRewrites, Passage::kFitting, false},
    {"quantize", QuantizeModel},
    {"workarounds", [](Conversion& c) { return ApplyLateWorkarounds(c.model(), c.target); },
     Passage::kFitting},
    {"schedule", Schedule, Passage::kFitting},
    {"check", [](Conversion& c) { return CheckRunsOn(c.model(), c.target); }, Passage::kFitting,
     false},
};

// After each that changes the graph, writes it out for --dump-ir, and checks it.
absl::Status RunStages(Conversion& c) {
  const std::string& folder = c.options.dump_ir;
  int count = 0;
  for (const Stage& stage : kStages) {
    if (c.passage < stage.least) continue;
    FL_RETURN_IF_ERROR(stage.run(c));
    if (!stage.changes_graph) continue;
    if (!folder.empty()) {
      std::error_code reported_by_the_write;
      std::filesystem::create_directories(PathOf(folder), reported_by_the_write);
      FL_RETURN_IF_ERROR(WriteFileAtomically(Cat(folder, '/', ++count, '-', stage.name, ".txt"),
                                             Print(c.model(), {.origins = true})));
    }
    if (const absl::Status verdict = Verify(c.model()); !verdict.ok()) {
      return InternalError("the stage '", stage.name,
                           "' left a broken graph: ", MessageOf(verdict));
    }
  }
  return absl::OkStatus();
}

// Measures the file against the graph as imported, on held-out samples if there are any. The file
// must also give what the graph that it was written from gives, to the bit.
absl::StatusOr<Comparison> VerifyFile(Conversion& c, const OutputFile& file) {
  FL_ASSIGN_OR_RETURN(const Model written, ReadTfliteFile(file.pending_path()));
  SamplesBySignature samples = c.AnySamples();
  std::deque<MemorySamples> unseen;
  for (const auto& [signature, checking] : c.result.quantization.checking) {
    samples[signature] = &unseen.emplace_back(checking);
  }
  FL_RETURN_IF_ERROR(VerifySameResults(c.model(), written, samples, 0, "writing the file",
                                       c.options.threads, c.monitor));
  FL_ASSIGN_OR_RETURN(Comparison comparison, MeasureDifference(c.imported, written, samples,
                                                               c.options.threads, c.monitor));
  comparison.held_out = c.result.quantization.accuracy.held_out;
  return comparison;
}

}  // namespace

absl::StatusOr<PipelineResult> RunPipeline(const std::string& path, const ConvertOptions& options,
                                           OutputFile* output, Monitor& monitor,
                                           ImportRefusal* refusal,
                                           const SampleOpener& open_samples) {
  FL_ASSIGN_OR_RETURN(const Target target, TargetFor(options));
  return RunPipelineFor(target, path, options, output, monitor, refusal, open_samples);
}

absl::StatusOr<PipelineResult> RunPipelineFor(const Target& target, const std::string& path,
                                              const ConvertOptions& options, OutputFile* output,
                                              Monitor& monitor, ImportRefusal* refusal,
                                              const SampleOpener& open_samples) {
  FL_RETURN_IF_ERROR(CheckQuantizeOptions(options, target));
  ModelSelection select = options.select;
  if (target.pins_batch_size && !select.batch_size) select.batch_size = 1;
  FL_ASSIGN_OR_RETURN(LoadedModel loaded, Load(path, select, monitor, refusal));

  Conversion conversion{options,
                        target,
                        open_samples,
                        monitor,
                        {.model = std::move(loaded.model), .files_read = loaded.files_read}};
  if (loaded.from_tflite) {
    FL_ASSIGN_OR_RETURN(conversion.passage, PrepareTflite(conversion.model(), path, options));
  }
  FL_RETURN_IF_ERROR(RunStages(conversion));

  PipelineResult& result = conversion.result;
  DiscardingSink nowhere;
  ByteSink& sink = output != nullptr ? static_cast<ByteSink&>(*output) : nowhere;
  WriteOptions how{.strip_names = options.strip,
                   .keeps_declarations = DeepestRequest(options).depth <= Request::kRun};
  how.threads = options.threads;
  if (const std::optional<NewMetadata>& metadata = conversion.metadata) {
    AttachMetadata(metadata->description, result.model, monitor);
    how.attached_zip = std::as_bytes(std::span(metadata->attached_zip));
    result.files_read.insert(result.files_read.end(), metadata->files_read.begin(),
                             metadata->files_read.end());
  }
  if (target.memory) result.arena = target.memory->plan(result.model);
  if (result.arena && result.arena->is_offline) how.offline_plan = result.arena->tensors.blocks;
  FL_ASSIGN_OR_RETURN(result.file, WriteTflite(result.model, sink, how));
  if (options.verify && output != nullptr) {
    FL_ASSIGN_OR_RETURN(result.verification, VerifyFile(conversion, *output));
  }
  return std::move(result);
}

}  // namespace flatlite
