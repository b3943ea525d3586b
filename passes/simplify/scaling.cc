// Constant scales and shifts, such as those of a batch norm, fold into one another and into the
// weights and biases on either side.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/step_functions.h"
#include "graph/compose/weighted.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::Binary;

// A model may add and then subtract a larger shift on purpose, to round, so those are not moved.
constexpr double kMaxMovedShift = 1024;
// Weights times more than this might not fit float16.
constexpr double kMaxFoldedScale = 1 << 14;

// A finite constant as a vector of `channels`, if it varies along the last axis of `x` at most.
Value* PerChannelVector(Builder& builder, Value* constant, const Value* x, int64_t channels) {
  const int64_t count = constant->constant()->size();
  if (!BroadcastsInto(constant->shape(), x->shape()) || channels < 1 ||
      (count != 1 && (count != channels || constant->dim(-1) != channels)) ||
      !MagnitudesOf(constant)) {
    return nullptr;
  }
  if (count == channels) return builder.Reshape(constant, Ints{channels});
  const std::vector<float> repeated(channels, constant->constant()->data<float>()[0]);
  return builder.Constant(Tensor::Of<float>({channels}, repeated));
}

Value* ScaleAlongAxis(Builder& builder, Value* weights, Value* factors, int axis) {
  Ints dims(weights->rank() - axis, 1);
  dims[0] = -1;
  return builder.Mul(weights, builder.Reshape(factors, dims));
}

bool HasOwnConstants(const Weighted& layer) {
  return MayRewriteWeights(layer.weights()) &&
         (layer.bias() == nullptr || layer.bias()->constant() != nullptr) &&
         layer.weights()->shape().element_count() != 0;
}

// Whether the layer's sums may be exact, and a step function would show it if they no longer were.
bool MustKeepItsRounding(const Weighted& layer) {
  return FeedsStepFunction(layer.node->output()) && HasRoundNumbers(layer.weights());
}

// The inputs for which f(a * x) = a * f(x), for any positive a.
Ints HomogeneousInputs(const Node& node) {
  const Op& op = node.op();
  if (op.Is<ops::BatchMatMul>() || BinaryOf(node.output(), Binary::kMul) != nullptr) return {0, 1};
  const auto* clamp = node.As<ops::Clamp>();
  const auto* pool = node.As<ops::Pool2D>();
  const auto* reduce = node.As<ops::Reduce>();
  const bool passes = ReshapedFrom(node.output()) != nullptr || op.Is<ops::Transpose>() ||
                      op.Is<ops::LeakyRelu>() || (op.Is<ops::Pad>() && node.input_count() == 2) ||
                      (clamp != nullptr && clamp->lo == 0 && clamp->hi == kInfinity) ||
                      (pool != nullptr && pool->activation == Activation::kNone) ||
                      (reduce != nullptr && reduce->kind != ops::Reduce::kProd);
  return passes ? Ints{0} : Ints{};
}

// A chain of single-use values, leading back from one value, along which a positive factor can be
// moved.
class ScalePath {
 public:
  Value* Find(Value* value, bool (*is_end)(const Value*)) {
    constexpr size_t kMaxSteps = 5;
    if (!HasOneUse(value) || !IsFloat32(value) || value->producer() == nullptr) return nullptr;
    if (is_end(value)) return value;
    const Node& node = *value->producer();
    if (steps_.size() == kMaxSteps || TouchesQuantized(node)) return nullptr;
    for (const int64_t index : HomogeneousInputs(node)) {
      steps_.push_back({&node, static_cast<int>(index)});
      if (Value* end = Find(node.input(steps_.back().input), is_end)) return end;
      steps_.pop_back();
    }
    return nullptr;
  }

  // Emits the chain again, starting from another value.
  Value* Replay(Builder& builder, Value* value) const {
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      value = builder.Emit(step->node->op(), InputsWith(*step->node, step->input, value));
    }
    return value;
  }

 private:
  struct Step {
    const Node* node;
    int input;
  };
  std::vector<Step> steps_;
};

void FoldBias(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kAdd) return;
  for (const int side : {0, 1}) {
    std::optional<Weighted> layer = Weighted::LinearProducer(node.input(side));
    Value* addend = node.input(1 - side);
    if (!layer || !IsWeight(addend)) continue;
    if (addend->constant() != nullptr) {
      addend = PerChannelVector(patch, addend, node.input(side), layer->outputs);
      if (addend == nullptr) continue;
      if (layer->bias() != nullptr && (!layer->bias()->constant() || MustKeepItsRounding(*layer))) {
        continue;
      }
    } else if (layer->bias() != nullptr || addend->shape() != Shape{layer->outputs}) {
      continue;
    }
    layer->SetBias(layer->bias() != nullptr ? patch.Add(layer->bias(), addend) : addend);
    layer->activation = op.activation;
    patch.SetOrigin(Covering(*layer->node->origin(), *node.origin()));
    return patch.Replace(layer->Emit(patch));
  }
}

bool TakesOutputScale(const Value* value) {
  const std::optional<Weighted> layer = Weighted::LinearProducer(value);
  return layer && HasOwnConstants(*layer);
}

void FoldOutputScale(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1) return;
  WithConstant scale = ScaleOf(node.output());
  if (UnaryOf(node.output(), ops::Unary::kNeg) != nullptr && TakesOutputScale(node.input(0))) {
    scale = {&node, node.input(0), patch.Scalar(-1)};
  }
  if (!scale) return;
  ScalePath path;
  Value* end = scale.x;
  if (scale.constant->rank() == 0 && ScalarOf(scale.constant) > 0) {
    end = path.Find(end, TakesOutputScale);
  }
  std::optional<Weighted> layer = end != nullptr ? Weighted::LinearProducer(end) : std::nullopt;
  if (!layer || !HasOwnConstants(*layer)) return;
  Value* factors = PerChannelVector(patch, scale.constant, end, layer->outputs);
  if (factors == nullptr ||
      MagnitudesOf(factors).value_or(Magnitudes{}).largest > kMaxFoldedScale ||
      MustKeepItsRounding(*layer)) {
    return;
  }
  patch.SetOrigin(Covering(*layer->node->origin(), *node.origin()));
  layer->SetWeights(ScaleAlongAxis(patch, layer->weights(), factors, layer->output_axis));
  if (layer->bias() != nullptr) layer->SetBias(patch.Mul(layer->bias(), factors));
  patch.Replace(path.Replay(patch, layer->Emit(patch)));
}

// A factor for each input channel goes into the weights only if they can still be stored in
// float16, and quantized with one scale for each output channel.
bool IsGentleScale(const Value* constant) {
  if (constant->constant()->byte_size() > kSmallConstantBytes) return false;
  const std::optional<Magnitudes> sizes = MagnitudesOf(constant);
  return sizes && sizes->largest <= 16 * sizes->smallest && sizes->smallest >= 0x1p-9 &&
         sizes->largest <= 0x1p9;
}

bool IsGentleScalarScale(const Value* value) {
  const WithConstant scale = ScaleOf(value);
  return scale && scale.constant->rank() == 0 && ScalarOf(scale.constant) > 0 &&
         IsGentleScale(scale.constant);
}

// The weights that give the same on `x` as the layer's own do on x * constant. Null if none do.
Value* WeightsForScaledInput(Builder& builder, const Weighted& layer, const WithConstant& scale) {
  if (!IsGentleScale(scale.constant)) return nullptr;
  if (scale.constant->rank() == 0) return builder.Mul(layer.weights(), scale.constant);
  const int64_t channels = scale.x->dim(-1).number_or(0);
  Value* factors = PerChannelVector(builder, scale.constant, scale.x, channels);
  if (factors == nullptr || layer.weights()->dim(layer.input_axis) != channels) return nullptr;
  return ScaleAlongAxis(builder, layer.weights(), factors, layer.input_axis);
}

// Whether the producer of `value` becomes dead once it is folded into each of its users.
bool FeedsOnlyWeights(const Value* value) {
  constexpr size_t kMaxUsers = 4;
  return value->uses().size() <= kMaxUsers &&
         std::all_of(value->uses().begin(), value->uses().end(), [&](const Use& use) {
           const std::optional<Weighted> layer = Weighted::InFloat(use.node);
           return layer && layer->input() == value && HasOwnConstants(*layer);
         });
}

void FoldInputScale(const Node& node, Patch& patch) {
  std::optional<Weighted> layer = Weighted::InFloat(&node);
  if (!layer || !FeedsOnlyWeights(layer->input())) return;
  ScalePath path;
  WithConstant scale = ScaleOf(layer->input());
  if (!scale) scale = ScaleOf(path.Find(layer->input(), IsGentleScalarScale));
  if (!scale || MustKeepItsRounding(*layer)) return;
  Value* scaled = WeightsForScaledInput(patch, *layer, scale);
  if (scaled == nullptr) return;
  layer->SetWeights(scaled);
  patch.SetOrigin(Covering(*scale.node->origin(), *node.origin()));
  layer->SetInput(path.Replay(patch, scale.x));
  patch.Replace(layer->Emit(patch));
}

// What the layer gives, bias included, where its input is `shift` everywhere. Null if that differs
// from place to place, as it does next to padding.
Value* ResponseToShift(Builder& builder, Weighted layer, const WithConstant& shift) {
  const int64_t channels = shift.x->dim(-1).number_or(0);
  Value* row = PerChannelVector(builder, shift.constant, shift.x, channels);
  if (row == nullptr || layer.kind == Weighted::kTransposed) return nullptr;
  Ints dims{1};
  if (layer.slides()) {
    const size_t spatial_rank = layer.window.strides.size();
    for (int axis = 0; axis < spatial_rank; ++axis) dims.push_back(layer.filter_size(axis));
    if (layer.window.padding == Padding::kSame && Product(dims) != 1) return nullptr;
    layer.window = Window{Padding::kValid, Ints(spatial_rank, 1), Ints(spatial_rank, 1)};
  } else if (layer.weights()->dim(1) != channels) {
    return nullptr;
  }
  dims.push_back(channels);
  layer.SetInput(builder.Add(builder.Constant(Tensor::Zeros(DType::kF32, dims)), row));
  layer.activation = Activation::kNone;
  Value* response = builder.Reshape(layer.Emit(builder), Ints{layer.outputs});
  // A large response would cancel against the product, and precision would be lost.
  const std::optional<Magnitudes> sizes = MagnitudesOf(response);
  return sizes && sizes->largest <= 64 ? response : nullptr;
}

void FoldInputShift(const Node& node, Patch& patch) {
  std::optional<Weighted> layer = Weighted::InFloat(&node);
  const WithConstant shift = layer ? ShiftOf(layer->input()) : WithConstant{};
  if (!layer || !shift || !FeedsOnlyWeights(layer->input()) || MustKeepItsRounding(*layer)) return;
  patch.SetOrigin(Covering(*shift.node->origin(), *node.origin()));
  if (Value* bias = ResponseToShift(patch, *layer, shift)) {
    layer->SetInput(shift.x);
    layer->SetBias(bias);
    return patch.Replace(layer->Emit(patch));
  }
  // The shift stays, but a scale ahead of it can still pass: x * a + b = (x + b / a) * a.
  const WithConstant scale = ScaleOf(shift.x);
  if (!scale || !HasOneUse(shift.x) || !HasOneUse(layer->input()) ||
      shift.constant->constant()->byte_size() > kSmallConstantBytes ||
      !BroadcastsInto(shift.constant->shape(), shift.x->shape())) {
    return;
  }
  Value* scaled = WeightsForScaledInput(patch, *layer, scale);
  if (scaled == nullptr) return;
  layer->SetWeights(scaled);
  Value* offset = patch.Div(shift.constant, scale.constant);
  if (!MagnitudesOf(offset)) return;
  layer->SetInput(patch.Add(scale.x, offset));
  patch.Replace(layer->Emit(patch));
}

// The product of two small constants, if it is no larger than they are, and neither overflows nor
// underflows.
Value* MergedFactor(Builder& builder, Value* a, Value* b) {
  const std::optional<Magnitudes> first = MagnitudesOf(a);
  const std::optional<Magnitudes> second = MagnitudesOf(b);
  if (!first || !second || first->largest * second->largest > FLT_MAX ||
      first->smallest * second->smallest < FLT_MIN) {
    return nullptr;
  }
  return builder.Mul(a, b);
}

bool MayMerge(const WithConstant& inner, const WithConstant& outer) {
  const Value* a = inner.constant;
  const Value* b = outer.constant;
  return HasOneUse(outer.x) &&
         std::max(a->constant()->byte_size(), b->constant()->byte_size()) <= kSmallConstantBytes &&
         (BroadcastsInto(a->shape(), b->shape()) || BroadcastsInto(b->shape(), a->shape())) &&
         !FeedsStepFunction(outer.node->output());
}

bool IsModestShift(const Value* constant) {
  const std::optional<Magnitudes> sizes = MagnitudesOf(constant);
  return sizes && sizes->largest <= kMaxMovedShift;
}

// Any run of scales and shifts is one scale and one shift.
void MergeScalesAndShifts(const Node& node, const Binary& /*op*/, Patch& patch) {
  if (const WithConstant outer = ShiftOf(node.output())) {
    const WithConstant inner = ShiftOf(outer.x);
    if (inner && MayMerge(inner, outer) && IsModestShift(inner.constant)) {
      patch.Replace(patch.Add(inner.x, patch.Add(inner.constant, outer.constant)));
    }
    return;
  }
  const WithConstant outer = ScaleOf(node.output());
  if (!outer) return;
  const WithConstant shift = ShiftOf(outer.x);
  const WithConstant inner = ScaleOf(shift ? shift.x : outer.x);
  if (!inner || !HasOneUse(inner.node->output()) || !MayMerge(inner, outer)) return;
  Value* factor = MergedFactor(patch, inner.constant, outer.constant);
  if (factor == nullptr) return;
  if (!shift) return patch.Replace(patch.Mul(inner.x, factor));
  if (!MayMerge(shift, outer) || !IsModestShift(shift.constant)) return;
  Value* offset = patch.Mul(shift.constant, outer.constant);
  if (IsModestShift(offset)) patch.Replace(patch.Add(patch.Mul(inner.x, factor), offset));
}

}  // namespace

Rules ScalingRules() {
  static constexpr Rule kRules[] = {
      PlainRule<FoldBias>("fold_bias"),
      PlainRule<FoldOutputScale>("fold_output_scale"),
      PlainRule<MergeScalesAndShifts>("merge_scales_and_shifts"),
      PlainRule<FoldInputScale>("fold_input_scale"),
      PlainRule<FoldInputShift>("fold_input_shift"),
  };
  return kRules;
}

}  // namespace flatlite
