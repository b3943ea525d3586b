#include "quantization/measure/collector.h"

#include <algorithm>
#include <cmath>

#include "graph/ops/control.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "reports/comparison/decisions.h"
#include "targets/integer_arithmetic.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kMostChannels = 1 << 14;
// Writing an element costs about as much as this many multiplications inside a product.
constexpr double kWorkPerElement = 16;
constexpr int64_t kRoundedRows = 64;
// Adding and subtracting it rounds a small float to a whole number, in a way that vectorizes.
constexpr float kRounder = 3 << 22;

void ObservePeaks(const Tensor& scores, ValueStatistics& result) {
  for (int64_t start = 0; start < scores.size(); start += scores.dim(-1)) {
    const float peak = RangeOf(scores.values<float>().subspan(start, scores.dim(-1))).hi;
    if (peak > kMaskedScore) result.lowest_peak = std::min(result.lowest_peak, peak);
  }
}

// Whole rows, since a softmax's few peaks are most of its signal.
void ObserveFixedRounding(const Tensor& result, const Quantization& parameters, DType dtype,
                          ValueStatistics& seen) {
  const int64_t length = result.rank() > 0 ? result.dim(-1) : 1;
  const int64_t rows = result.size() / length;
  const int64_t count = std::min(rows, kRoundedRows);
  const Range held = RangeOf(parameters, dtype);
  const float step = parameters.scale();
  for (int64_t i = 0; i < count; ++i) {
    const float* row = result.data<float>() + i * rows / count * length;
    float signal = 0;
    float noise = 0;
#pragma omp simd reduction(+ : signal, noise)
    for (int64_t c = 0; c < length; ++c) {
      const float x = row[c] > kMaskedScore ? row[c] : 0;
      const float within = x < held.lo ? held.lo : x > held.hi ? held.hi : x;
      const float error = x - (within / step + kRounder - kRounder) * step;
      signal += x * x;
      noise += error * error;
    }
    seen.fixed_signal += signal;
    seen.fixed_noise += noise;
  }
}

bool HandsOnBuffer(const Node& node, int index) {
  const Op& op = node.op();
  return !op.callees().empty() ||
         (index == 0 && (op.Is<ops::DynamicUpdateSlice>() || op.Is<ops::Concat>() ||
                         op.Is<ops::Pad>() || op.Is<ops::Reshape>()));
}

// By value id: the inputs of a loop or a branch that it only adds rows to, and what it makes of
// them on their way to its results. They stay in float, and need no range.
std::vector<bool> FindBuffers(const Function& function) {
  std::vector<bool> unread(function.value_id_limit());
  const auto note = [&](const Value* value) {
    unread[value->id()] = std::ranges::all_of(value->uses(), [&](const Use& use) {
      return use.node == nullptr || use.node->op().Is<ops::ShapeOf>() ||
             (HandsOnBuffer(*use.node, use.index) &&
              (!use.node->op().callees().empty() || unread[use.node->output()->id()]));
    });
  };
  for (auto node = function.nodes().rbegin(); node != function.nodes().rend(); ++node) {
    std::ranges::for_each(node->outputs(), note);
  }
  std::vector<bool> buffers(unread.size());
  for (const Value* input : function.inputs()) {
    note(input);
    buffers[input->id()] = unread[input->id()];
  }
  for (const Node& node : function.nodes()) {
    const bool takes =
        !node.op().callees().empty() || (node.input(0) != nullptr && buffers[node.input(0)->id()]);
    for (const Value* output : node.outputs())
      buffers[output->id()] = takes && unread[output->id()];
  }
  return buffers;
}

}  // namespace

const Node* FractionAfter(const Node& rounding) {
  for (const Use& use : rounding.output()->uses()) {
    const auto* binary = use.node != nullptr ? use.node->As<ops::Binary>() : nullptr;
    if (binary != nullptr && binary->kind == ops::Binary::kSub &&
        use.node->input(1 - use.index) == rounding.input(0)) {
      return use.node;
    }
  }
  return nullptr;
}

int MagnifiedOperand(const Node& node) {
  int index = -1;
  if (const auto* unary = node.As<ops::Unary>()) {
    using enum ops::Unary::Kind;
    const bool rounds = unary->kind == kFloor || unary->kind == kCeil || unary->kind == kRound;
    if (unary->kind == kSin || unary->kind == kCos || unary->kind == kLog ||
        (rounds && FractionAfter(node) != nullptr)) {
      index = 0;
    }
  } else if (const auto* binary = node.As<ops::Binary>()) {
    if (binary->kind == ops::Binary::kDiv) index = 1;
    if (binary->kind == ops::Binary::kFloorMod) index = 0;
  }
  const Value* operand = index >= 0 ? node.input(index) : nullptr;
  return operand && operand->dtype() == DType::kF32 && !operand->constant() ? index : -1;
}

void Collector::Begin(bool fitting) {
  fitting_ = fitting;
  statistics = {};
  function_ = nullptr;
}

void Collector::BeforeNode(const Node& node) {
  if (const auto* loop = node.As<ops::While>()) {
    const Function& body = *node.function().model().FindFunction(loop->body.name);
    bodies_.insert(&body);
    for (const Value* input : body.inputs()) unchanging_.erase(input);
  }
}

void Collector::AfterNode(const Node& node, std::span<const Tensor* const> inputs) {
  operands_ = inputs;
  if (IsChoice(node)) ProbeGaps(node, Of(node.function(), *node.output()));
}

void Collector::OnValue(const Function& function, const Value& value, const Tensor& tensor) {
  if (tensor.dtype() != DType::kF32 || WouldRepeat(function, value)) return;
  work += kWorkPerElement * static_cast<double>(tensor.size());
  largest_tensor = std::max(largest_tensor, tensor.size());
  const int64_t channels = value.dim(-1).number_or(0);
  ValueStatistics& seen = Of(function, value);
  Observe(tensor, channels > 0 && channels <= kMostChannels, fitting_, seen);
  if (value.producer() != nullptr && tensor.size() > 0) {
    ObserveOperands(*value.producer(), tensor, seen);
  }
}

ValueStatistics& Collector::Of(const Function& function, const Value& value) {
  if (&function != function_) {
    function_ = &function;
    values_ = &statistics[function];
  }
  return (*values_)[value.id()];
}

// Reading a loop's whole sequence at each step would take time in the square of its length.
bool Collector::WouldRepeat(const Function& function, const Value& value) {
  if (function.name() == entry_function_) return false;
  const auto [entry, is_new] = buffers_.try_emplace(&function);
  if (is_new) entry->second = FindBuffers(function);
  if (entry->second[value.id()]) return true;
  if (value.producer() != nullptr) return false;
  const bool handed_on = std::any_of(value.uses().begin(), value.uses().end(), [&](Use use) {
    return use.node == nullptr && std::cmp_less(use.index, function.inputs().size()) &&
           function.inputs()[use.index] == &value;
  });
  return handed_on && bodies_.contains(&function) && !unchanging_.insert(&value).second;
}

void Collector::ObserveOperands(const Node& node, const Tensor& result, ValueStatistics& seen) {
  const auto elements = static_cast<double>(result.size());
  if (node.op().traits().scale == Scale::kFixed) {
    ObserveFixedRounding(result, *FixedParameters(node, activations_), activations_, seen);
    if (node.op().Is<ops::Softmax>()) ObservePeaks(*operands_[0], seen);
  } else if (const int index = MagnifiedOperand(node); index >= 0) {
    Probe(*operands_[index], seen);
  } else if (const auto* product = node.As<ops::BatchMatMul>()) {
    work += elements * static_cast<double>(operands_[0]->dim(product->transpose_a ? -2 : -1));
  } else if (const std::optional<Weighted> layer = Weighted::Of(node)) {
    work += elements * static_cast<double>(layer->row_size());
    if (fitting_ && layer->is_constant()) {
      seen.patches.Add(SumPatches(*layer, *operands_[layer->input_index()], result.dims()));
    }
  }
}

void Collector::Probe(const Tensor& tensor, ValueStatistics& seen) const {
  const int64_t count = std::min(tensor.size(), probes_ - std::ssize(seen.probes));
  for (int64_t i = 0; i < count; ++i) {
    // One from each stretch, at an offset that does not line up with the rows.
    const int64_t position = i * tensor.size() / count + i * 7919 % (tensor.size() / count);
    seen.probes.push_back(tensor.data<float>()[position]);
  }
}

// Between neighbours among the scores that are picked, and the first that is not.
void Collector::ProbeGaps(const Node& choice, ValueStatistics& seen) const {
  const Tensor& scores = ScoresOf(choice, operands_);
  if (scores.dtype() != DType::kF32 || std::ssize(seen.probes) >= probes_) return;
  const Contenders contenders = ContendersOf(choice, operands_);
  int64_t begin = 0;
  for (const int64_t end : contenders.row_ends) {
    for (int64_t i = begin; i + 1 < end && i - begin < contenders.picked; ++i) {
      const float gap = std::abs(scores.data<float>()[contenders.positions[i]] -
                                 scores.data<float>()[contenders.positions[i + 1]]);
      if (gap > 0 && std::ssize(seen.probes) < probes_) seen.probes.push_back(gap);
    }
    begin = end;
  }
}

}  // namespace flatlite::quantization
