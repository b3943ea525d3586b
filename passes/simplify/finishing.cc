// The forms that LiteRT runs fastest.
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

// keep_dims makes no difference on a matrix, and older runtimes need it off.
void DenseOfMatrix(const Node& node, const ops::FullyConnected& op, Patch& patch) {
  if (node.input(0)->rank() != 2 || !op.keep_dims) return;
  ops::FullyConnected plain = op;
  plain.keep_dims = false;
  patch.Replace(patch.Emit(plain, node.inputs()));
}

// A transposed convolution needs its output shape as an operand. With an unknown batch size that is
// computed at run time, and then delegates decline it. Two common kinds need no such operand.
void AvoidComputedOutputShape(const Node& node, const ops::TransposeConv2D& op, Patch& patch) {
  const std::optional<Weighted> conv = Weighted::InFloat(&node);
  if (!conv || node.input(0)->constant() != nullptr || !MayRewriteWeights(conv->weights())) {
    return;
  }
  const Ints& strides = op.window.strides;
  const Ints filter{conv->filter_size(0), conv->filter_size(1)};
  for (const int axis : {0, 1}) {
    if (node.output()->dim(axis + 1) != conv->input()->dim(axis + 1) * strides[axis]) return;
  }
  // Without a stride it is a convolution with the filter flipped.
  if (strides == Ints{1, 1} && op.window.padding == Padding::kSame && Product(filter) % 2 == 1) {
    Value* turned = patch.Emit(ops::Reverse{}, {conv->weights(), patch.IntVector({1, 2})});
    return patch.Replace(
        patch.Emit(ops::Conv2D{op.window, op.activation}, {conv->input(), turned, conv->bias()}));
  }
  // Where the windows neither overlap nor leave gaps, each pixel gives one block.
  if (strides != filter || filter[0] != filter[1] || filter[0] == 1) return;
  const int64_t pixels = Product(filter);
  Value* weights = patch.Reshape(patch.Transpose(conv->weights(), {1, 2, 0, 3}),
                                 Ints{pixels * conv->outputs, 1, 1, -1});
  Value* bias = conv->bias() != nullptr
                    ? patch.Emit(ops::Tile{}, {conv->bias(), patch.IntVector({pixels})})
                    : nullptr;
  Value* blocks =
      patch.Emit(ops::Conv2D{.activation = op.activation}, {conv->input(), weights, bias});
  patch.Replace(patch.Emit(ops::DepthToSpace{static_cast<int>(filter[0])}, {blocks}));
}

// Moves the clamp up, so that it fuses with the convolution.
void ClampBeforeDepthToSpace(const Node& node, const ops::Clamp& op, Patch& patch) {
  const auto blocks = SoleUseProducer<ops::DepthToSpace>(node.input(0));
  if (blocks) patch.Replace(patch.Emit(*blocks.op, {patch.Emit(op, {blocks.input(0)})}));
}

}  // namespace

Rules FinishingRules() {
  static constexpr Rule kRules[] = {
      PlainRule<DenseOfMatrix>("dense_of_matrix"),
      PlainRule<AvoidComputedOutputShape>("avoid_computed_output_shape"),
      PlainRule<ClampBeforeDepthToSpace>("clamp_before_depth_to_space"),
  };
  return kRules;
}

}  // namespace flatlite
