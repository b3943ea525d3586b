// Folds the reshapes and transposes around matrix products into them.
#include <algorithm>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::BatchMatMul;
using ops::FullyConnected;

Value* EmitKeepingDims(Builder& builder, const Node& dense, Value* x) {
  FullyConnected op = *dense.As<FullyConnected>();
  op.keep_dims = true;
  return builder.Emit(op, InputsWith(dense, 0, x));
}

// Whether a reshape follows, after at most a few elementwise nodes.
bool LeadsToReshape(const Value* value) {
  for (int step = 0; step < 4; ++step) {
    const Node* user = SoleUser(value);
    if (user == nullptr || user->outputs().size() != 1) return false;
    value = user->output();
    if (ReshapedFrom(value) != nullptr) return true;
    if (!user->op().traits().elementwise) return false;
  }
  return false;
}

// A dense layer can take a sequence directly, so the reshape to rows moves after it, where it
// cancels.
void DenseBeforeReshape(const Node& node, const FullyConnected& /*op*/, Patch& patch) {
  const Value* rows = node.input(0);
  Value* x = ReshapedFrom(rows);
  if (x == nullptr || x->rank() < 2 || x->rank() > 5 || x->dim(-1) != node.input(1)->dim(1) ||
      !(HasOneUse(rows) || LeadsToReshape(node.output()))) {
    return;
  }
  if (Value* result = TryReshape(patch, EmitKeepingDims(patch, node, x), node.output()->shape())) {
    patch.Replace(result);
  }
}

// With a reshape on both sides of a dense layer, the first can do the work of both.
void ReshapeOnceForDense(const Node& node, const ops::Reshape& /*op*/, Patch& patch) {
  const auto dense = SoleUseProducer<FullyConnected>(node.input(0));
  if (!dense || !HasOneUse(dense.input(0))) return;
  Value* x = ReshapedFrom(dense.input(0));
  const Value* weights = dense.input(1);
  const int rank = node.output()->rank();
  if (x == nullptr || rank < 2 || rank > 5 || !weights->shape().is_static() ||
      node.output()->dim(-1) != weights->dim(0)) {
    return;
  }
  Dims dims = node.output()->shape().dims();
  dims.back() = weights->dim(1);
  Value* rows = TryReshape(patch, x, dims);
  if (rows == nullptr) {
    Value* leading = patch.Cast(patch.SliceAxis(node.input(1), 0, 0, rank - 1), DType::kI32);
    rows = patch.Reshape(x, patch.Concat({leading, patch.IntVector({dims.back().number()})}, 0));
  }
  patch.SetOrigin(Covering(*dense.node->origin(), *node.origin()));
  patch.Replace(EmitKeepingDims(patch, *dense.node, rows));
}

// A transpose of the features that are flattened for a dense layer goes into its weights.
void TransposeIntoDense(const Node& node, const FullyConnected& op, Patch& patch) {
  const auto flatten = SoleUseProducer<ops::Reshape>(node.input(0));
  const Value* features = flatten ? flatten.input(0) : nullptr;
  const auto transpose = SoleUseProducer<ops::Transpose>(features);
  Value* weights = node.input(1);
  if (!transpose || !MayRewriteWeights(weights)) return;
  const std::optional<Ints> order = AxesOf(transpose.input(1), features->rank());
  if (!order) return;
  const Ints flat = weights->constant()->dims();
  Ints dims;
  int first = features->rank();
  while (first > 0 && Product(dims) < flat[1] && features->dim(first - 1).is_number()) {
    dims.insert(dims.begin(), features->dim(--first).number());
  }
  if (Product(dims) != flat[1] || dims.size() > 5 ||
      Ints(order->begin(), order->begin() + first) != IdentityPermutation(first)) {
    return;
  }
  Ints moved{0};
  for (size_t i = first; i < order->size(); ++i) moved.push_back((*order)[i] - first + 1);
  dims.insert(dims.begin(), flat[0]);
  weights = patch.Transpose(patch.Reshape(weights, dims), InversePermutation(moved));
  patch.Replace(patch.Emit(op, {patch.Reshape(transpose.input(0), flatten.input(1)),
                                patch.Reshape(weights, flat), node.input(2)}));
}

// A product with one constant matrix is a dense layer, which takes a bias and quantizes by channel.
void RecogniseDense(const Node& node, const BatchMatMul& op, Patch& patch) {
  Value* x = node.input(0);
  Value* matrix = node.input(1);
  const std::optional<Ints> dims = matrix->shape().numbers();
  if (!IsFloat32(x) || !IsWeight(matrix) || !dims || x->rank() < matrix->rank()) return;
  const Ints last_two(dims->end() - 2, dims->end());
  if (Product(last_two) != Product(*dims) || Product(last_two) == 0) return;
  Value* weights = patch.Reshape(matrix, last_two);
  if (!op.transpose_b) {
    if (matrix->constant() != nullptr && !MayRewriteWeights(matrix)) return;
    weights = patch.Transpose(weights, {1, 0});
  }
  if (op.transpose_a) x = patch.Transpose(x, SwapLastTwo(x->rank()));
  patch.Replace(patch.Emit(FullyConnected{.keep_dims = true}, {x, weights}));
}

// What `value` is with its last two axes swapped, if a transpose made it so; else null.
Value* SwappedFrom(const Value* value) {
  const auto transpose = Producer<ops::Transpose>(value);
  const int rank = value->rank();
  return transpose && rank >= 2 && AxesOf(transpose.input(1), rank) == SwapLastTwo(rank)
             ? transpose.input(0)
             : nullptr;
}

bool TransposesForFree(const Value* value) {
  return value->rank() >= 2 && (SoleUseProducer<ops::Transpose>(value) || SwappedFrom(value));
}

// Fast kernels transpose a product's right side by themselves, but not its left.
void TransposeIntoProduct(const Node& node, const BatchMatMul& op, Patch& patch) {
  Value* a = node.input(0);
  BatchMatMul changed = op;
  if (Value* b = SwappedFrom(node.input(1))) {
    changed.transpose_b = !op.transpose_b;
    patch.Replace(patch.Emit(changed, {a, b}));
  } else if (op.transpose_a && TransposesForFree(a)) {
    changed.transpose_a = false;
    patch.Replace(patch.Emit(changed, {patch.Transpose(a, SwapLastTwo(a->rank())), node.input(1)}));
  }
}

// The transpose of a product is the product of the transposes, the other way round.
void SwapProductSides(const Node& node, const ops::Transpose& /*op*/, Patch& patch) {
  const auto product = SoleUseProducer<BatchMatMul>(SwappedFrom(node.output()));
  if (!product || TouchesQuantized(*product.node) || IsWeight(product.input(1)) ||
      !(product.op->transpose_b || TransposesForFree(product.input(1)))) {
    return;
  }
  patch.SetOrigin(Covering(*product.node->origin(), *node.origin()));
  patch.Replace(patch.Emit(BatchMatMul{!product.op->transpose_b, !product.op->transpose_a},
                           {product.input(1), product.input(0)}));
}

}  // namespace

Rules ProductRules() {
  static constexpr Rule kRules[] = {
      PlainRule<DenseBeforeReshape>("dense_before_reshape"),
      PlainRule<ReshapeOnceForDense>("reshape_once_for_dense"),
      PlainRule<TransposeIntoDense>("transpose_into_dense"),
      PlainRule<RecogniseDense>("recognise_dense"),
      PlainRule<TransposeIntoProduct>("transpose_into_product"),
      PlainRule<SwapProductSides>("swap_product_sides"),
  };
  return kRules;
}

}  // namespace flatlite
