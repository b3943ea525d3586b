#include "api/converter/summaries.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "api/runtime/public_types.h"
#include "graph/ops/state.h"
#include "runtime/interpreter.h"
#include "tflite/writer.h"

namespace flatlite {
namespace {

std::optional<std::vector<Ints>> DimsForBatchOfOne(const Function& function) {
  std::vector<Ints> all;
  for (const Value* input : function.inputs()) {
    Dims dims = input->shape().dims();
    if (!dims.empty()) dims[0] = dims[0].number_or(1);
    std::optional<Ints> numbers = AsNumbers(dims);
    if (!numbers || !input->shape().has_rank()) return std::nullopt;
    all.push_back(*std::move(numbers));
  }
  return all;
}

std::string BlockName(const ArenaBlock& block) {
  if (block.value == nullptr) return "a kernel's scratch";
  if (const Node* producer = block.value->producer()) return LayerNameOf(*producer);
  return block.value->name().empty() ? "an input" : block.value->name();
}

constexpr size_t kWorstClasses = 5;
constexpr int64_t kFewestToTell = 8;
constexpr double kWidestMargin = 3;

LabelAccuracy SummarizeClasses(const std::map<int64_t, ClassCount>& classes,
                               const std::vector<std::string>& names) {
  LabelAccuracy labels;
  for (const auto& [label, count] : classes) {
    labels.rows += count.rows;
    labels.expected_right += count.expected_right;
    labels.actual_right += count.actual_right;
    if (count.actual_right >= count.expected_right) continue;
    labels.worst_classes.push_back({label, label < std::ssize(names) ? names[label] : "",
                                    count.rows, count.expected_right, count.actual_right});
  }
  std::ranges::stable_sort(labels.worst_classes, {}, [](const ClassAccuracy& one) {
    return std::pair(one.actual_right - one.expected_right, one.rows);
  });
  labels.worst_classes.resize(std::min(labels.worst_classes.size(), kWorstClasses));
  return labels;
}

}  // namespace

std::string LayerNameOf(const Node& node) {
  if (!node.origin()->layer.empty() || node.outputs().empty()) return TensorNameFor(*node.origin());
  return node.output()->name();
}

std::vector<OperatorCount> CountOperators(const std::vector<LayerSummary>& layers) {
  std::map<std::string, int64_t> counts;
  for (const LayerSummary& layer : layers) ++counts[layer.op];
  std::vector<OperatorCount> operators;
  for (const auto& [name, count] : counts) operators.push_back({name, count});
  std::stable_sort(
      operators.begin(), operators.end(),
      [](const OperatorCount& a, const OperatorCount& b) { return a.count > b.count; });
  return operators;
}

FileSummary SummarizeFile(const Model& model, uint64_t file_bytes) {
  FileSummary summary{.bytes = file_bytes, .signatures = SignatureSpecs(model)};
  std::unordered_set<const void*> counted;
  std::unordered_set<std::string> variables;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (const auto* handle = node.As<ops::VarHandle>()) variables.insert(handle->name);
      LayerSummary layer{LayerNameOf(node), BuiltinName(node), node.origin()->composite};
      if (!node.outputs().empty()) layer.type = ToElementType(node.output()->dtype());
      for (const Value* input : node.inputs()) {
        const Tensor* constant = input == nullptr ? nullptr : input->constant();
        if (constant != nullptr && counted.insert(constant->identity()).second) {
          layer.constant_bytes += BytesInFile(model, *input);
        }
      }
      summary.constant_bytes += layer.constant_bytes;
      summary.layers.push_back(std::move(layer));
    }
  }
  summary.variables = std::ssize(variables);
  summary.operators = CountOperators(summary.layers);
  return summary;
}

ArenaSummary SummarizePlan(const MemoryPlan& plan) {
  ArenaSummary arena{.bytes = plan.arena_bytes};
  for (const ArenaBlock& block : plan.blocks) {
    arena.blocks.push_back(
        {BlockName(block), block.offset, block.size, block.first_node, block.last_node});
  }
  return arena;
}

std::optional<ArenaSummary> SummarizeArena(const Model& model) {
  Interpreter interpreter(model, {.kernels = KernelSet::kReference});  // These pack no weights.
  ArenaSummary arena;
  for (const Signature& signature : model.signatures()) {
    const std::optional<std::vector<Ints>> dims = DimsForBatchOfOne(model.FunctionOf(signature));
    if (!dims) return std::nullopt;
    const absl::StatusOr<MemoryPlan> plan = interpreter.Plan(signature, *dims);
    if (!plan.ok()) return std::nullopt;
    if (&signature == &model.signatures().front()) arena = SummarizePlan(*plan);
    arena.bytes = std::max<uint64_t>(arena.bytes, plan->arena_bytes);
  }
  return arena;
}

OutputAccuracy SummarizeOutput(const OutputDifference& output) {
  const Difference& difference = output.difference;
  return {.signature = output.signature,
          .name = output.name,
          .sqnr = output.real ? std::optional(difference.sqnr) : std::nullopt,
          .max_error = difference.max_error,
          .elements = difference.elements,
          .unequal = difference.unequal};
}

AccuracyReport SummarizeComparison(const Comparison& comparison) {
  AccuracyReport report{.samples = comparison.samples, .held_out = comparison.held_out};
  for (const OutputDifference& output : comparison.outputs) {
    OutputAccuracy& summary = report.outputs.emplace_back(SummarizeOutput(output));
    const Agreement agreement = output.top1.total > 0 ? output.top1 : output.choices;
    if (output.top1.total > 0) summary.top1_agreement = 1.0 * agreement.same / agreement.total;
    if (agreement.total > 0) summary.agreement = {agreement.same, agreement.total};
    summary.other_sizes = output.sizes.total - output.sizes.same;
    summary.deciding_sqnr = output.deciding_sqnr;
    if (output.real || output.deciding_sqnr) summary.judged_sqnr = output.judged_sqnr;
    summary.too_few_samples = output.judged_sqnr < kMaxSqnr &&
                              (output.samples < kFewestToTell || output.margin > kWidestMargin);
    if (!output.classes.empty()) {
      summary.labels = SummarizeClasses(output.classes, comparison.class_names);
    }
  }
  for (const LayerDifference& layer : comparison.layers) {
    report.layers.push_back(
        {layer.layer, layer.op, layer.difference.sqnr, layer.difference.max_error});
  }
  return report;
}

void SummarizeFallbacks(const Model& model, const Target& target, ConversionReport& report) {
  if (target.accelerator == nullptr) return;
  report.accelerator = target.accelerator->name;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      std::string reason = ObstacleOf(node, *target.accelerator);
      if (!reason.empty())
        report.fallbacks.push_back({LayerNameOf(node), BuiltinName(node), std::move(reason)});
    }
  }
}

void SummarizeQuantization(const QuantizationReport& quantization, ConversionReport& report) {
  report.composites = quantization.composites;
  report.quantized_composites = quantization.quantized_composites;
  report.calibration_samples = quantization.calibration_samples;
  report.methods = quantization.methods;
  for (const FloatOperator& op : quantization.in_float) {
    report.in_float.push_back({op.layer, op.op, op.reason});
  }
  for (const FloatOperator& op : quantization.in_int8) {
    report.in_int8.push_back({op.layer, op.op, op.reason});
  }
  for (const FedRange& input : quantization.inputs) {
    report.input_ranges.push_back({input.signature, input.name, input.lo, input.hi});
  }
  if (const std::optional<RepairReport>& repair = quantization.repair) {
    report.repair = {repair->sqnr_before, repair->culprits, repair->float_operators,
                     repair->hybrid_products, repair->added_bytes};
  }
  if (quantization.accuracy.samples > 0)
    report.accuracy = SummarizeComparison(quantization.accuracy);
}

}  // namespace flatlite
