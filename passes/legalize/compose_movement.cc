// Operators that move elements, and that the target has no kernel for, composed from those it has.
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/windows.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "passes/legalize/rules.h"

namespace flatlite {
namespace {

Value* TileByBroadcasting(Builder& b, Value* x, const Value* multiples) {
  const std::optional<Ints> counts = multiples->Numbers();
  std::optional<Ints> dims = x->shape().numbers();
  if (!counts || !dims) return nullptr;
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    if ((*counts)[axis] == 1) continue;
    const int64_t outer = Product(std::span(*dims).first(axis));
    const int64_t inner = Product(std::span(*dims).subspan(axis));
    x = b.Emit(ops::BroadcastTo{},
               {b.Reshape(x, Ints{outer, 1, inner}), b.IntVector({outer, (*counts)[axis], inner})});
    (*dims)[axis] *= (*counts)[axis];
  }
  return b.Reshape(x, *dims);
}

// Multiplies by ones along one axis at a time, which keeps those constants small.
Value* BroadcastByMultiplying(Builder& b, const Node& node) {
  const std::optional<Ints> dims = node.output()->shape().numbers();
  Value* x = node.input(0);
  if (!dims || !x->shape().is_static() || x->dtype() == DType::kBool || Product(*dims) == 0)
    return nullptr;
  x = ExpandToRank(b, x, static_cast<int>(dims->size()));
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (x->dim(axis) == (*dims)[axis]) continue;
    Ints line(dims->size(), 1);
    line[axis] = (*dims)[axis];
    x = b.Mul(x, b.Constant(Tensor::OfInts(x->dtype(), line, Ints(line[axis], 1))));
  }
  return x;
}

// Flattens the indexed axes into one.
Value* GatherByFlatIndex(Builder& b, const Node& node) {
  const std::optional<Ints> dims = node.input(0)->shape().numbers();
  const std::optional<Ints> result = node.output()->shape().numbers();
  const int64_t count = node.input(1)->dim(-1).number_or(0);
  if (!dims || !result || count == 0 || Product(*result) == 0) return nullptr;
  const std::span addressed = std::span(*dims).first(count);
  Ints strides;
  for (int axis = 1; axis <= count; ++axis) strides.push_back(Product(addressed.subspan(axis)));
  Value* terms = b.Mul(b.Reshape(node.input(1), Ints{-1, count}), b.IntVector(strides));
  Value* table = b.Reshape(node.input(0), Ints{Product(addressed), -1});
  return b.Reshape(b.Gather(table, b.Reduce(ops::Reduce::kSum, terms, {1})), *result);
}

Value* OneHotByComparing(Builder& b, const Node& node, const ops::OneHot& op) {
  const int rank = node.output()->rank();
  const std::optional<int> axis = NormalizeAxis(op.axis, rank);
  const int64_t depth = node.output()->dim(op.axis).number_or(-1);
  if (!axis || depth < 0 || depth > (1 << 20)) return nullptr;
  Ints dims(rank - *axis, 1);
  dims[0] = depth;
  Value* classes = b.Constant(
      Tensor::OfInts(node.input(0)->dtype(), dims, IdentityPermutation(static_cast<int>(depth))));
  Value* hot = b.Binary(ops::Binary::kEqual, b.ExpandDims(node.input(0), *axis), classes);
  return b.Select(hot, b.Reshape(node.input(2), Ints{}), b.Reshape(node.input(3), Ints{}));
}

Value* SelectByBroadcasting(Builder& b, const Node& node) {
  Value* condition = node.input(0);
  if (condition->rank() == 1) {
    for (int axis = 1; axis < node.output()->rank(); ++axis) {
      condition = b.ExpandDims(condition, axis);
    }
  }
  return b.Select(condition, node.input(1), node.input(2));
}

Values UnpackBySlicing(Builder& b, Value* x, const ops::Unpack& op) {
  Values parts;
  for (int i = 0; i < op.count; ++i) parts.push_back(b.IndexAxis(x, op.axis, i));
  return parts;
}

// Picking the nearest pixel only copies, so each byte of an integer can be a channel.
Value* ResizeAsBytes(Builder& b, const Node& node) {
  Value* x = node.input(0);
  Values sizes = SizesOf(b, x);
  Value* channels = sizes.back();
  Value* width = b.Int(static_cast<int64_t>(SizeOf(x->dtype())));
  sizes.back() = b.Mul(channels, width);
  Value* bytes = ReshapeToSizes(b, b.Emit(ops::Bitcast{DType::kU8}, {x}), sizes);
  Value* resized = b.Emit(node.op(), {bytes, node.input(1)});
  sizes = SizesOf(b, resized);
  sizes.back() = channels;
  sizes.push_back(width);
  return b.Emit(ops::Bitcast{x->dtype()}, {ReshapeToSizes(b, resized, sizes)});
}

}  // namespace

void ComposeMovement(const Node& node, const Target& target, Patch& patch) {
  const std::optional<DType> missing = target.MissingType(node);
  if (!missing) return;
  Value* x = node.input(0);
  if (const auto* unpack = node.As<ops::Unpack>()) {
    return patch.Replace(UnpackBySlicing(patch, x, *unpack));
  }
  const auto* resize = node.As<ops::Resize>();
  if (resize != nullptr && resize->kind == ops::Resize::kNearest && IsIndex(*missing) &&
      x->rank() == 4 && target.Has(ops::Bitcast{})) {
    return patch.Replace(ResizeAsBytes(patch, node));
  }
  if (target.Has(node.op()) || *missing == DType::kString) return;
  Value* result = nullptr;
  if (node.op().Is<ops::Tile>()) result = TileByBroadcasting(patch, x, node.input(1));
  if (node.op().Is<ops::Fill>()) {
    result = patch.Emit(ops::BroadcastTo{}, {patch.Reshape(node.input(1), Ints{}), x});
  }
  if (node.op().Is<ops::BroadcastTo>()) result = BroadcastByMultiplying(patch, node);
  if (node.op().Is<ops::GatherNd>() && target.Has(ops::Gather{}))
    result = GatherByFlatIndex(patch, node);
  if (node.op().Is<ops::DepthToSpace>() || node.op().Is<ops::SpaceToDepth>()) {
    result = MoveBlocksByTransposing(patch, node);
  }
  if (node.op().Is<ops::SelectRows>()) result = SelectByBroadcasting(patch, node);
  if (const auto* one_hot = node.As<ops::OneHot>()) {
    result = OneHotByComparing(patch, node, *one_hot);
  }
  if (result != nullptr) patch.Replace(result);
}

}  // namespace flatlite
