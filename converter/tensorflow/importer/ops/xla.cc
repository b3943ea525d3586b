// The XLA operations that TensorFlow's quantizer and hand-tuned models use.
#include <algorithm>
#include <string_view>
#include <utility>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/integer_sums.h"
#include "graph/compose/axes.h"
#include "graph/compose/constant_weights.h"
#include "graph/compose/convolution.h"
#include "graph/compose/products.h"
#include "graph/compose/windows.h"
#include "graph/ops/indexing.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

constexpr std::string_view kMalformedNumbers = "the attribute 'dimension_numbers' is malformed";

template <class Message>
Message ReadDimensionNumbers(NodeImporter& in) {
  Message numbers;
  if (!numbers.ParseFromString(in.StringAttr("dimension_numbers"))) Reject(in, kMalformedNumbers);
  return numbers;
}

// Empty after a failure.
Ints CheckedAxes(NodeImporter& in, const Ints& before,
                 const google::protobuf::RepeatedField<int64_t>& list, const Ints& after) {
  Ints axes = before;
  axes.insert(axes.end(), list.begin(), list.end());
  axes.insert(axes.end(), after.begin(), after.end());
  const auto is_axis = [](int64_t axis) { return axis >= 0 && axis < limits::kRank; };
  if (list.size() <= limits::kRank && std::ranges::all_of(axes, is_axis)) return axes;
  Reject(in, kMalformedNumbers);
  return {};
}

bool AllAtLeast(const Ints& numbers, size_t count, int64_t least) {
  return numbers.size() == count &&
         std::all_of(numbers.begin(), numbers.end(), [&](int64_t n) { return n >= least; });
}

Results ImportXlaConv(NodeImporter& in) {
  const auto numbers = ReadDimensionNumbers<proto::ConvolutionDimensionNumbers>(in);
  const Ints input =
      CheckedAxes(in, {numbers.input_batch_dimension()}, numbers.input_spatial_dimensions(),
                  {numbers.input_feature_dimension()});
  const Ints filter = CheckedAxes(
      in, {}, numbers.kernel_spatial_dimensions(),
      {numbers.kernel_input_feature_dimension(), numbers.kernel_output_feature_dimension()});
  const Ints output =
      CheckedAxes(in, {numbers.output_batch_dimension()}, numbers.output_spatial_dimensions(),
                  {numbers.output_feature_dimension()});
  const size_t axis_count = input.size() - 2;
  if (axis_count < 1 || axis_count > 3) return Refuse(in, "it must have 1 to 3 spatial axes");
  if (in.IntAttr("batch_group_count", 1) != 1) return Refuse(in, "it must have no batch groups");

  Sliding sliding;
  sliding.window.strides = in.KnownInts(2, "strides");
  sliding.explicit_padding = in.KnownInts(3, "padding");
  const Ints spreads = in.KnownInts(4, "lhs_dilation");
  sliding.window.dilations = in.KnownInts(5, "rhs_dilation");
  if (!AllAtLeast(sliding.window.strides, axis_count, 1) || !AllAtLeast(spreads, axis_count, 1) ||
      !AllAtLeast(sliding.window.dilations, axis_count, 1) || output.size() != input.size()) {
    return Reject(in, "it needs a positive stride and dilation for each spatial axis");
  }
  if (!AllAtLeast(sliding.explicit_padding, 2 * axis_count, 0)) {
    return Refuse(in, "it needs a padding of zero or more for each side");
  }
  Ints to_output;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    to_output.push_back(std::find(output.begin(), output.end(), axis) - output.begin());
  }
  const auto convolve = [&](Value* x, Value* weights) {
    x = in.Transpose(x, input);
    for (size_t axis = 0; axis < axis_count; ++axis) {
      x = SpreadWithZeros(in, x, static_cast<int>(axis) + 1, spreads[axis]);
    }
    const Expr y = Convolve(in, x, TransposeWeights(in, weights, filter), sliding, AllowedSums(in));
    return in(in.Transpose(y, to_output));
  };
  const Expr x = in.Input(0);
  const Expr kernel = in.Input(1);
  const Dim outputs = filter.empty() ? Dim() : kernel->dim(filter.back());
  return ProductInFloat(in, x, kernel, ExactQuotient(kernel->shape().element_count(), outputs),
                        AllowedSums(in), convolve,
                        in.TypeAttr("preferred_element_type", x->dtype()));
}

Results ImportXlaDot(NodeImporter& in) {
  const auto numbers = ReadDimensionNumbers<proto::DotDimensionNumbers>(in);
  const auto axes = [&](const auto& list) { return CheckedAxes(in, {}, list, {}); };
  const Ints summed = axes(numbers.lhs_contracting_dimensions());
  const Ints batch = axes(numbers.lhs_batch_dimensions());
  const Expr a = in.Input(0);
  const Expr b = in.Input(1);
  const int left_rank = KnownRank(in, a);
  const Ints left = AxesFrom(0, left_rank);
  Ints right = AxesFrom(left_rank, left_rank + KnownRank(in, b));
  Ints left_only = left;
  for (const auto& [own, other] : {std::pair(summed, axes(numbers.rhs_contracting_dimensions())),
                                   std::pair(batch, axes(numbers.rhs_batch_dimensions()))}) {
    for (size_t i = 0; i < std::max(own.size(), other.size()); ++i) {
      if (own.size() != other.size() || other[i] >= right.size() || right[other[i]] < left_rank ||
          std::erase(left_only, own[i]) == 0) {
        return Reject(in, "its dimension numbers do not fit its operands");
      }
      right[other[i]] = own[i];
    }
  }
  Ints result = batch;
  result.insert(result.end(), left_only.begin(), left_only.end());
  for (const int64_t label : right) {
    if (label >= left_rank) result.push_back(label);
  }
  const auto multiply = [&](Value* x, Value* y) {
    return Contract(in, {x, left}, {y, right}, result, AllowedSums(in));
  };
  Dim depth = 1;
  for (const int64_t axis : summed) depth = depth * a->dim(axis);
  return ProductInFloat(in, a, b, depth, AllowedSums(in), multiply,
                        in.TypeAttr("preferred_element_type", a->dtype()));
}

Results ImportXlaDynamicSlice(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr size = in.IndexInput(2);
  const Expr start = Max(Min(in.IndexInput(1), in.ShapeOf(x) - size), 0);
  return in.Emit(ops::Slice{}, {x, start, size});
}

Results ImportXlaDynamicUpdateSlice(NodeImporter& in) {
  return in.Emit(ops::DynamicUpdateSlice{}, {in.Input(0), in.Input(1), in.IndexInput(2)});
}

}  // namespace

Operations XlaOperations() {
  constexpr std::string_view kConvolution = "Constant strides, padding and dilations.";
  return {
      {"XlaConv", 7, ImportXlaConv, kConvolution},
      {"XlaConvV2", 7, ImportXlaConv, kConvolution},
      {"XlaDot", 2, ImportXlaDot},
      {"XlaDotV2", 2, ImportXlaDot},
      {"XlaDynamicSlice", 3, ImportXlaDynamicSlice},
      {"XlaDynamicUpdateSlice", 3, ImportXlaDynamicUpdateSlice},
  };
}

}  // namespace flatlite::importer
