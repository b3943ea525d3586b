// Operations that read a shape, change one, or make a tensor from one.

#include "converter/tensorflow/importer/flow/tensor_list.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/wide_reshape.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

Results ImportShapes(NodeImporter& in) {
  const ops::ShapeOf op{in.TypeAttr("out_type", DType::kI32)};
  Values shapes;
  for (Value* x : in.Inputs(0, in.input_count())) shapes.push_back(in.Emit(op, {x}));
  return shapes;
}

Results ImportSize(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr size = x->rank() >= 0 ? ProductOf(in, SizesOf(in, x, 0, x->rank()))
                                   : in(in.Reduce(ops::Reduce::kProd, in.ShapeOf(x), {0}));
  return CastTo(size, in.TypeAttr("out_type", DType::kI32));
}

// TensorFlow takes a scalar for a shape of one entry.
Expr ShapeInput(NodeImporter& in, int index) {
  const Expr shape = in.IndexInput(index);
  return shape->rank() == 0 ? in(in.Reshape(shape, Ints{1})) : shape;
}

Results ImportReshape(NodeImporter& in) {
  const int64_t rank = in.IndexInput(1)->dim(0).number_or(0);
  if (rank > limits::kRank && rank <= 2 * limits::kRank) {
    auto wide = std::make_shared<WideReshape>();
    wide->elements = in.Input(0);
    wide->sizes = in.IndexInput(1);
    return Imported(wide);
  }
  return in.Reshape(in.Input(0), ShapeInput(in, 1));
}

Results ImportZerosLike(NodeImporter& in) {
  const auto* given = in.imported()[0].As<TensorList>();
  if (given == nullptr) return Apply(ops::Unary::kZerosLike, in.Input(0));
  TensorList list = *given;
  if (list.rows != nullptr) list.rows = in.Unary(ops::Unary::kZerosLike, list.rows);
  return list.Share();
}

Results ImportExpandDims(NodeImporter& in) {
  return in.Emit(ops::ExpandDims{}, {in.Input(0), AsScalar(in, in.IndexInput(1))});
}

Results ImportSqueeze(NodeImporter& in) {
  const Expr x = in.Input(0);
  return in.Emit(ops::Squeeze{in.IntsAttr("squeeze_dims", Ints{})}, {x});
}

Results ImportFill(NodeImporter& in) {
  const Expr shape = ShapeInput(in, 0);
  return in.Emit(ops::Fill{}, {shape, AsScalar(in, in.Input(1))});
}

Results ImportEmpty(NodeImporter& in) {
  const DType dtype = in.TypeAttr("dtype");
  if (SizeOf(dtype) == 0 || dtype == DType::kC64 || dtype == DType::kHandle) {
    return Refuse(in, "it does not make ", NumpyName(dtype));
  }
  return in.Emit(ops::Fill{}, {ShapeInput(in, 0), in.Scalar(0, dtype)});
}

Results ImportRange(NodeImporter& in) {
  Values scalars;
  for (Value* x : in.Inputs(0, 3)) scalars.push_back(AsScalar(in, x));
  return in.Emit(ops::Range{}, scalars);
}

Results ImportLinSpace(NodeImporter& in) {
  const Expr start = in.Input(0);
  const Expr count = in.IndexInput(2);
  const Expr step = (in.Input(1) - start) / CastTo(Max(count - 1, 1), DType::kF32);
  return CastTo(Iota(in, count), DType::kF32) * step + start;
}

Results ImportBroadcastTo(NodeImporter& in) {
  return in.Emit(ops::BroadcastTo{}, {in.Input(0), ShapeInput(in, 1)});
}

Results ImportListDiff(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr is_kept =
      in(in.Reduce(ops::Reduce::kAll, NotEqual(AlongAxis(in, x, 1), in.Input(1)), {1}));
  Value* kept = in.Reshape(in.Emit(ops::Where{}, {is_kept}), Ints{-1});
  return Values{in.Gather(x, kept), in.Cast(kept, in.TypeAttr("out_idx", DType::kI32))};
}

Results ImportUnravelIndex(NodeImporter& in) {
  Expr rest = in.Input(0);
  const Expr dims = in.Input(1);
  const int64_t count = KnownDim(in, dims, 0);
  if (!WithinStepLimit(in, count)) return rest;
  Values coordinates(count);
  for (int64_t axis = count - 1; axis >= 0; --axis) {
    Value* size = in.IndexAxis(dims, 0, axis);
    coordinates[axis] = FloorMod(rest, size);
    rest = FloorDiv(rest, size);
  }
  return in.Pack(coordinates);
}

}  // namespace

Operations ShapeOperations() {
  return {
      {"Shape", 1, ImportShapes},
      {"ShapeN", AtLeast(1), ImportShapes},
      {"Rank", 1, [](NodeImporter& in) { return in.Emit(ops::RankOf{}, {in.Input(0)}); }},
      {"Size", 1, ImportSize},
      {"Reshape", 2, ImportReshape},
      {"ExpandDims", 2, ImportExpandDims},
      {"Squeeze", 1, ImportSqueeze},
      {"Fill", 2, ImportFill},
      {"Empty", 1, ImportEmpty},
      {"ZerosLike", 1, ImportZerosLike},
      {"OnesLike", 1, [](NodeImporter& in) { return FilledLike(in, in.Input(0), 1); }},
      {"Range", 3, ImportRange},
      {"LinSpace", 3, ImportLinSpace},
      {"BroadcastTo", 2, ImportBroadcastTo},
      {"BroadcastArgs", 2,
       [](NodeImporter& in) { return in.Emit(ops::BroadcastShapes{}, in.Inputs(0, 2)); }},
      {"ListDiff", 2, ImportListDiff},
      {"UnravelIndex", 2, ImportUnravelIndex},
  };
}

}  // namespace flatlite::importer
