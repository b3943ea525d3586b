#include "converter/importer/flow/tensor_list.h"

#include <utility>

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"

namespace flatlite::importer {
namespace {

Value* ZerosOfSizes(Builder& builder, const Values& sizes, DType dtype) {
  return builder.Emit(ops::Fill{}, {builder.Pack(sizes), builder.Scalar(0, dtype)});
}

// Null if no witness has the dimension.
Value* WitnessedSize(Builder& builder, const Dim& dim, const Values& witnesses) {
  if (dim.is_number()) return builder.Int(dim.number());
  for (Value* witness : witnesses) {
    for (int axis = 0; axis < witness->rank(); ++axis) {
      if (witness->dim(axis) == dim) return builder.DimOf(witness, axis);
    }
  }
  return nullptr;
}

// Pads the rows with zeros, along the axes where the element may be larger.
Value* WidenedFor(Builder& builder, Value* rows, Value* element) {
  Values paddings(2 * rows->rank(), builder.Int(0));
  for (int axis = 0; axis < element->rank(); ++axis) {
    if (rows->dim(axis + 1) == element->dim(axis)) continue;
    Value* lacking = builder.Sub(builder.DimOf(element, axis), builder.DimOf(rows, axis + 1));
    paddings[2 * (axis + 1) + 1] = builder.Maximum(lacking, builder.Int(0));
  }
  Value* widened = builder.Emit(
      ops::Pad{}, {rows, builder.Reshape(builder.Pack(paddings), Ints{rows->rank(), 2})});
  if (!builder.ok()) return widened;
  Dims known(rows->rank());
  for (int axis = 0; axis < rows->rank(); ++axis) {
    if (axis == 0 || rows->dim(axis) == element->dim(axis - 1)) known[axis] = rows->dim(axis);
  }
  const absl::Status refined = builder.function().Refine(widened, known);
  return refined.ok() ? widened : builder.Fail(refined);
}

}  // namespace

Value* TensorList::Length(Builder& builder) const {
  return rows != nullptr ? builder.DimOf(rows, 0) : length;
}

Shape TensorList::RowShape() const {
  if (rows->rank() < 1) return Shape::Unranked();
  return Dims(rows->shape().dims().begin() + 1, rows->shape().dims().end());
}

TensorList WithZeroRows(Builder& builder, TensorList list, const Shape& element,
                        const Values& witnesses) {
  if (list.dtype == DType::kString) {
    list.rows = builder.Fail(Unsupported("a .tflite file cannot fill a list of strings"));
    return list;
  }
  Values sizes{list.length};
  for (const Dim& dim : element.dims()) {
    Value* size = WitnessedSize(builder, dim, witnesses);
    list.is_padded |= size == nullptr;
    sizes.push_back(size != nullptr ? size : builder.Int(0));
  }
  list.rows = ZerosOfSizes(builder, sizes, list.dtype);
  list.length = nullptr;
  return list;
}

TensorList WithElement(Site& site, TensorList list, Value* index, Value* element, bool may_grow) {
  if (element->dtype() != list.dtype) {
    site.Reject("it puts ", NumpyName(element->dtype()), " in a list of ", NumpyName(list.dtype));
  }
  if (list.dtype == DType::kString) site.Refuse("a .tflite file cannot fill a list of strings");
  const int rank = site.KnownRank(element);
  if (site.ok() && list.rows == nullptr)
    list = WithZeroRows(site, list, element->shape(), {element});
  if (site.ok() && list.rows->rank() != rank + 1) {
    site.Refuse("the elements of a list must all have one rank");
  }
  if (!site.ok()) return list;

  if (list.RowShape() != element->shape()) {
    list.rows = WidenedFor(site, list.rows, element);
    list.is_padded = true;
  }
  if (may_grow || list.grows) list.rows = Lengthened(site, list.rows, site.Add(index, site.Int(1)));
  Values start(rank + 1, site.Int(0));
  start[0] = index;
  list.rows = site.Emit(ops::DynamicUpdateSlice{},
                        {list.rows, site.ExpandDims(element, 0), site.Pack(start)});
  return list;
}

Value* Lengthened(Builder& builder, Value* rows, Value* length) {
  Values sizes{builder.Maximum(builder.Sub(length, builder.DimOf(rows, 0)), builder.Int(0))};
  if (sizes[0]->Numbers() == Ints{0}) return rows;
  for (int axis = 1; axis < rows->rank(); ++axis) sizes.push_back(builder.DimOf(rows, axis));
  return builder.Concat({rows, ZerosOfSizes(builder, sizes, rows->dtype())}, 0);
}

}  // namespace flatlite::importer
