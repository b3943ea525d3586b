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
TensorList ListInput(Site& site, int index) {
  if (const auto* list = site.imported()[index].As<TensorList>()) return *list;
  site.Input(index);
  TensorList harmless;
  harmless.rows = site.Reject("input ", index, " is not a tensor list");
  return harmless;
}

Value* ScalarIndex(Site& site, int index) { return site.Reshape(site.IndexInput(index), Ints{}); }

// What is known of a shape operand, in which -1 is an unknown size, or alone an unknown rank.
Shape ShapeOperand(Site& site, int index) {
  const Value* shape = site.IndexInput(index);
  std::optional<Dims> dims = shape->rank() == 1 ? shape->Elements() : std::nullopt;
  if (!dims || dims->size() >= limits::kRank) return Shape::Unranked();
  for (Dim& dim : *dims) {
    if (dim.number_or(-1) < 0) dim = Dim();
  }
  return *std::move(dims);
}

Shape ShapeAttribute(const Site& site, std::string_view name) {
  const SourceAttribute* attribute = site.FindAttr(name);
  const bool is_given = attribute != nullptr && attribute->shapes.size() == 1;
  return is_given ? attribute->shapes[0] : Shape::Unranked();
}

TensorList UnwrittenList(Site& site, std::string_view type_attribute, Value* length,
                         Shape element) {
  TensorList list;
  list.dtype = site.TypeAttr(type_attribute);
  list.length = length;
  list.element_shape = std::move(element);
  return list;
}

TensorList ListOfRows(Site& site, Value* rows) {
  if (rows->rank() == 0) site.Reject("a scalar cannot be split into a list");
  TensorList list;
  list.dtype = rows->dtype();
  list.rows = rows;
  return list;
}

// The list with rows, for an operation that reads it and says `expected` of its elements.
TensorList Readable(Site& site, TensorList list, const Shape& expected) {
  if (list.rows != nullptr) return list;
  const Shape element =
      MayEqual(list.element_shape, expected) ? Merge(list.element_shape, expected) : expected;
  if (element.is_static()) return WithZeroRows(site, std::move(list), element, {});
  list.rows =
      site.Refuse("it reads a list before anything gives its elements' shape; set element_shape");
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

Value* GatherElements(Site& site, const TensorList& whole, Value* indices, const Shape& expected) {
  const TensorList list = Readable(site, whole, expected);
  if (CountsFromZero(indices) && CountOf(indices) == list.rows->dim(0)) return Stacked(site, list);
  return Stacked(site, Picked(list, [&](Value* rows) { return site.Gather(rows, indices); }));
}

Value* CountUpTo(Site& site, Value* end) {
  return site.Emit(ops::Range{}, {site.Int(0), end, site.Int(1)});
}

// Each row is gathered from the last element that names it, or else from the list as it was.
TensorList ScatterByGathering(Site& site, TensorList list, Value* indices,
                              const TensorList& added) {
  if (list.rows == nullptr) list = WithZeroRows(site, list, added.RowShape(), {added.rows});
  if (list.shapes != nullptr || list.RowShape() != added.RowShape()) {
    site.Refuse("its elements must have the shape of the list's; pin it with --input-shape");
    return list;
  }
  list = Lengthened(site, list, site(site.Reduce(ops::Reduce::kMax, indices, {0})) + 1);
  const Expr rows = site(CountUpTo(site, list.Length(site)));
  const Expr column = site(site.ExpandDims(rows, 1));
  const Expr candidates = site(CountUpTo(site, added.Length(site))) + list.Length(site);
  Value* sources =
      site.Reduce(ops::Reduce::kMax, site.Select(Equal(column, indices), candidates, column), {1});
  list.rows = site.Gather(site.Concat({list.rows, added.rows}, 0), site.Maximum(sources, rows));
  return list;
}

TensorList ScatterElements(Site& site, TensorList list, Value* indices, Value* elements) {
  const int rank = site.KnownRank(elements);
  if (site.ok() && (rank < 1 || elements->dtype() != list.dtype)) {
    site.Reject("its elements do not fit the list");
  }
  if (!site.ok()) return list;
  if (list.rows == nullptr && CountsFromZero(indices)) {
    const std::optional<Dims> length = list.length->Elements();
    const bool is_filled = length && (length->front() == elements->dim(0) || length->front() == 0);
    Value* least = std::exchange(list.length, nullptr);
    list.rows = elements;
    return is_filled ? list : Lengthened(site, list, least);
  }
  constexpr int64_t kMostSingleWrites = 64;
  const Tensor* known = indices->constant();
  if (known == nullptr || known->size() > kMostSingleWrites) {
    return ScatterByGathering(site, list, indices, ListOfRows(site, elements));
  }
  for (int64_t i = 0; i < known->size() && site.ok(); ++i) {
    list = WithElement(site, list, site.Int(known->IntAt(i)), site.IndexAxis(elements, 0, i), true);
  }
  return list;
}

Results ScatterIntoNewList(Site& site) {
  Value* length =
      site.input_count() > 3 ? site.Maximum(ScalarIndex(site, 3), site.Int(0)) : site.Int(0);
  const TensorList list = UnwrittenList(site, "element_dtype", length, ShapeOperand(site, 2));
  return ScatterElements(site, list, site.IndexInput(1), site.Input(0)).Share();
}

// Keeps the rows of each element that are not padding.
Results ConcatUnevenElements(Site& site, const TensorList& list, Value* rows) {
  Value* longest = site.DimOf(rows, 1);
  const Expr written = site(site.IndexAxis(list.shapes, 1, 0));
  Value* lengths = site.Select(written < 0, longest, written);
  Value* is_kept = site(CountUpTo(site, longest)) < site.ExpandDims(lengths, 1);
  return Values{site.Emit(ops::GatherNd{}, {rows, site.Emit(ops::Where{}, {is_kept})}),
                site.Cast(lengths, DType::kI64)};
}

// Gives the joined elements, and the length of each.
Results ConcatElements(Site& site, const TensorList& list) {
  Value* rows = Stacked(site, Readable(site, list, Shape::Unranked()));
  const int rank = site.KnownRank(rows);
  if (site.ok() && rank < 2) site.Reject("scalars cannot be concatenated");
  if (!site.ok()) return {};
  if ((list.uneven_axes & 1) != 0) return ConcatUnevenElements(site, list, rows);
  Values sizes{site.Mul(site.DimOf(rows, 0), site.DimOf(rows, 1))};
  for (int axis = 2; axis < rank; ++axis) sizes.push_back(site.DimOf(rows, axis));
  return Values{site.Reshape(rows, site.Pack(sizes)),
                site.Emit(ops::Fill{}, {site.Pack({site.DimOf(rows, 0)}),
                                        site.Cast(site.DimOf(rows, 1), DType::kI64)})};
}

// The rows for `whole` cut into pieces of the lengths at that input.
Value* SplitIntoRows(Site& site, Value* whole, int lengths_index) {
  const Ints lengths = site.KnownInts(lengths_index, "lengths");
  const int rank = site.KnownRank(whole);
  if (lengths.empty() || std::count(lengths.begin(), lengths.end(), lengths[0]) != lengths.size()) {
    return site.Refuse("its pieces must all be of one length");
  }
  Values sizes{site.Int(std::ssize(lengths)), site.Int(lengths[0])};
  for (int axis = 1; axis < rank; ++axis) sizes.push_back(site.DimOf(whole, axis));
  return site.Reshape(whole, site.Pack(sizes));
}

Results PushElement(Site& site) {
  TensorList list = ListInput(site, 0);
  Value* element = site.Input(1);
  if (!site.ok()) return {};
  if (list.rows == nullptr || list.shapes != nullptr || list.RowShape() != element->shape()) {
    return WithElement(site, list, list.Length(site), element, true).Share();
  }
  list.rows = site.Concat({list.rows, site.ExpandDims(element, 0)}, 0);
  return list.Share();
}

Results PopElement(Site& site) {
  const TensorList list = Readable(site, ListInput(site, 0), ShapeOperand(site, 1));
  return {Picked(list, [&](Value* rows) { return site.SliceAxis(rows, 0, 0, -1); }).Share(),
          ElementOf(site, list, site.Sub(list.Length(site), site.Int(1)))};
}

Results ResizeList(Site& site) {
  TensorList list = ListInput(site, 0);
  Value* length = ScalarIndex(site, 1);
  if (list.rows == nullptr) {
    list.length = length;
    return list.Share();
  }
  Value* kept = CountUpTo(site, length);
  site.KnownRank(list.rows);
  return Picked(Lengthened(site, list, length),
                [&](Value* rows) { return site.Gather(rows, kept); })
      .Share();
}

Results ListElementShape(Site& site) {
  Value* rows = Stacked(site, Readable(site, ListInput(site, 0), Shape::Unranked()));
  return site.Cast(site.SliceAxis(site.ShapeOf(rows), 0, 1, Builder::kToEnd),
                   site.TypeAttr("shape_type"));
}

Results MakeTensorArray(Site& site) {
  TensorList list =
      UnwrittenList(site, "dtype", ScalarIndex(site, 0), ShapeAttribute(site, "element_shape"));
  list.grows = site.BoolAttr("dynamic_size", false);
  return {site.Int(0), list.Share()};
}

Results SplitIntoTensorArray(Site& site) {
  Value* rows = SplitIntoRows(site, site.Input(1), 2);
  Value* indices = CountUpTo(site, site.DimOf(rows, 0));
  return ScatterElements(site, ListInput(site, 3), indices, rows).Share();
}

}  // namespace

Operations ListOperations() {
  constexpr std::string_view kOneLength = "constant, equal lengths";
  const Handler concat_list = [](Site& site) { return ConcatElements(site, ListInput(site, 0)); };
  return {
      {"EmptyTensorList", 2,
       [](Site& site) {
         return UnwrittenList(site, "element_dtype", site.Int(0), ShapeOperand(site, 0)).Share();
       }},
      {"TensorListReserve", 2,
       [](Site& site) {
         Value* length = ScalarIndex(site, 1);
         return UnwrittenList(site, "element_dtype", length, ShapeOperand(site, 0)).Share();
       }},
      {"TensorListFromTensor", 2,
       [](Site& site) { return ListOfRows(site, site.Input(0)).Share(); }},
      {"TensorListSplit", 3,
       [](Site& site) { return ListOfRows(site, SplitIntoRows(site, site.Input(0), 2)).Share(); },
       kOneLength},
      {"TensorListScatter", 3, ScatterIntoNewList},
      {"TensorListScatterV2", 4, ScatterIntoNewList},
      {"TensorListScatterIntoExistingList", 3,
       [](Site& site) {
         const TensorList list = ListInput(site, 0);
         Value* elements = site.Input(1);
         return ScatterElements(site, list, site.IndexInput(2), elements).Share();
       }},
      {"TensorListSetItem", 3,
       [](Site& site) {
         const TensorList list = ListInput(site, 0);
         Value* index = ScalarIndex(site, 1);
         const bool may_grow = site.BoolAttr("resize_if_index_out_of_bounds", false);
         return WithElement(site, list, index, site.Input(2), may_grow).Share();
       }},
      {"TensorListGetItem", 3,
       [](Site& site) {
         const TensorList list = ListInput(site, 0);
         const TensorList readable = Readable(site, list, ShapeOperand(site, 2));
         return ElementOf(site, readable, ScalarIndex(site, 1));
       }},
      {"TensorListGather", 3,
       [](Site& site) {
         const TensorList list = ListInput(site, 0);
         Value* indices = site.IndexInput(1);
         return GatherElements(site, list, indices, ShapeOperand(site, 2));
       }},
      {"TensorListStack", 2,
       [](Site& site) {
         const TensorList list = ListInput(site, 0);
         return Stacked(site, Readable(site, list, ShapeOperand(site, 1)));
       }},
      {"TensorListConcat", 1, concat_list},
      {"TensorListConcatV2", 3, concat_list},
      {"TensorListPushBack", 2, PushElement},
      {"TensorListPopBack", 2, PopElement},
      {"TensorListResize", 2, ResizeList},
      {"TensorListLength", 1, [](Site& site) { return ListInput(site, 0).Length(site); }},
      {"TensorListElementShape", 1, ListElementShape},

      {"TensorArrayV3", 1, MakeTensorArray},
      {"TensorArrayWriteV3", 4,
       [](Site& site) {
         const TensorList list = ListInput(site, 3);
         Value* index = ScalarIndex(site, 1);
         return WithElement(site, list, index, site.Input(2), false).Share();
       }},
      {"TensorArrayReadV3", 3,
       [](Site& site) {
         const TensorList list = Readable(site, ListInput(site, 2), Shape::Unranked());
         return ElementOf(site, list, ScalarIndex(site, 1));
       }},
      {"TensorArrayScatterV3", 4,
       [](Site& site) {
         const TensorList list = ListInput(site, 3);
         Value* indices = site.IndexInput(1);
         return ScatterElements(site, list, indices, site.Input(2)).Share();
       }},
      {"TensorArrayGatherV3", 3,
       [](Site& site) {
         const TensorList list = ListInput(site, 2);
         return GatherElements(site, list, site.IndexInput(1),
                               ShapeAttribute(site, "element_shape"));
       }},
      {"TensorArraySplitV3", 4, SplitIntoTensorArray, kOneLength},
      {"TensorArrayConcatV3", 2,
       [](Site& site) { return ConcatElements(site, ListInput(site, 1)); }},
      {"TensorArraySizeV3", 2, [](Site& site) { return ListInput(site, 1).Length(site); }},
  };
}

}  // namespace flatlite::importer
