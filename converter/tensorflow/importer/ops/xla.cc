// XLA's operations as nodes of their own, as TensorFlow's quantizer and older JAX write them.
#include <algorithm>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/integer_sums.h"
#include "converter/xla/axes.h"
#include "converter/xla/indexing.h"
#include "converter/xla/padding.h"
#include "converter/xla/products.h"
#include "converter/xla/reductions.h"
#include "converter/xla/windows.h"
#include "graph/compose/axes.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/shaping.h"
#include "schema/savedmodel/saved_model.pb.h"

namespace flatlite::importer {
namespace {

template <class Message>
Message ReadDimensionNumbers(NodeImporter& in) {
  Message numbers;
  if (!numbers.ParseFromString(in.StringAttr("dimension_numbers")))
    Reject(in, "the attribute 'dimension_numbers' is malformed");
  return numbers;
}

Ints Listed(const google::protobuf::RepeatedField<int64_t>& list) {
  return {list.begin(), list.end()};
}

Sizes KnownSizes(NodeImporter& in, int index, std::string_view what) {
  const Ints numbers = in.KnownInts(index, what);
  return {numbers.begin(), numbers.end()};
}

// One for each axis of x.
Sizes SizesForAxes(NodeImporter& in, int index, const Value* x) {
  const Expr vector = in.SaturatedIndexInput(index);
  Sizes sizes;
  for (int axis = 0; axis < KnownRank(in, x); ++axis)
    sizes.emplace_back(in.IndexAxis(vector, 0, axis));
  return sizes;
}

// One of the node's functions of scalars, in a model of its own.
class Computation {
 public:
  // It takes a scalar of the type of each of `like`.
  Computation(NodeImporter& in, size_t index, const Values& like)
      : function_(model_.AddFunction("computation")) {
    if (index >= in.node().computations.size()) Reject(in, "it lacks its function");
    if (!in.ok()) return;
    Results arguments;
    for (const Value* x : like)
      arguments.emplace_back(function_.AddInput("", {x->dtype(), Shape()}));
    const absl::StatusOr<Results> results =
        in.parent().ImportFunction(in.node().computations[index], function_, arguments);
    if (!results.ok()) in.Fail(results.status());
    Values outputs;
    for (const Imported& result : results.value_or(Results{}))
      outputs.push_back(in.ValueOf(result));
    if (in.ok()) function_.SetOutputs(outputs);
  }

  const Function& function() const { return function_; }

 private:
  Model model_;
  Function& function_;
};

xla::Combiner CombinerFor(NodeImporter& in, size_t index, Value* x) {
  return xla::RequireCombiner(in, Computation(in, index, {x, x}).function());
}

Results ImportXlaConv(NodeImporter& in) {
  const auto numbers = ReadDimensionNumbers<proto::ConvolutionDimensionNumbers>(in);
  const auto image_axes = [](int64_t batch, const auto& spatial, int64_t features) {
    return xla::Chained(xla::Chained({batch}, Listed(spatial)), {features});
  };
  const xla::Convolution how{
      image_axes(numbers.input_batch_dimension(), numbers.input_spatial_dimensions(),
                 numbers.input_feature_dimension()),
      xla::Chained(
          Listed(numbers.kernel_spatial_dimensions()),
          {numbers.kernel_input_feature_dimension(), numbers.kernel_output_feature_dimension()}),
      image_axes(numbers.output_batch_dimension(), numbers.output_spatial_dimensions(),
                 numbers.output_feature_dimension()),
      in.KnownInts(2, "strides"),
      in.KnownInts(4, "lhs_dilation"),
      in.KnownInts(5, "rhs_dilation"),
      KnownSizes(in, 3, "padding"),
      in.KnownInt(6, "feature_group_count"),
      in.IntAttr("batch_group_count", 1)};
  const Values operands = in.Inputs(0, 2);
  return xla::ConvolveGeneral(in, operands[0], operands[1], how,
                              in.TypeAttr("preferred_element_type", operands[0]->dtype()),
                              AllowedSums(in));
}

Results ImportXlaDot(NodeImporter& in) {
  const auto numbers = ReadDimensionNumbers<proto::DotDimensionNumbers>(in);
  const xla::DotAxes axes{
      {Listed(numbers.lhs_batch_dimensions()), Listed(numbers.rhs_batch_dimensions())},
      {Listed(numbers.lhs_contracting_dimensions()), Listed(numbers.rhs_contracting_dimensions())}};
  const Values operands = in.Inputs(0, 2);
  return xla::DotGeneral(in, operands[0], operands[1], axes,
                         in.TypeAttr("preferred_element_type", operands[0]->dtype()),
                         AllowedSums(in));
}

Results ImportXlaDynamicSlice(NodeImporter& in) {
  const Expr x = in.Input(0);
  Values starts;
  for (const ValueOrNumber& start : SizesForAxes(in, 1, x)) starts.push_back(start.value);
  return xla::SliceWithin(in, x, starts, SizesForAxes(in, 2, x));
}

Results ImportXlaDynamicUpdateSlice(NodeImporter& in) {
  return in.Emit(ops::DynamicUpdateSlice{}, {in.Input(0), in.Input(1), in.SaturatedIndexInput(2)});
}

Results ImportXlaGather(NodeImporter& in) {
  const auto numbers = ReadDimensionNumbers<proto::GatherDimensionNumbers>(in);
  const xla::IndexedWindows how{Listed(numbers.offset_dims()),
                                Listed(numbers.collapsed_slice_dims()),
                                Listed(numbers.start_index_map()),
                                Listed(numbers.operand_batching_dims()),
                                Listed(numbers.start_indices_batching_dims()),
                                numbers.index_vector_dim()};
  const Values operands = in.Inputs(0, 2);
  return xla::GatherWindows(in, operands[0], operands[1], how, SizesForAxes(in, 2, operands[0]));
}

Results ImportXlaScatter(NodeImporter& in) {
  const auto numbers = ReadDimensionNumbers<proto::ScatterDimensionNumbers>(in);
  const xla::IndexedWindows how{Listed(numbers.update_window_dims()),
                                Listed(numbers.inserted_window_dims()),
                                Listed(numbers.scatter_dims_to_operand_dims()),
                                Listed(numbers.input_batching_dims()),
                                Listed(numbers.scatter_indices_batching_dims()),
                                numbers.index_vector_dim()};
  const Values operands = in.Inputs(0, 3);
  return xla::ScatterWindows(in, operands[0], operands[1], operands[2], how,
                             CombinerFor(in, 0, operands[0]));
}

Results ImportXlaPad(NodeImporter& in) {
  const Values operands = in.Inputs(0, 2);
  const Sizes low = SizesForAxes(in, 2, operands[0]);
  const Sizes high = SizesForAxes(in, 3, operands[0]);
  return xla::PadOrCrop(in, operands[0], operands[1], low, high,
                        in.KnownInts(4, "padding_interior"));
}

// Whether each element is its own place along the axis, as in a range that is broadcast.
bool CountsAlong(const Value* x, int64_t axis) {
  if (const auto broadcast = Producer<ops::BroadcastTo>(x);
      broadcast && broadcast.input(0)->dim(axis - x->rank()) == x->dim(axis)) {
    axis -= x->rank() - broadcast.input(0)->rank();
    x = broadcast.input(0);
  }
  const Tensor* places = x->constant();
  if (places == nullptr || !IsIndex(x->dtype()) || axis < 0 || axis >= places->rank()) return false;
  const int64_t run = Product(std::span(places->dims()).subspan(axis + 1));
  for (int64_t i = 0; i < places->size(); ++i) {
    if (places->IntAt(i) != i / run % places->dim(axis)) return false;
  }
  return true;
}

Results ImportXlaReduce(NodeImporter& in) {
  const int count = in.input_count() / 2;
  const Values operands = in.Inputs(0, count);
  const Values initial = in.Inputs(count, in.input_count());
  const Ints axes = in.IntsAttr("dimensions_to_reduce");
  const Computation reducer(in, 0, in.Inputs(0, in.input_count()));
  return xla::ReduceGeneral(in, operands, initial, axes, reducer.function(),
                            count == 2 && axes.size() == 1 && CountsAlong(operands[1], axes[0]));
}

Results ImportXlaReduceWindow(NodeImporter& in) {
  const Values operands = in.Inputs(0, 2);
  const xla::Windows windows{in.KnownInts(2, "window_dimensions"),
                             in.KnownInts(3, "window_strides"), KnownSizes(in, 6, "padding"),
                             in.KnownInts(4, "base_dilations"),
                             in.KnownInts(5, "window_dilations")};
  return xla::ReduceWindows(in, operands[0], operands[1], CombinerFor(in, 0, operands[0]), windows);
}

Results ImportXlaSelectAndScatter(NodeImporter& in) {
  const Expr x = in.Input(0);
  const xla::Windows windows{in.KnownInts(1, "window_dimensions"),
                             in.KnownInts(2, "window_strides"), KnownSizes(in, 3, "padding")};
  const Computation select(in, 0, {x, x});
  return xla::SelectAndScatter(in, x, in.Input(4), in.Input(5), select.function(),
                               Computation(in, 1, {x, x}).function(), windows);
}

Results ImportXlaSort(NodeImporter& in) {
  return xla::SortByKeys(in, in.Inputs(0, in.input_count()), -1, {xla::SortKey{}});
}

Results ImportXlaVariadicSort(NodeImporter& in) {
  const Values operands = in.Inputs(0, in.input_count() - 1);
  Values pairs;
  for (Value* x : operands) pairs.insert(pairs.end(), 2, x);
  return xla::SortGeneral(in, operands, in.KnownInt(in.input_count() - 1, "dimension"),
                          Computation(in, 0, pairs).function());
}

// Gives the operand of the lower rank axes of size 1.
Results ImportXlaBroadcastHelper(NodeImporter& in) {
  Values operands = in.Inputs(0, 2);
  const Ints axes = in.KnownInts(2, "broadcast_dims");
  const int side = KnownRank(in, operands[0]) < KnownRank(in, operands[1]) ? 0 : 1;
  const int rank = operands[1 - side]->rank();
  if (axes.empty() || !xla::AreDistinctAxes(in, axes, rank) ||
      !ExpectRank(in, operands[side], static_cast<int>(axes.size()), "operand"))
    return operands;
  operands[side] = xla::Arranged(in, {operands[side], axes}, AxesFrom(0, rank));
  return operands;
}

}  // namespace

Operations XlaOperations() {
  constexpr std::string_view kConstant = "Constant sizes, strides, padding and dilations.";
  constexpr std::string_view kFunctions =
      "With the same functions as in [StableHLO](stablehlo.md#limits).";
  return {
      {"XlaConv", 7, ImportXlaConv, kConstant},
      {"XlaConvV2", 7, ImportXlaConv, kConstant},
      {"XlaDot", 2, ImportXlaDot},
      {"XlaDotV2", 2, ImportXlaDot},
      {"XlaEinsum", 2, [](NodeImporter& in) { return FindOperation("Einsum")->import(in); }},
      {"XlaBroadcastHelper", 3, ImportXlaBroadcastHelper},
      {"XlaDynamicSlice", 3, ImportXlaDynamicSlice},
      {"XlaDynamicUpdateSlice", 3, ImportXlaDynamicUpdateSlice},
      {"XlaGather", 3, ImportXlaGather},
      {"XlaPad", 5, ImportXlaPad},
      {"XlaSort", 1, ImportXlaSort},
      {"XlaKeyValueSort", 2, ImportXlaSort},
      {"XlaVariadicSort", AtLeast(2), ImportXlaVariadicSort, kFunctions},
      {"XlaScatter", 3, ImportXlaScatter, kFunctions},
      {"XlaReduce", 2, ImportXlaReduce, kFunctions},
      {"XlaVariadicReduce", AtLeast(2), ImportXlaReduce, kFunctions},
      {"XlaVariadicReduceV2", AtLeast(2), ImportXlaReduce, kFunctions},
      {"XlaReduceWindow", 7, ImportXlaReduceWindow, kConstant},
      {"XlaSelectAndScatter", 6, ImportXlaSelectAndScatter, kConstant},
  };
}

}  // namespace flatlite::importer
