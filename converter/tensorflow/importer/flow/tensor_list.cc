#include "converter/tensorflow/importer/flow/tensor_list.h"

#include <algorithm>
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

Value* ShapesOfUnwritten(Builder& builder, Value* count, int rank) {
  return builder.Emit(ops::Fill{}, {builder.Pack({count, builder.Int(rank)}), builder.Int(-1)});
}

// Overwriting its one element changes all of it, so it never needs padding.
bool HoldsOneElement(const TensorList& list) {
  const bool is_one = list.rows ? list.rows->dim(0) == 1 : list.length->Numbers() == Ints{1};
  return is_one && !list.grows && list.shapes == nullptr;
}

// Cuts the last axes of `padded`, which are those of the list's elements, down to `shape`.
Value* WithoutPadding(Builder& builder, const TensorList& list, Value* padded, Value* shape) {
  if (padded->rank() < 0) {
    return builder.Fail(Unsupported("elements of uneven shapes need indices of a known rank"));
  }
  const int leading = padded->rank() - list.RowShape().rank();
  Values sizes(padded->rank(), builder.Int(-1));
  Dims known = padded->shape().dims();
  for (int axis = 0; leading + axis < padded->rank(); ++axis) {
    if ((list.uneven_axes >> axis & 1) == 0) continue;
    sizes[leading + axis] = builder.IndexAxis(shape, 0, axis);
    known[leading + axis] = Dim();
  }
  if (!builder.ok()) return padded;
  Value* cut = builder.Emit(ops::Slice{},
                            {padded, builder.IntVector(Ints(sizes.size())), builder.Pack(sizes)});
  if (builder.ok()) builder.Fail(builder.function().Refine(cut, known));
  return cut;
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
  uint32_t uneven_axes = 0;
  for (int axis = 0; axis < element.rank(); ++axis) {
    Value* size = WitnessedSize(builder, element[axis], witnesses);
    if (size == nullptr) uneven_axes |= 1U << axis;
    sizes.push_back(size != nullptr ? size : builder.Int(0));
  }
  if (uneven_axes != 0 && !HoldsOneElement(list)) {
    list.uneven_axes = uneven_axes;
    list.shapes = ShapesOfUnwritten(builder, list.length, element.rank());
  }
  list.rows = ZerosOfSizes(builder, sizes, list.dtype);
  list.length = nullptr;
  return list;
}

TensorList WithElement(NodeImporter& in, TensorList list, Value* index, Value* element,
                       bool may_grow) {
  if (element->dtype() != list.dtype) {
    Reject(in, "it puts ", NumpyName(element->dtype()), " in a list of ", NumpyName(list.dtype));
  }
  if (list.dtype == DType::kString) Refuse(in, "a .tflite file cannot fill a list of strings");
  const int rank = KnownRank(in, element);
  if (in.ok() && list.rows == nullptr) list = WithZeroRows(in, list, element->shape(), {element});
  if (in.ok() && list.rows->rank() != rank + 1) {
    Refuse(in, "the elements of a list must all have one rank");
  }
  if (!in.ok()) return list;

  if (!may_grow && HoldsOneElement(list)) {
    list.rows = in.ExpandDims(element, 0);
    return list;
  }

  uint32_t uneven_axes = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (list.rows->dim(axis + 1) != element->dim(axis)) uneven_axes |= 1U << axis;
  }
  if (uneven_axes != 0) {
    list = WithUnevenAxes(in, list, uneven_axes);
    list.rows = WidenedFor(in, list.rows, element);
  }
  if (may_grow || list.grows) list = Lengthened(in, list, in.Add(index, in.Int(1)));
  const auto write = [&](Value* rows, Value* row) {
    Values start(std::max(row->rank(), 0) + 1, in.Int(0));
    start[0] = index;
    return in.Emit(ops::DynamicUpdateSlice{}, {rows, in.ExpandDims(row, 0), in.Pack(start)});
  };
  list.rows = write(list.rows, element);
  if (list.shapes != nullptr) list.shapes = write(list.shapes, in.ShapeOf(element));
  return list;
}

TensorList WithUnevenAxes(Builder& builder, TensorList list, uint32_t axes) {
  list.uneven_axes |= axes;
  if (list.uneven_axes == 0 || list.shapes != nullptr) return list;
  Value* shape = builder.SliceAxis(builder.ShapeOf(list.rows), 0, 1, Builder::kToEnd);
  list.shapes = builder.Add(
      ZerosOfSizes(builder, {list.Length(builder), builder.Int(1)}, DType::kI32), shape);
  return list;
}

TensorList Lengthened(Builder& builder, TensorList list, Value* length) {
  Values sizes{builder.Maximum(builder.Sub(length, list.Length(builder)), builder.Int(0))};
  if (sizes[0]->Numbers() == Ints{0}) return list;
  const int rank = list.rows->rank();
  for (int axis = 1; axis < rank; ++axis) sizes.push_back(builder.DimOf(list.rows, axis));
  list.rows = builder.Concat({list.rows, ZerosOfSizes(builder, sizes, list.dtype)}, 0);
  if (list.shapes != nullptr) {
    list.shapes = builder.Concat({list.shapes, ShapesOfUnwritten(builder, sizes[0], rank - 1)}, 0);
  }
  return list;
}

TensorList Picked(TensorList list, const std::function<Value*(Value*)>& pick) {
  list.rows = pick(list.rows);
  if (list.shapes != nullptr) list.shapes = pick(list.shapes);
  return list;
}

Value* Stacked(Builder& builder, const TensorList& list) {
  if (list.shapes == nullptr) return list.rows;
  // With a row of -1s, an empty list has a largest shape too.
  Value* shapes = builder.Concat(
      {list.shapes, ShapesOfUnwritten(builder, builder.Int(1), list.RowShape().rank())}, 0);
  return WithoutPadding(builder, list, list.rows, builder.Reduce(ops::Reduce::kMax, shapes, {0}));
}

TensorList SumOfLists(NodeImporter& in) {
  TensorList sum = *in.imported()[0].As<TensorList>();
  for (int i = 1; i < in.input_count() && in.ok(); ++i) {
    const auto* list = in.imported()[i].As<TensorList>();
    if (list == nullptr || list->dtype != sum.dtype) {
      Reject(in, "it adds a list and something else");
    } else if (sum.rows == nullptr) {
      sum = *list;
    } else if (list->rows != nullptr) {
      if (sum.shapes != nullptr || list->shapes != nullptr)
        Refuse(in, "the lists' elements need one known shape: pin it with --input-shape");
      sum.rows = in.Add(sum.rows, list->rows);
    }
  }
  return sum;
}

Value* ElementOf(Builder& builder, const TensorList& list, Value* index) {
  Value* row = builder.Gather(list.rows, index);
  if (list.shapes == nullptr) return row;
  return WithoutPadding(builder, list, row, builder.Gather(list.shapes, index));
}

}  // namespace flatlite::importer
