// Single operators that the GPU gets wrong.
#include <algorithm>
#include <tuple>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "targets/equivalents.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {
namespace {

// The GPU stores the last axis in vectors of this length.
constexpr int64_t kLanes = 4;

}  // namespace

Value* RowForSoftmax(Builder& b, const Node& node, const ops::Softmax& op) {
  if (node.input(0)->rank() != 1) return nullptr;
  return b.Reshape(b.Emit(op, {b.Reshape(node.input(0), Ints{1, -1})}), Ints{-1});
}

Value* RowsForDense(Builder& b, const Node& node, const ops::FullyConnected& op) {
  Value* x = node.input(0);
  const Dim features = node.input(1)->dim(1);
  const bool flattens = !op.keep_dims && (x->rank() != 2 || x->dim(1).number_or(0) > 0) &&
                        (x->rank() != 2 || x->dim(1) != features);
  if (x->rank() < 1 || features.number_or(0) < 1 || (!flattens && x->rank() != 1)) return nullptr;
  Value* rows = b.Emit(op, InputsWith(node, 0, b.Reshape(x, Ints{-1, features.number()})));
  return op.keep_dims ? b.Reshape(rows, Ints{-1}) : rows;
}

Value* PlainRunningSum(Builder& b, const Node& node, const ops::Cumsum& op) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if ((!op.exclusive && !op.reverse) || !axes || !IsFloat32(x)) return nullptr;
  const auto axis = static_cast<int>(axes->front());
  const auto turned = [&](Value* value) {
    return op.reverse ? b.Emit(ops::Reverse{}, {value, b.IntVector(*axes)}) : value;
  };
  x = turned(x);
  if (op.exclusive) {
    Ints amounts(2 * x->rank());
    amounts[2 * axis] = 1;
    x = b.SliceAxis(b.Emit(ops::Pad{}, {x, PaddingsConstant(b, amounts)}), axis, 0, -1);
  }
  return turned(b.Emit(ops::Cumsum{}, {x, node.input(1)}));
}

Value* SteepLeakByExtreme(Builder& b, const Node& node, const ops::LeakyRelu& op) {
  if (op.alpha >= 0 && op.alpha <= 1) return nullptr;
  Value* x = node.input(0);
  Value* scaled = b.Mul(x, b.Scalar(op.alpha));
  return op.alpha > 1 ? b.Minimum(x, scaled) : b.Maximum(x, scaled);
}

void ReverseAcrossChannels(const Node& node, const ops::Reverse& op, Patch& patch) {
  Value* x = node.input(0);
  const int64_t channels = x->dim(-1).number_or(0);
  if (!ReachesGpu(node) || x->rank() < 2 ||
      AxesOf(node.input(1), x->rank()) != Ints{x->rank() - 1} || channels < kLanes ||
      channels % kLanes == 0) {
    return;
  }
  Value* reversed = patch.Emit(op, {patch.Reshape(x, Ints{-1, channels, 1}), patch.IntVector({1})});
  patch.Replace(WithLeadingAxesOf(patch, reversed, x, channels));
}

void PadImage(const Node& node, Patch& patch) {
  const auto* mirror = node.As<ops::MirrorPad>();
  const bool pads = node.op().Is<ops::Pad>() || (mirror != nullptr && !mirror->symmetric);
  if (!pads || !ReachesGpu(node) || node.input(0)->rank() != kImageRank - 1) return;
  if (Value* padded = PaddedAtRank(patch, node, kImageRank)) patch.Replace(padded);
}

void CropBehindTransposed(const Node& node, const ops::TransposeConv2D& op, Patch& patch) {
  const Value* x = node.input(2);
  const Value& y = *node.output();
  if (op.window.padding != Padding::kSame || !ReachesGpu(node)) return;
  Ints begin(4), sizes(4, -1), added(4);
  bool is_misplaced = false;
  for (const int axis : {1, 2}) {
    const std::optional<Ints> known =
        AsNumbers(Dims{x->dim(axis), y.dim(axis), node.input(1)->dim(axis)});
    if (!known) return;
    const auto [from, to, filter] = std::tuple((*known)[0], (*known)[1], (*known)[2]);
    const int64_t whole = (from - 1) * op.window.strides[axis - 1] + filter;
    begin[axis] = SlideWindow(op.window, axis - 1, to, filter).pad_before;
    sizes[axis] = to;
    added[axis] = std::max<int64_t>(whole - to, 0);
    is_misplaced |= begin[axis] != SlideWindow(op.window, axis - 1, from, filter).pad_before;
  }
  if (!is_misplaced) return;
  ops::TransposeConv2D valid = op;
  valid.window.padding = Padding::kValid;
  std::optional<Ints> shape = node.input(0)->Numbers();
  for (int axis = 0; shape && axis < 4; ++axis) (*shape)[axis] += added[axis];
  Value* larger =
      shape ? patch.IntVector(*shape) : patch.Add(node.input(0), patch.IntVector(added));
  Value* whole = patch.EmitQuantized(valid, InputsWith(node, 0, larger), y.quantization());
  patch.Replace(patch.Emit(ops::Slice{}, {whole, patch.IntVector(begin), patch.IntVector(sizes)}));
}

}  // namespace flatlite::gpu
