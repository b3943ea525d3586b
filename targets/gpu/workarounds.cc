#include "targets/gpu/workarounds.h"

#include <span>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/ops/shaping.h"
#include "targets/equivalents.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {

Value* GatherByVector(Builder& b, const Node& node, const ops::Gather& op) {
  constexpr int kHighestRank = 4;
  Value* x = node.input(0);
  Value* indices = node.input(1);
  const std::optional<int> axis = NormalizeAxis(op.axis, x->rank());
  const bool fits = indices->rank() == 1 && op.batch_dims == 0 && x->rank() <= kHighestRank;
  if (fits || !axis || (op.batch_dims != 0 && op.batch_dims != *axis)) return nullptr;
  const Ints dims = *x->shape().numbers();
  int64_t outer = Product(std::span(dims).first(*axis));
  int64_t length = dims[*axis];
  if (op.batch_dims != 0) {
    // The batches follow one another along the axis.
    Ints starts;
    for (int64_t batch = 0; batch < outer; ++batch) starts.push_back(batch * length);
    indices = b.Add(b.Reshape(indices, Ints{outer, -1}),
                    b.Constant(Tensor::OfInts(indices->dtype(), {outer, 1}, starts)));
    length *= std::exchange(outer, 1);
  }
  const bool keeps_shape = op.batch_dims == 0 && x->rank() <= kHighestRank;
  if (!keeps_shape) x = b.Reshape(x, Ints{outer, length, -1});
  Value* rows = b.Gather(x, b.Reshape(indices, Ints{-1}), keeps_shape ? *axis : 1);
  return b.Reshape(rows, *node.output()->shape().numbers());
}

Value* ScaleAheadOfSoftmax(Builder& b, const Node& node, const ops::Softmax& op) {
  if (op.beta == 1) return nullptr;
  return b.Emit(ops::Softmax{}, {b.Mul(node.input(0), b.Scalar(op.beta))});
}

Value* MirrorByJoining(Builder& b, const Node& node, const ops::MirrorPad& op) {
  const std::optional<Ints> amounts = node.input(1)->Numbers();
  if (!op.symmetric || !amounts) return nullptr;
  Value* x = node.input(0);
  for (int axis = 0; axis < x->rank(); ++axis) {
    const auto mirrored = [&](int64_t start, int64_t count) {
      Value* edge = b.SliceAxis(x, axis, start, start + count);
      return count > 1 ? b.Emit(ops::Reverse{}, {edge, b.IntVector({axis})}) : edge;
    };
    const int64_t before = (*amounts)[2 * axis];
    const int64_t after = (*amounts)[2 * axis + 1];
    Values parts;
    if (before > 0) parts.push_back(mirrored(0, before));
    parts.push_back(x);
    if (after > 0) parts.push_back(mirrored(x->dim(axis).number() - after, after));
    x = b.Concat(parts, axis);
  }
  return x;
}

Value* BroadcastChoices(Builder& b, const Node& node, const ops::Select& op) {
  const Shape& shape = node.output()->shape();
  Values operands = node.inputs();
  for (const int choice : {1, 2}) {
    Value*& x = operands[choice];
    if (x->rank() == 0 || x->shape() == shape || x->dtype() == DType::kBool) continue;
    x = b.Emit(ops::BroadcastTo{}, {x, b.IntVector(*shape.numbers())});
  }
  return operands != node.inputs() ? b.Emit(op, operands) : nullptr;
}

Value* PadAsImage(Builder& b, const Node& node, const Target& /*target*/) {
  const bool pads = node.op().Is<ops::Pad>() || node.op().Is<ops::MirrorPad>();
  return pads && node.input(0)->rank() < kImageRank ? PaddedAtRank(b, node, kImageRank) : nullptr;
}

Value* JoinScalars(Builder& b, const Node& node, const ops::Pack& /*op*/) {
  if (node.input(0)->rank() != 0) return nullptr;
  Values parts;
  for (Value* scalar : node.inputs()) parts.push_back(b.Reshape(scalar, Ints{1}));
  return b.Concat(parts, 0);
}

}  // namespace flatlite::gpu
