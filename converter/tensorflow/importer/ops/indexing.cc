// Operations that pick elements by index.
#include "converter/tensorflow/importer/ops/indexing.h"

#include <algorithm>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/rewriter.h"

namespace flatlite::importer {
namespace {

Results ImportSlice(NodeImporter& in) {
  return in.Emit(ops::Slice{}, {in.Input(0), in.IndexInput(1), in.IndexInput(2)});
}

// Indices may be as large as the data, so they keep their type, which saves a cast.
Expr IndicesInput(NodeImporter& in, int index) {
  const Expr indices = in.Input(index);
  return IsIndex(indices->dtype()) ? indices : in.IndexInput(index);
}

Results ImportGather(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr indices = IndicesInput(in, 1);
  ops::Gather op{in.input_count() == 3 ? in.KnownInt(2, "axis") : 0, in.IntAttr("batch_dims", 0)};
  if (x->rank() >= 0) op.axis = CheckedAxis(in, op.axis, x->rank());
  if (op.batch_dims < 0) op.batch_dims = CheckedAxis(in, op.batch_dims, KnownRank(in, indices));
  // TensorFlow reads an axis of 0 as the first one after the batch.
  if (op.axis == 0) op.axis = op.batch_dims;
  return in.Emit(op, {x, indices});
}

Results ImportGatherNd(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (!IgnoresBadIndices(in)) return in.Emit(ops::GatherNd{}, {x, IndicesInput(in, 1)});
  const Expr indices = in.SaturatedIndexInput(1);
  const Expr is_good = AreWithin(in, indices, in.ShapeOf(x));
  Value* picked = in.Emit(ops::GatherNd{}, {x, ZeroUnless(in, is_good, indices)});
  return ZeroUnless(in, is_good, picked);
}

Results ImportOneHot(NodeImporter& in) {
  const Expr indices =
      Producer<ops::ArgReduce>(in.Input(0)) ? in.Input(0) : in.SaturatedIndexInput(0);
  return in.Emit(ops::OneHot{in.IntAttr("axis", -1)},
                 {indices, AsScalar(in, in.IndexInput(1)), in.Input(2), in.Input(3)});
}

Results ImportDynamicPartition(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr partitions = in.IndexInput(1);
  const int count = in.IntAttr("num_partitions");
  if (count < 1) return Reject(in, "the attribute 'num_partitions' must be positive");
  if (!WithinStepLimit(in, count)) return x;
  Values parts;
  for (int i = 0; i < count; ++i) {
    parts.push_back(in.Emit(ops::GatherNd{}, {x, in.Emit(ops::Where{}, {Equal(partitions, i)})}));
  }
  return parts;
}

}  // namespace

bool IgnoresBadIndices(NodeImporter& in) {
  return in.StringAttr("bad_indices_policy", "") == "IGNORE";
}

Expr AreWithin(NodeImporter& in, Expr indices, Value* shape) {
  Value* sizes = in.SliceAxis(shape, 0, 0, KnownDim(in, indices, -1));
  return in(in.Reduce(ops::Reduce::kAll, And(indices >= 0, indices < sizes), {-1}));
}

Expr ZeroUnless(NodeImporter& in, Expr mask, Value* x) {
  if (x->dtype() == DType::kString) return Refuse(in, "it cannot leave out strings");
  for (int axis = KnownRank(in, mask); axis < KnownRank(in, x); ++axis) {
    mask = in(in.ExpandDims(mask, axis));
  }
  return Where(mask, x, 0);
}

Expr SliceAsGiven(NodeImporter& in, Value* x) {
  const ops::StridedSlice op{in.IntAttr("begin_mask", 0), in.IntAttr("end_mask", 0),
                             in.IntAttr("ellipsis_mask", 0), in.IntAttr("new_axis_mask", 0),
                             in.IntAttr("shrink_axis_mask", 0)};
  // A bound may be huge, to mean "to the end".
  return in(
      in.Emit(op, {x, in.SaturatedIndexInput(1), in.SaturatedIndexInput(2), in.IndexInput(3)}));
}

Operations IndexingOperations() {
  return {
      {"Slice", 3, ImportSlice},
      {"StridedSlice", 4, [](NodeImporter& in) { return SliceAsGiven(in, in.Input(0)); }},
      {"Gather", 2, ImportGather},
      {"GatherV2", 3, ImportGather, "A constant axis."},
      {"GatherNd", 2, ImportGatherNd},
      {"OneHot", 4, ImportOneHot},
      {"Where", 1, [](NodeImporter& in) { return in.Emit(ops::Where{}, {in.Input(0)}); }},
      {"DynamicPartition", 2, ImportDynamicPartition},
  };
}

}  // namespace flatlite::importer
