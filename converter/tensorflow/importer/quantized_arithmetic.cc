// One sweep gives each value of the spelled-out arithmetic a Form, which says how it follows from a
// real-valued tensor. A second computes, from their forms, the values that anything else reads. The
// old nodes are then unused.
#include "converter/tensorflow/importer/quantized_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "converter/tensorflow/importer/node_importer.h"
#include "graph/compose/constant_weights.h"
#include "graph/compose/filling.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"
#include "passes/passes.h"

namespace flatlite::importer {
namespace {

// One number, or one for each index of the last axis.
using ByChannel = std::vector<double>;

// value = clamp(base * scale + offset, lo, hi)
struct Form {
  // The base is `real`, or what `product` makes of `real` and its weights' integers. A product with
  // a null `real` keeps its own input.
  Value* real = nullptr;
  const Node* product = nullptr;
  ByChannel scale{1};
  ByChannel offset{0};
  double lo = -kInfinity;
  double hi = kInfinity;
  bool is_whole = false;  // Whether the value holds only whole numbers.
  bool is_int8 = false;   // And those within int8.

  bool is_clamped() const { return lo > -kInfinity || hi < kInfinity; }
  // Whether moving the value's elements is moving those of `real`.
  bool is_plain() const { return product == nullptr && !is_clamped(); }
};

// int8 = clamp(round(input + zero_point), lo, hi)
struct Rounding {
  Value* input = nullptr;
  double zero_point = 0;
  double lo = -kInfinity;
  double hi = kInfinity;
};

bool IsNearlyWhole(double number) { return std::abs(number - std::round(number)) < 1e-3; }

bool IsUsableScale(double scale) { return scale > 0 && std::isnormal(static_cast<float>(scale)); }

bool IsZeroPoint(double number) {
  return IsNearlyWhole(number) && number > INT8_MIN - 0.5 && number < INT8_MAX + 0.5;
}

template <class Combination>
ByChannel Zip(const ByChannel& a, const ByChannel& b, Combination combine) {
  ByChannel result(std::max(a.size(), b.size()));
  for (size_t i = 0; i < result.size(); ++i) result[i] = combine(a[i % a.size()], b[i % b.size()]);
  return result;
}

// A binary operator of one value and a constant that does not widen it.
struct ConstantStep {
  ops::Binary::Kind kind;
  Value* input;
  ByChannel numbers;
};

std::optional<ConstantStep> AsConstantStep(const Value* x) {
  const auto binary = Producer<ops::Binary>(x);
  if (!binary || (x->dtype() != DType::kF32 && !IsIndex(x->dtype()))) return std::nullopt;
  const ops::Binary::Kind kind = binary.op->kind;
  const bool commutes = kind == ops::Binary::kAdd || kind == ops::Binary::kMul ||
                        kind == ops::Binary::kMaximum || kind == ops::Binary::kMinimum;
  const int side = commutes && binary.input(0)->constant() != nullptr ? 0 : 1;
  const Tensor* constant = binary.input(side)->constant();
  Value* input = binary.input(1 - side);
  if (constant == nullptr || constant->size() == 0 || input->shape() != x->shape() ||
      (constant->size() > 1 && constant->size() != constant->dim(-1))) {
    return std::nullopt;
  }
  ByChannel numbers(constant->size());
  for (int64_t i = 0; i < constant->size(); ++i) numbers[i] = constant->NumberAt(i);
  return ConstantStep{kind, input, std::move(numbers)};
}

std::optional<Bounds> AsClamping(const Value* x, Value*& input) {
  if (const auto clamp = Producer<ops::Clamp>(x)) {
    input = clamp.input(0);
    return Bounds{clamp.op->lo, clamp.op->hi};
  }
  const std::optional<ConstantStep> step = AsConstantStep(x);
  if (!step || step->numbers.size() != 1) return std::nullopt;
  const auto bound = static_cast<float>(step->numbers[0]);
  if (step->kind != ops::Binary::kMaximum && step->kind != ops::Binary::kMinimum) return {};
  input = step->input;
  return step->kind == ops::Binary::kMaximum ? Bounds{.lo = bound} : Bounds{.hi = bound};
}

// Versions of the quantizer round, or floor x + 0.5, and clip before or after.
std::optional<Rounding> AsRounding(Value* x) {
  Rounding rounding;
  bool rounds = false;
  double shift = 0;  // What has been passed on the way in.
  for (int step = 0; step < 8; ++step) {
    const auto unary = Producer<ops::Unary>(x);
    const std::optional<ConstantStep> sum = AsConstantStep(x);
    if (const std::optional<Bounds> bounds = AsClamping(x, x)) {
      const double to_result = shift + rounding.zero_point;
      rounding.lo = std::max(rounding.lo, bounds->lo + to_result);
      rounding.hi = std::min(rounding.hi, bounds->hi + to_result);
    } else if (unary && !rounds && IsNearlyWhole(shift) &&
               (unary.op->kind == ops::Unary::kRound || unary.op->kind == ops::Unary::kFloor)) {
      rounds = true;
      if (unary.op->kind == ops::Unary::kFloor) rounding.zero_point = -0.5;
      x = unary.input(0);
    } else if (sum && sum->kind == ops::Binary::kAdd && sum->numbers.size() == 1 &&
               IsNearlyWhole(2 * sum->numbers[0])) {
      shift += sum->numbers[0];
      x = sum->input;
    } else {
      break;
    }
  }
  rounding.input = x;
  rounding.zero_point += shift;
  if (!rounds || !IsZeroPoint(rounding.zero_point) || !(rounding.lo < rounding.hi)) return {};
  return rounding;
}

// Whether the operator commutes with a positive scale and an offset of its first operand.
bool MovesElements(const Op& op) {
  const auto* pool = op.As<ops::Pool2D>();
  return op.Is<ops::Reshape>() || op.Is<ops::ExpandDims>() || op.Is<ops::Squeeze>() ||
         op.Is<ops::Transpose>() || op.Is<ops::Slice>() || op.Is<ops::StridedSlice>() ||
         op.Is<ops::Gather>() || (pool != nullptr && pool->kind != ops::Pool2D::kL2);
}

// The scale with which something dequantizes the value, if anything near does.
std::optional<double> DequantizingScale(const Value* integers) {
  constexpr size_t kLookAhead = 64;
  std::vector<const Value*> reached{integers};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Use& use : reached[i]->uses()) {
      if (use.node == nullptr || use.node->outputs().size() != 1) continue;
      const Op& op = use.node->op();
      const std::optional<ConstantStep> step = AsConstantStep(use.node->output());
      if (step && step->kind == ops::Binary::kMul && step->numbers.size() == 1) {
        return step->numbers[0];
      }
      if (reached.size() < kLookAhead &&
          (step || MovesElements(op) || op.Is<ops::Cast>() || op.Is<ops::Concat>())) {
        reached.push_back(use.node->output());
      }
    }
  }
  return std::nullopt;
}

bool HasUnscaledWeights(const Node& node) {
  return (node.As<ops::Conv2D>() || node.As<ops::DepthwiseConv2D>() ||
          node.As<ops::FullyConnected>()) &&
         UnscaledWeights(node.input(1)) != nullptr;
}

int ChannelAxisOfWeights(const Node& product) { return product.As<ops::DepthwiseConv2D>() ? 3 : 0; }

bool PadsItsInput(const Node& product) {
  const auto* convolution = product.As<ops::Conv2D>();
  const auto* depthwise = product.As<ops::DepthwiseConv2D>();
  return (convolution != nullptr && convolution->window.padding == Padding::kSame) ||
         (depthwise != nullptr && depthwise->window.padding == Padding::kSame);
}

ByChannel SumsOfWeights(const Node& product) {
  const Tensor& weights = *UnscaledWeights(product.input(1));
  const int axis = ChannelAxisOfWeights(product);
  ByChannel sums(weights.dim(axis), 0);
  const int64_t run = axis == 0 ? weights.size() / weights.dim(0) : 1;
  for (int64_t i = 0; i < weights.size(); ++i) {
    sums[i / run % weights.dim(axis)] += weights.data<int8_t>()[i];
  }
  return sums;
}

class Recovery {
 public:
  explicit Recovery(Function& function) : function_(function), builder_(function, FoldConstants) {}

  absl::Status Run() {
    for (Node* node = function_.first_node(); node != nullptr; node = node->next()) {
      if (node->outputs().size() != 1 || node->inputs().empty()) continue;
      BuildBefore(node, *node);
      NarrowWholeWeights(*node);
      if (std::optional<Form> form = FormOfResult(*node)) forms_[node->output()] = *std::move(form);
    }
    for (Node* node = function_.first_node(); node != nullptr; node = node->next()) {
      const Form* form = node->outputs().size() == 1 ? Find(node->output()) : nullptr;
      if (form == nullptr || !IsReadAsReal(node->output(), *form)) continue;
      BuildBefore(node, form->product != nullptr ? *form->product : *node);
      Value* real = Compute(*form);
      if (builder_.ok()) function_.ReplaceUses(node->output(), real);
    }
    function_.RemoveDeadNodes();
    return builder_.status();
  }

 private:
  void BuildBefore(Node* position, const Node& origin) {
    builder_.InsertBefore(position);
    builder_.SetOrigin(origin.origin());
  }

  // TensorFlow has no integer depthwise convolution, so its quantizer leaves such levels as floats.
  void NarrowWholeWeights(Node& node) {
    const Form* input = node.As<ops::DepthwiseConv2D>() ? FindPlain(node.input(0)) : nullptr;
    const Tensor* weights =
        input != nullptr && input->is_whole ? node.input(1)->constant() : nullptr;
    if (weights == nullptr || weights->dtype() != DType::kF32 || weights->size() == 0) return;
    Ints levels;
    for (const float weight : weights->values<float>()) {
      if (weight != std::round(weight) || weight < INT8_MIN || weight > INT8_MAX) return;
      levels.push_back(static_cast<int64_t>(weight));
    }
    const Tensor narrow =
        Tensor::OfInts(DType::kI8, weights->dims(), levels).WithQuantization(PerTensor(1, 0));
    Value* real = builder_.Emit(ops::Dequantize{}, {builder_.Constant(narrow)});
    if (builder_.ok()) function_.SetInput(node, 1, real);
  }

  const Form* Find(const Value* x) const {
    const auto found = forms_.find(x);
    return found == forms_.end() ? nullptr : &found->second;
  }

  const Form* FindPlain(const Value* x) const {
    const Form* form = Find(x);
    return form != nullptr && form->is_plain() ? form : nullptr;
  }

  bool IsReadAsReal(const Value* x, const Form& form) const {
    if (form.is_whole || x->dtype() != DType::kF32) return false;
    return std::any_of(x->uses().begin(), x->uses().end(), [&](const Use& use) {
      if (use.node == nullptr || use.node->outputs().size() != 1) return true;
      const Form* next = Find(use.node->output());
      return next == nullptr || (next->product == use.node && next->real == nullptr);
    });
  }

  std::optional<Form> FormOfResult(const Node& node) {
    if (HasUnscaledWeights(node)) return FormOfProduct(node);
    if (node.As<ops::Cast>()) return FormOfCast(node);
    if (node.As<ops::BatchMatMul>()) return FormOfTwoActivations(node);
    if (MovesElements(node.op()) || node.As<ops::Pad>() || node.As<ops::Concat>()) {
      return FormOfMove(node);
    }
    if (const auto* unary = node.As<ops::Unary>(); unary && unary->kind == ops::Unary::kRound) {
      const Form* form = Find(node.input(0));
      return form != nullptr && form->is_whole ? std::optional(*form) : std::nullopt;
    }
    return FormOfArithmetic(node.output());
  }

  std::optional<Form> FormOfProduct(const Node& node) const {
    const Form* input = FindPlain(node.input(0));
    // The kernel pads with zeros, which stand for a real zero only if there is no offset.
    if (input == nullptr || (input->offset[0] != 0 && PadsItsInput(node))) {
      return Form{.product = &node};
    }
    return Form{.real = input->real,
                .product = &node,
                .scale = input->scale,
                .offset = Zip(SumsOfWeights(node), input->offset, std::multiplies()),
                .is_whole = input->is_whole};
  }

  std::optional<Form> FormOfTwoActivations(const Node& node) {
    const Form* a = FindPlain(node.input(0));
    const Form* b = FindPlain(node.input(1));
    if (a == nullptr || b == nullptr || a->offset[0] != 0 || b->offset[0] != 0) return {};
    return Form{.real = builder_.Emit(node.op(), {a->real, b->real}),
                .scale = {a->scale[0] * b->scale[0]},
                .is_whole = a->is_whole && b->is_whole};
  }

  std::optional<Form> FormOfMove(const Node& node) {
    const Form* first = FindPlain(node.input(0));
    if (first == nullptr) return std::nullopt;
    Form form = *first;
    Values inputs = node.inputs();
    inputs[0] = first->real;
    for (size_t i = 1; node.As<ops::Concat>() && i < inputs.size(); ++i) {
      const Form* other = FindPlain(inputs[i]);
      if (other == nullptr || other->scale != form.scale || other->offset != form.offset) return {};
      form.is_whole &= other->is_whole;
      form.is_int8 &= other->is_int8;
      inputs[i] = other->real;
    }
    if (node.As<ops::Pad>()) {
      if ((inputs.size() == 3 ? UniformNumber(inputs[2]) : 0.0) != form.offset[0]) return {};
      inputs.resize(2);
    }
    if (const auto* pool = node.As<ops::Pool2D>(); pool && pool->kind == ops::Pool2D::kAverage) {
      form.is_whole = form.is_int8 = false;
    }
    form.real = builder_.Emit(node.op(), inputs);
    return form;
  }

  std::optional<Form> FormOfArithmetic(const Value* x) const {
    Value* input = nullptr;
    if (const std::optional<Bounds> bounds = AsClamping(x, input)) {
      if (Find(input) == nullptr || !(bounds->lo <= bounds->hi)) return std::nullopt;
      Form form = *Find(input);
      form.lo = std::clamp<double>(form.lo, bounds->lo, bounds->hi);
      form.hi = std::clamp<double>(form.hi, bounds->lo, bounds->hi);
      form.is_whole = form.is_int8 = false;
      return form;
    }
    const std::optional<ConstantStep> step = AsConstantStep(x);
    const Form* before = step ? Find(step->input) : nullptr;
    if (before == nullptr || before->is_clamped()) return std::nullopt;
    if (before->product == nullptr && step->numbers.size() > 1) return std::nullopt;
    Form form = *before;
    form.is_int8 = false;
    form.is_whole &= IsInteger(x->dtype());
    const auto rescale = [&](auto combine) -> std::optional<Form> {
      form.scale = Zip(form.scale, step->numbers, combine);
      form.offset = Zip(form.offset, step->numbers, combine);
      const bool is_usable = std::all_of(form.scale.begin(), form.scale.end(), IsUsableScale);
      return is_usable && x->dtype() == DType::kF32 ? std::optional(form) : std::nullopt;
    };
    switch (step->kind) {
      case ops::Binary::kAdd: form.offset = Zip(form.offset, step->numbers, std::plus()); break;
      case ops::Binary::kSub: form.offset = Zip(form.offset, step->numbers, std::minus()); break;
      case ops::Binary::kMul: return rescale(std::multiplies());
      case ops::Binary::kDiv: return rescale(std::divides());
      default: return std::nullopt;
    }
    return form;
  }

  std::optional<Form> FormOfCast(const Node& node) {
    const DType to = node.output()->dtype();
    const Form* form = Find(node.input(0));
    if (form != nullptr && (to == DType::kF32 || (IsIndex(to) && form->is_whole) ||
                            (to == DType::kI8 && form->is_int8))) {
      return *form;
    }
    if (to != DType::kI8 || node.input(0)->dtype() != DType::kF32) return std::nullopt;
    const std::optional<Rounding> rounding = AsRounding(node.input(0));
    return rounding ? FormOfQuantizing(node, *rounding) : std::nullopt;
  }

  std::optional<Form> FormOfQuantizing(const Node& cast, Rounding rounding) {
    const bool averages = Producer<ops::Pool2D>(rounding.input) && FindPlain(rounding.input);
    if (!averages && (rounding.lo < INT8_MIN - 0.5 || rounding.hi > INT8_MAX + 0.5)) return {};
    const Form* form = Find(rounding.input);
    const std::optional<ConstantStep> step = AsConstantStep(rounding.input);
    Value* real = nullptr;
    double scale = 0;
    if (form != nullptr && form->is_plain() && IsZeroPoint(form->offset[0] + rounding.zero_point)) {
      real = form->real;
      scale = 1 / form->scale[0];
      rounding.zero_point += form->offset[0];
    } else if (form != nullptr && form->product != nullptr && !form->is_clamped()) {
      // Only the ratio of this scale to the weights' is left in the graph. Any scale that matches
      // the result's dequantization will do. Otherwise the upper bound is taken to be that of a
      // ReLU6.
      scale = DequantizingScale(cast.output())
                  .value_or(6 / std::max(rounding.hi - rounding.zero_point, 1.0));
      if (!IsUsableScale(scale)) return std::nullopt;
      real = builder_.Mul(rounding.input, builder_.Scalar(scale));
      if (std::optional<Form> scaled = FormOfArithmetic(real)) forms_[real] = *std::move(scaled);
    } else if (step && step->numbers.size() == 1 &&
               (step->kind == ops::Binary::kDiv || step->kind == ops::Binary::kMul)) {
      real = step->input;
      scale = step->kind == ops::Binary::kDiv ? step->numbers[0] : 1 / step->numbers[0];
    }
    if (!IsUsableScale(scale)) return std::nullopt;

    const double zero_point = std::round(rounding.zero_point);
    Bounds bounds;
    if (rounding.lo > INT8_MIN + 0.25) bounds.lo = (rounding.lo - zero_point) * scale;
    if (rounding.hi < INT8_MAX - 0.75) bounds.hi = (rounding.hi - zero_point) * scale;
    if (bounds != Bounds{}) real = builder_.Emit(ops::Clamp{bounds.lo, bounds.hi}, {real});
    return Form{.real = RoundToLevels(real, scale, zero_point),
                .scale = {1.0 / static_cast<float>(scale)},
                .offset = {zero_point},
                .is_whole = true,
                .is_int8 = true};
  }

  Value* RoundToLevels(Value* real, double scale, double zero_point) {
    Value* integers = builder_.EmitQuantized(
        ops::Quantize{}, {real}, PerTensor(static_cast<float>(scale), std::llround(zero_point)));
    return builder_.Emit(ops::Dequantize{}, {integers});
  }

  Value* ComputeProduct(const Form& form) {
    const Node& product = *form.product;
    const std::vector<float> scales(form.scale.begin(), form.scale.end());
    const Tensor weights =
        UnscaledWeights(product.input(1))
            ->WithQuantization(scales.size() == 1
                                   ? PerTensor(scales[0], 0)
                                   : PerChannel(scales, ChannelAxisOfWeights(product)));
    return builder_.Emit(product.op(),
                         {form.real != nullptr ? form.real : product.input(0),
                          builder_.Emit(ops::Dequantize{}, {builder_.Constant(weights)})});
  }

  Value* Compute(const Form& form) {
    Value* x = form.product != nullptr ? ComputeProduct(form) : form.real;
    if (form.product == nullptr && std::abs(form.scale[0] - 1) > 1e-6) {
      x = builder_.Mul(x, builder_.Scalar(form.scale[0]));
    }
    if (std::any_of(form.offset.begin(), form.offset.end(), [](double n) { return n != 0; })) {
      const Ints dims = form.offset.size() == 1 ? Ints{} : Ints(1, form.offset.size());
      x = builder_.Add(x, builder_.Constant(Tensor::OfNumbers(DType::kF32, dims, form.offset)));
    }
    if (!form.is_clamped()) return x;
    // The XLA form leaves out the rounding of a result that is dequantized at once, but still clips
    // it to the range of its levels.
    const double scale = (form.hi - form.lo) / UINT8_MAX;
    if (form.product != nullptr && form.real != nullptr && IsUsableScale(scale) &&
        IsZeroPoint(INT8_MIN - form.lo / scale)) {
      return RoundToLevels(x, scale, INT8_MIN - form.lo / scale);
    }
    return builder_.Emit(ops::Clamp{static_cast<float>(form.lo), static_cast<float>(form.hi)}, {x});
  }

  Function& function_;
  Builder builder_;
  std::unordered_map<const Value*, Form> forms_;
};

}  // namespace

absl::Status RecoverQuantization(Function& function) {
  const bool is_quantized =
      std::any_of(function.nodes().begin(), function.nodes().end(), HasUnscaledWeights);
  return is_quantized ? Recovery(function).Run() : absl::OkStatus();
}

}  // namespace flatlite::importer
