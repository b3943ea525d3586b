// TensorFlow 2's tensor lists and TensorFlow 1's tensor arrays. An array's contents travel in what
// TensorFlow calls its flow, the last input of each operation, and its handle means nothing.
#include <algorithm>
#include <optional>
#include <utility>

#include "converter/tensorflow/importer/flow/tensor_list.h"
#include "converter/tensorflow/importer/operation.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

// After a failure, a list that is harmless to go on with.
TensorList ListInput(NodeImporter& in, int index) {
  if (const auto* list = in.imported()[index].As<TensorList>()) return *list;
  in.Input(index);
  TensorList harmless;
  harmless.rows = Reject(in, "input ", index, " is not a tensor list");
  return harmless;
}

Value* ScalarIndex(NodeImporter& in, int index) { return in.Reshape(in.IndexInput(index), Ints{}); }

// What is known of a shape operand, in which -1 is an unknown size, or alone an unknown rank.
Shape ShapeOperand(NodeImporter& in, int index) {
  const Value* shape = in.IndexInput(index);
  std::optional<Dims> dims = shape->rank() == 1 ? shape->Elements() : std::nullopt;
  if (!dims || dims->size() >= limits::kRank) return Shape::Unranked();
  for (Dim& dim : *dims) {
    if (dim.number_or(-1) < 0) dim = Dim();
  }
  return *std::move(dims);
}

Shape ShapeAttribute(const NodeImporter& in, std::string_view name) {
  const SourceAttribute* attribute = in.FindAttr(name);
  const bool is_given = attribute != nullptr && attribute->shapes.size() == 1;
  return is_given ? attribute->shapes[0] : Shape::Unranked();
}

TensorList UnwrittenList(NodeImporter& in, std::string_view type_attribute, Value* length,
                         Shape element) {
  TensorList list;
  list.dtype = in.TypeAttr(type_attribute);
  list.length = length;
  list.element_shape = std::move(element);
  return list;
}

TensorList ListOfRows(NodeImporter& in, Value* rows) {
  if (rows->rank() == 0) Reject(in, "a scalar cannot be split into a list");
  TensorList list;
  list.dtype = rows->dtype();
  list.rows = rows;
  return list;
}

// The list with rows, for an operation that reads it and says `expected` of its elements.
TensorList Readable(NodeImporter& in, TensorList list, const Shape& expected) {
  if (list.rows != nullptr) return list;
  const Shape element =
      MayEqual(list.element_shape, expected) ? Merge(list.element_shape, expected) : expected;
  if (element.is_static()) return WithZeroRows(in, std::move(list), element, {});
  list.rows =
      Refuse(in, "it reads a list before anything gives its elements' shape; set element_shape");
  return list;
}

// Whether the indices are 0, 1, 2 and so on.
bool CountsFromZero(const Value* indices) {
  if (const auto range = Producer<ops::Range>(indices)) {
    return range.input(0)->Numbers() == Ints{0} && range.input(2)->Numbers() == Ints{1};
  }
  const Tensor* known = indices->constant();
  if (known == nullptr || known->rank() != 1) return false;
  for (int64_t i = 0; i < known->size(); ++i) {
    if (known->IntAt(i) != i) return false;
  }
  return true;
}

// What is known of the number of indices that count from zero.
Dim CountOf(const Value* indices) {
  const auto range = Producer<ops::Range>(indices);
  const std::optional<Dims> limit = range ? range.input(1)->Elements() : std::nullopt;
  return limit ? Merge(limit->front(), indices->dim(0)) : indices->dim(0);
}

Value* GatherElements(NodeImporter& in, const TensorList& whole, Value* indices,
                      const Shape& expected) {
  const TensorList list = Readable(in, whole, expected);
  if (CountsFromZero(indices) && CountOf(indices) == list.rows->dim(0)) return Stacked(in, list);
  return Stacked(in, Picked(list, [&](Value* rows) { return in.Gather(rows, indices); }));
}

Value* CountUpTo(NodeImporter& in, Value* end) {
  return in.Emit(ops::Range{}, {in.Int(0), end, in.Int(1)});
}

// Each row is gathered from the last element that names it, or else from the list as it was.
TensorList ScatterByGathering(NodeImporter& in, TensorList list, Value* indices,
                              const TensorList& added) {
  if (list.rows == nullptr) list = WithZeroRows(in, list, added.RowShape(), {added.rows});
  if (list.shapes != nullptr || list.RowShape() != added.RowShape()) {
    Refuse(in, "its elements must have the shape of the list's; pin it with --input-shape");
    return list;
  }
  list = Lengthened(in, list, in(in.Reduce(ops::Reduce::kMax, indices, {0})) + 1);
  const Expr rows = in(CountUpTo(in, list.Length(in)));
  const Expr column = in(in.ExpandDims(rows, 1));
  const Expr candidates = in(CountUpTo(in, added.Length(in))) + list.Length(in);
  Value* sources =
      in.Reduce(ops::Reduce::kMax, in.Select(Equal(column, indices), candidates, column), {1});
  list.rows = in.Gather(in.Concat({list.rows, added.rows}, 0), in.Maximum(sources, rows));
  return list;
}

TensorList ScatterElements(NodeImporter& in, TensorList list, Value* indices, Value* elements) {
  const int rank = KnownRank(in, elements);
  if (in.ok() && (rank < 1 || elements->dtype() != list.dtype)) {
    Reject(in, "its elements do not fit the list");
  }
  if (!in.ok()) return list;
  if (list.rows == nullptr && CountsFromZero(indices)) {
    const std::optional<Dims> length = list.length->Elements();
    const bool is_filled = length && (length->front() == elements->dim(0) || length->front() == 0);
    Value* least = std::exchange(list.length, nullptr);
    list.rows = elements;
    return is_filled ? list : Lengthened(in, list, least);
  }
  constexpr int64_t kMostSingleWrites = 64;
  const Tensor* known = indices->constant();
  if (known == nullptr || known->size() > kMostSingleWrites) {
    return ScatterByGathering(in, list, indices, ListOfRows(in, elements));
  }
  for (int64_t i = 0; i < known->size() && in.ok(); ++i) {
    list = WithElement(in, list, in.Int(known->IntAt(i)), in.IndexAxis(elements, 0, i), true);
  }
  return list;
}

Results ScatterIntoNewList(NodeImporter& in) {
  Value* length = in.input_count() > 3 ? in.Maximum(ScalarIndex(in, 3), in.Int(0)) : in.Int(0);
  const TensorList list = UnwrittenList(in, "element_dtype", length, ShapeOperand(in, 2));
  return ScatterElements(in, list, in.IndexInput(1), in.Input(0)).Share();
}

// Keeps the rows of each element that are not padding.
Results ConcatUnevenElements(NodeImporter& in, const TensorList& list, Value* rows) {
  Value* longest = in.DimOf(rows, 1);
  const Expr written = in(in.IndexAxis(list.shapes, 1, 0));
  Value* lengths = in.Select(written < 0, longest, written);
  Value* is_kept = in(CountUpTo(in, longest)) < in.ExpandDims(lengths, 1);
  return Values{in.Emit(ops::GatherNd{}, {rows, in.Emit(ops::Where{}, {is_kept})}),
                in.Cast(lengths, DType::kI64)};
}

// Gives the joined elements, and the length of each.
Results ConcatElements(NodeImporter& in, const TensorList& list) {
  Value* rows = Stacked(in, Readable(in, list, Shape::Unranked()));
  const int rank = KnownRank(in, rows);
  if (in.ok() && rank < 2) Reject(in, "scalars cannot be concatenated");
  if (!in.ok()) return {};
  if ((list.uneven_axes & 1) != 0) return ConcatUnevenElements(in, list, rows);
  Values sizes{in.Mul(in.DimOf(rows, 0), in.DimOf(rows, 1))};
  for (int axis = 2; axis < rank; ++axis) sizes.push_back(in.DimOf(rows, axis));
  return Values{in.Reshape(rows, in.Pack(sizes)),
                in.Emit(ops::Fill{},
                        {in.Pack({in.DimOf(rows, 0)}), in.Cast(in.DimOf(rows, 1), DType::kI64)})};
}

// The rows for `whole` cut into pieces of the lengths at that input.
Value* SplitIntoRows(NodeImporter& in, Value* whole, int lengths_index) {
  const Ints lengths = in.KnownInts(lengths_index, "lengths");
  const int rank = KnownRank(in, whole);
  if (lengths.empty() || std::count(lengths.begin(), lengths.end(), lengths[0]) != lengths.size()) {
    return Refuse(in, "its pieces must all be of one length");
  }
  Values sizes{in.Int(std::ssize(lengths)), in.Int(lengths[0])};
  for (int axis = 1; axis < rank; ++axis) sizes.push_back(in.DimOf(whole, axis));
  return in.Reshape(whole, in.Pack(sizes));
}

Results PushElement(NodeImporter& in) {
  TensorList list = ListInput(in, 0);
  Value* element = in.Input(1);
  if (!in.ok()) return {};
  if (list.rows == nullptr || list.shapes != nullptr || list.RowShape() != element->shape()) {
    return WithElement(in, list, list.Length(in), element, true).Share();
  }
  list.rows = in.Concat({list.rows, in.ExpandDims(element, 0)}, 0);
  return list.Share();
}

Results PopElement(NodeImporter& in) {
  const TensorList list = Readable(in, ListInput(in, 0), ShapeOperand(in, 1));
  return {Picked(list, [&](Value* rows) { return in.SliceAxis(rows, 0, 0, -1); }).Share(),
          ElementOf(in, list, in.Sub(list.Length(in), in.Int(1)))};
}

Results ResizeList(NodeImporter& in) {
  TensorList list = ListInput(in, 0);
  Value* length = ScalarIndex(in, 1);
  if (list.rows == nullptr) {
    list.length = length;
    return list.Share();
  }
  Value* kept = CountUpTo(in, length);
  KnownRank(in, list.rows);
  return Picked(Lengthened(in, list, length), [&](Value* rows) { return in.Gather(rows, kept); })
      .Share();
}

Results ListElementShape(NodeImporter& in) {
  Value* rows = Stacked(in, Readable(in, ListInput(in, 0), Shape::Unranked()));
  return in.Cast(in.SliceAxis(in.ShapeOf(rows), 0, 1, Builder::kToEnd), in.TypeAttr("shape_type"));
}

Results MakeTensorArray(NodeImporter& in) {
  TensorList list =
      UnwrittenList(in, "dtype", ScalarIndex(in, 0), ShapeAttribute(in, "element_shape"));
  list.grows = in.BoolAttr("dynamic_size", false);
  return {in.Int(0), list.Share()};
}

Results SplitIntoTensorArray(NodeImporter& in) {
  Value* rows = SplitIntoRows(in, in.Input(1), 2);
  Value* indices = CountUpTo(in, in.DimOf(rows, 0));
  return ScatterElements(in, ListInput(in, 3), indices, rows).Share();
}

}  // namespace

Operations ListOperations() {
  constexpr std::string_view kOneLength = "constant, equal lengths";
  const Handler concat_list = [](NodeImporter& in) { return ConcatElements(in, ListInput(in, 0)); };
  return {
      {"EmptyTensorList", 2,
       [](NodeImporter& in) {
         return UnwrittenList(in, "element_dtype", in.Int(0), ShapeOperand(in, 0)).Share();
       }},
      {"TensorListReserve", 2,
       [](NodeImporter& in) {
         Value* length = ScalarIndex(in, 1);
         return UnwrittenList(in, "element_dtype", length, ShapeOperand(in, 0)).Share();
       }},
      {"TensorListFromTensor", 2,
       [](NodeImporter& in) { return ListOfRows(in, in.Input(0)).Share(); }},
      {"TensorListSplit", 3,
       [](NodeImporter& in) { return ListOfRows(in, SplitIntoRows(in, in.Input(0), 2)).Share(); },
       kOneLength},
      {"TensorListScatter", 3, ScatterIntoNewList},
      {"TensorListScatterV2", 4, ScatterIntoNewList},
      {"TensorListScatterIntoExistingList", 3,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 0);
         Value* elements = in.Input(1);
         return ScatterElements(in, list, in.IndexInput(2), elements).Share();
       }},
      {"TensorListSetItem", 3,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 0);
         Value* index = ScalarIndex(in, 1);
         const bool may_grow = in.BoolAttr("resize_if_index_out_of_bounds", false);
         return WithElement(in, list, index, in.Input(2), may_grow).Share();
       }},
      {"TensorListGetItem", 3,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 0);
         const TensorList readable = Readable(in, list, ShapeOperand(in, 2));
         return ElementOf(in, readable, ScalarIndex(in, 1));
       }},
      {"TensorListGather", 3,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 0);
         Value* indices = in.IndexInput(1);
         return GatherElements(in, list, indices, ShapeOperand(in, 2));
       }},
      {"TensorListStack", 2,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 0);
         return Stacked(in, Readable(in, list, ShapeOperand(in, 1)));
       }},
      {"TensorListConcat", 1, concat_list},
      {"TensorListConcatV2", 3, concat_list},
      {"TensorListPushBack", 2, PushElement},
      {"TensorListPopBack", 2, PopElement},
      {"TensorListResize", 2, ResizeList},
      {"TensorListLength", 1, [](NodeImporter& in) { return ListInput(in, 0).Length(in); }},
      {"TensorListElementShape", 1, ListElementShape},

      {"TensorArrayV3", 1, MakeTensorArray},
      {"TensorArrayWriteV3", 4,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 3);
         Value* index = ScalarIndex(in, 1);
         return WithElement(in, list, index, in.Input(2), false).Share();
       }},
      {"TensorArrayReadV3", 3,
       [](NodeImporter& in) {
         const TensorList list = Readable(in, ListInput(in, 2), Shape::Unranked());
         return ElementOf(in, list, ScalarIndex(in, 1));
       }},
      {"TensorArrayScatterV3", 4,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 3);
         Value* indices = in.IndexInput(1);
         return ScatterElements(in, list, indices, in.Input(2)).Share();
       }},
      {"TensorArrayGatherV3", 3,
       [](NodeImporter& in) {
         const TensorList list = ListInput(in, 2);
         return GatherElements(in, list, in.IndexInput(1), ShapeAttribute(in, "element_shape"));
       }},
      {"TensorArraySplitV3", 4, SplitIntoTensorArray, kOneLength},
      {"TensorArrayConcatV3", 2,
       [](NodeImporter& in) { return ConcatElements(in, ListInput(in, 1)); }},
      {"TensorArraySizeV3", 2, [](NodeImporter& in) { return ListInput(in, 1).Length(in); }},
  };
}

}  // namespace flatlite::importer
