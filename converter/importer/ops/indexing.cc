// Operations that pick elements by index.
#include "converter/importer/ops/indexing.h"

#include <algorithm>

#include "converter/importer/operation.h"
#include "converter/importer/ops/composing.h"
#include "graph/ops/indexing.h"

namespace flatlite::importer {
namespace {

Results ImportSlice(Site& in) {
  return in.Emit(ops::Slice{}, {in.Input(0), in.IndexInput(1), in.IndexInput(2)});
}

// Indices that are as many as the data keep their type, which saves a cast.
Expr IndicesInput(Site& in, int index) {
  const Expr indices = in.Input(index);
  return IsIndex(indices->dtype()) ? indices : in.IndexInput(index);
}

Results ImportGather(Site& in) {
  const Expr x = in.Input(0);
  const Expr indices = IndicesInput(in, 1);
  ops::Gather op{in.input_count() == 3 ? in.KnownInt(2, "axis") : 0, in.IntAttr("batch_dims", 0)};
  if (x->rank() >= 0) op.axis = in.Axis(op.axis, x->rank());
  if (op.batch_dims < 0) op.batch_dims = in.Axis(op.batch_dims, in.KnownRank(indices));
  // TensorFlow reads an axis of 0 as the first one after the batch.
  if (op.axis == 0) op.axis = op.batch_dims;
  return in.Emit(op, {x, indices});
}

Results ImportGatherNd(Site& in) {
  if (in.StringAttr("bad_indices_policy", "") == "IGNORE") {
    return in.Refuse("indices out of range cannot be ignored: clip them");
  }
  return in.Emit(ops::GatherNd{}, {in.Input(0), IndicesInput(in, 1)});
}

Results ImportOneHot(Site& in) {
  return in.Emit(ops::OneHot{in.IntAttr("axis", -1)},
                 {IndicesInput(in, 0), AsScalar(in, in.IndexInput(1)), in.Input(2), in.Input(3)});
}

Results ImportDynamicPartition(Site& in) {
  const Expr x = in.Input(0);
  const Expr partitions = in.IndexInput(1);
  const int count = in.IntAttr("num_partitions");
  if (count < 1) return in.Reject("the attribute 'num_partitions' must be positive");
  if (!WithinStepLimit(in, count)) return x;
  Values parts;
  for (int i = 0; i < count; ++i) {
    parts.push_back(in.Emit(ops::GatherNd{}, {x, in.Emit(ops::Where{}, {Equal(partitions, i)})}));
  }
  return parts;
}

// A computed int64 bound may be huge, to mean "to the end", and must not wrap around.
Expr BoundsInput(Site& in, int index) {
  const Expr bounds = in.Input(index);
  const std::optional<Dims> known = bounds->Elements();
  const auto fits = [](const Dim& bound) {
    return !bound.is_unknown() && bound.number() >= -INT32_MAX && bound.number() <= INT32_MAX;
  };
  if (bounds->dtype() != DType::kI64 || bounds->constant() != nullptr ||
      (known && std::all_of(known->begin(), known->end(), fits))) {
    return in.IndexInput(index);
  }
  return CastTo(Max(Min(bounds, INT32_MAX), -INT32_MAX), DType::kI32);
}

}  // namespace

Expr SliceAsGiven(Site& in, Value* x) {
  const ops::StridedSlice op{in.IntAttr("begin_mask", 0), in.IntAttr("end_mask", 0),
                             in.IntAttr("ellipsis_mask", 0), in.IntAttr("new_axis_mask", 0),
                             in.IntAttr("shrink_axis_mask", 0)};
  return in(in.Emit(op, {x, BoundsInput(in, 1), BoundsInput(in, 2), in.IndexInput(3)}));
}

Operations IndexingOperations() {
  return {
      {"Slice", 3, ImportSlice},
      {"StridedSlice", 4, [](Site& in) { return SliceAsGiven(in, in.Input(0)); }},
      {"Gather", 2, ImportGather},
      {"GatherV2", 3, ImportGather, "A constant axis."},
      {"GatherNd", 2, ImportGatherNd},
      {"OneHot", 4, ImportOneHot},
      {"Where", 1, [](Site& in) { return in.Emit(ops::Where{}, {in.Input(0)}); }},
      {"DynamicPartition", 2, ImportDynamicPartition},
  };
}

}  // namespace flatlite::importer
