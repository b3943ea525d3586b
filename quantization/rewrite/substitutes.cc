#include "quantization/rewrite/substitutes.h"

#include <cmath>
#include <set>
#include <tuple>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/step_functions.h"
#include "graph/compose/windows.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/rewriter.h"
#include "passes/common_subexpressions.h"
#include "passes/passes.h"
#include "quantization/layer.h"
#include "quantization/matrices.h"
#include "quantization/plan/kernels.h"
#include "quantization/plan/plan.h"
#include "quantization/rewrite/balancing.h"
#include "support/status.h"
#include "targets/integer_arithmetic.h"

namespace flatlite::quantization {
namespace {

using ops::Binary;
using ops::Unary;

void ReplaceUnary(const Node& node, const Unary& op, Patch& patch) {
  Value* x = node.input(0);
  if (!IsActivation(x)) return;
  if (op.kind == Unary::kSquare) patch.Replace(patch.Mul(x, x));
  if (op.kind == Unary::kNeg) patch.Replace(patch.Mul(x, patch.Scalar(-1)));
}

void ReplaceDivision(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kDiv || node.output()->dtype() != DType::kF32 ||
      FeedsStepFunction(node.output())) {
    return;
  }
  Value* reciprocal = nullptr;
  const auto root = SoleUseProducer<Unary>(node.input(1));
  if (root && root.op->kind == Unary::kSqrt) {
    reciprocal = patch.Unary(Unary::kRsqrt, root.input(0));
  } else if (const Tensor* divisor = node.input(1)->constant()) {
    Tensor inverse = divisor->Clone();
    for (float& number : inverse.mutable_values<float>()) {
      number = 1 / number;
      if (!std::isnormal(number)) return;
    }
    reciprocal = patch.Constant(inverse);
  } else {
    return;
  }
  patch.Replace(patch.Emit(Binary{Binary::kMul, op.activation}, {node.input(0), reciprocal}));
}

void ReplaceAddN(const Node& node, const ops::AddN&, Patch& patch) {
  if (node.output()->dtype() != DType::kF32) return;
  Value* sum = node.input(0);
  for (int i = 1; i < node.input_count(); ++i) sum = patch.Add(sum, node.input(i));
  patch.Replace(sum);
}

void ReplaceBoolCast(const Node& node, const ops::Cast& op, Patch& patch) {
  Value* mask = node.input(0);
  if (op.to != DType::kF32 || mask->dtype() != DType::kBool || mask->rank() < 0 ||
      mask->rank() > 5) {
    return;
  }
  patch.Replace(patch.Select(mask, patch.Scalar(1), patch.Scalar(0)));
}

// TensorFlow 2.19's int8 reference kernel for a sum gives wrong values.
void ReplaceSum(const Node& node, const ops::Reduce& op, Patch& patch) {
  if (op.kind != ops::Reduce::kSum || !IsActivation(node.input(0))) return;
  const Dim count =
      ExactQuotient(node.input(0)->shape().element_count(), node.output()->shape().element_count());
  if (count.number_or(0) == 0) return;
  Value* mean = patch.Emit(ops::Reduce{ops::Reduce::kMean, op.keep_dims}, node.inputs());
  patch.Replace(patch.Mul(mean, patch.Scalar(static_cast<double>(count.number()))));
}

// A mean has a scale of its own, finer than its input's, and delegates run it.
void ReplaceGlobalAveragePool(const Node& node, const ops::Pool2D& op, Patch& patch) {
  Value* x = node.input(0);
  if (op.kind == ops::Pool2D::kAverage && IsActivation(x) && op.activation == Activation::kNone &&
      op.window.padding == Padding::kValid && x->dim(1) == op.size[0] && x->dim(2) == op.size[1]) {
    patch.Replace(patch.Reduce(ops::Reduce::kMean, x, {1, 2}, true));
  }
}

// One axis at a time, each sum fits the kernel's int32.
void SplitLongMeanForInt16(const Node& node, const ops::Reduce& op, Patch& patch) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if (op.kind != ops::Reduce::kMean || !IsActivation(x) || !axes ||
      ReducedCount(node).number_or(0) <= kLongestInt16Sum) {
    return;
  }
  const auto longest = std::max_element(axes->begin(), axes->end(), [&](int64_t a, int64_t b) {
    return x->dim(a).number() < x->dim(b).number();
  });
  if (x->dim(*longest) == ReducedCount(node)) return;
  patch.Replace(
      patch.Emit(op, {patch.Reduce(ops::Reduce::kMean, x, {*longest}, true), node.input(1)}));
}

// A 3-D convolution has no integer kernel. It is a 2-D one of neighbouring frames side by side.
void ReplaceConv3D(const Node& node, const ops::Conv3D& op, Patch& patch) {
  const Tensor* filter = node.input(1)->constant();
  const Value& x = *node.input(0);
  const Value& y = *node.output();
  if (filter == nullptr || filter->dtype() != DType::kF32 || !IsActivation(&x) || x.rank() != 5)
    return;
  const std::optional<Ints> in = AsNumbers(std::span(x.shape().dims()).subspan(1));
  const std::optional<Ints> out = AsNumbers(std::span(y.shape().dims()).subspan(1));
  if (!in || !out || Product(*in) == 0 || Product(*out) == 0) return;
  const auto [depth, height, width, channels] = std::tuple((*in)[0], (*in)[1], (*in)[2], (*in)[3]);
  const int64_t taps = filter->dim(0);
  // Some 2-D kernels miscompute SAME padding where a stride exceeds the filter.
  for (const int axis : {1, 2}) {
    if (op.window.padding == Padding::kSame && op.window.strides[axis] > filter->dim(axis)) return;
  }

  const WindowExtent extent = SlideWindow(op.window, 0, depth, taps);
  Value* frames = patch.Reshape(node.input(0), Ints{-1, depth, height * width, channels});
  if (extent.pad_before + extent.pad_after > 0) {
    const Ints amounts = {0, 0, extent.pad_before, extent.pad_after, 0, 0, 0, 0};
    frames = patch.Emit(ops::Pad{}, {frames, PaddingsConstant(patch, amounts)});
  }
  Values shifted;
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t first = tap * op.window.dilations[0];
    const int64_t step = op.window.strides[0];
    PlainSlice slice{.ranges = std::vector<PlainSlice::Range>(4)};
    slice.ranges[1] = {first, first + (extent.output - 1) * step + 1, step};
    shifted.push_back(slice.Emit(patch, frames));
  }
  Value* stacked = patch.Reshape(taps > 1 ? patch.Concat(shifted, 3) : shifted[0],
                                 Ints{-1, height, width, taps * channels});

  Value* rows = patch.Reshape(patch.Transpose(node.input(1), {4, 1, 2, 0, 3}),
                              Ints{(*out)[3], filter->dim(1), filter->dim(2), taps * channels});
  const Window window{op.window.padding,
                      {op.window.strides[1], op.window.strides[2]},
                      {op.window.dilations[1], op.window.dilations[2]}};
  Value* images = patch.Emit(ops::Conv2D{window, op.activation}, {stacked, rows, node.input(2)});
  patch.Replace(patch.Reshape(images, Ints{-1, (*out)[0], (*out)[1], (*out)[2], (*out)[3]}));
}

// Not where steps of a loop share the weights, since each would need a bias of its own.
void AddZeroBias(const Node& node, Patch& patch) {
  const std::optional<Weighted> layer = Weighted::Of(node);
  if (!layer || layer->bias() != nullptr || !layer->is_constant() ||
      !IsActivation(layer->input()) || layer->weights()->dtype() != DType::kF32 ||
      layer->weights()->uses().size() > 1) {
    return;
  }
  patch.Replace(patch.Emit(node.op(), InputsWithZeroBias(*layer, patch)));
}

// The tanh form, which is within 0.0005 of the exact one.
void ReplaceGeluForInt16(const Node& node, const Unary& op, Patch& patch) {
  Value* x = node.input(0);
  if ((op.kind != Unary::kGelu && op.kind != Unary::kGeluTanh) || !IsActivation(x)) return;
  constexpr double kSlope = 1.5957691216057308;  // Twice the root of 2 / pi.
  Value* square = patch.Mul(x, x);
  Value* curve = patch.Mul(square, patch.Scalar(kSlope * 0.044715));
  Value* argument = patch.Mul(x, patch.Add(curve, patch.Scalar(kSlope)));
  patch.Replace(patch.Mul(x, patch.Unary(Unary::kLogistic, argument)));
}

// Delegates have no such int8 kernel, and int16 none at all. A normalization has the difference
// anyway.
void ReplaceSquaredDifference(const Node& node, const Binary& op, Patch& patch) {
  if (op.kind != Binary::kSquaredDifference || node.output()->dtype() != DType::kF32) return;
  Value* difference = patch.Sub(node.input(0), node.input(1));
  patch.Replace(patch.Mul(difference, difference));
}

void ReplacePreluForInt16(const Node& node, const Binary& op, Patch& patch) {
  Value* x = node.input(0);
  if (op.kind == Binary::kPrelu && node.output()->dtype() == DType::kF32) {
    Value* negative = patch.Mul(patch.Minimum(x, patch.Scalar(0)), node.input(1));
    patch.Replace(patch.Add(patch.Activate(x, Activation::kRelu), negative));
  }
}

void ReplaceClampForInt16(const Node& node, const ops::Clamp& op, Patch& patch) {
  if (op.hi != 1 || !IsActivation(node.input(0))) return;
  Value* floored = patch.Maximum(node.input(0), patch.Scalar(op.lo));
  patch.Replace(patch.Minimum(floored, patch.Scalar(1)));
}

void ReplaceBlockMoveForInt16(const Node& node, Patch& patch) {
  const bool moves_blocks = node.op().Is<ops::DepthToSpace>() || node.op().Is<ops::SpaceToDepth>();
  if (!moves_blocks || !IsActivation(node.input(0))) return;
  if (Value* result = MoveBlocksByTransposing(patch, node)) patch.Replace(result);
}

// Folding anything else would undo the markers of a model that arrived quantized.
std::optional<std::vector<Tensor>> FoldMoves(const Node& node) {
  return MovesData(node) ? FoldConstants(node) : std::nullopt;
}

}  // namespace

Values InputsWithZeroBias(const Weighted& layer, Builder& builder) {
  Values inputs = layer.node->inputs();
  inputs.resize(layer.bias_index());
  inputs.push_back(builder.Constant(Tensor::Zeros(DType::kF32, {layer.outputs})));
  return inputs;
}

absl::Status SubstituteForIntegers(Model& model, DType activations, const Target& target) {
  std::vector<Rule> rules = {
      MakeRule<ReplaceUnary>("replace_unary"),
      MakeRule<ReplaceDivision>("replace_division"),
      MakeRule<ReplaceSquaredDifference>("replace_squared_difference"),
      MakeRule<ReplaceAddN>("replace_add_n"),
      MakeRule<ReplaceBoolCast>("replace_bool_cast"),
      MakeRule<ReplaceSum>("replace_sum"),
      MakeRule<ReplaceGlobalAveragePool>("replace_global_average_pool"),
      MakeRule<ReplaceConv3D>("replace_conv3d"),
      {"add_zero_bias", nullptr, AddZeroBias},
  };
  if (activations == DType::kI16) {
    rules.push_back(MakeRule<SplitLongMeanForInt16>("split_long_mean_for_int16"));
    rules.push_back(MakeRule<ReplaceGeluForInt16>("replace_gelu_for_int16"));
    rules.push_back(MakeRule<ReplacePreluForInt16>("replace_prelu_for_int16"));
    rules.push_back({"replace_block_move_for_int16", nullptr, ReplaceBlockMoveForInt16});
    rules.push_back(MakeRule<ReplaceClampForInt16>("replace_clamp_for_int16"));
  }
  std::set<MatrixKey> tied;
  for (const Matrix& matrix : FindMatrices(model)) {
    if (matrix.is_tied()) tied.insert(KeyOf(matrix.weights));
  }
  const auto is_untied = [&](const Node& gather) {
    return !tied.contains(KeyOf(*gather.input(0)->constant()));
  };
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(Rewrite(*function, rules, FoldMoves).status());
    FL_RETURN_IF_ERROR(BalanceTables(*function, false, is_untied));
    MergeCommonSubexpressions(*function);
  }
  return LegalizeRanks(model, target, FoldMoves);
}

}  // namespace flatlite::quantization
