// The XLA operations that TensorFlow's quantizer and hand-tuned models use.
#include <algorithm>
#include <map>
#include <string>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/convolution.h"
#include "converter/tensorflow/importer/ops/products.h"
#include "converter/tensorflow/importer/ops/weights.h"
#include "converter/tensorflow/reader/wire.h"
#include "graph/ops/indexing.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

// A serialized message whose fields are all axes or lists of axes, by field number.
using AxisFields = std::map<uint64_t, Ints>;

AxisFields ReadDimensionNumbers(Site& in) {
  constexpr uint64_t kVarint = 0;
  constexpr uint64_t kPacked = 2;
  const std::string message = in.StringAttr("dimension_numbers");
  std::string_view rest = message;
  AxisFields fields;
  while (!rest.empty()) {
    const uint64_t tag = TakeVarint(rest).value_or(UINT64_MAX);
    const std::optional<uint64_t> count = tag % 8 == kPacked ? TakeVarint(rest) : 1;
    // An axis takes one byte.
    const std::string_view axes = TakeBytes(rest, count.value_or(0)).value_or("");
    Ints& field = fields[tag / 8];
    for (const char axis : axes) field.push_back(static_cast<unsigned char>(axis));
    if ((tag % 8 != kVarint && tag % 8 != kPacked) || count != axes.size() ||
        field.size() > limits::kRank ||
        std::any_of(field.begin(), field.end(), [](int64_t n) { return n >= limits::kRank; })) {
      in.Reject("the attribute 'dimension_numbers' is malformed");
      return {};
    }
  }
  return fields;
}

// A field that holds zero is left out of the message.
Ints AxisOrder(AxisFields& fields, std::initializer_list<uint32_t> numbers, uint32_t list) {
  Ints order;
  for (const uint32_t number : numbers) {
    const Ints& axes = fields[number];
    if (number != list && axes.empty()) order.push_back(0);
    order.insert(order.end(), axes.begin(), axes.end());
  }
  return order;
}

bool AllAtLeast(const Ints& numbers, size_t count, int64_t least) {
  return numbers.size() == count &&
         std::all_of(numbers.begin(), numbers.end(), [&](int64_t n) { return n >= least; });
}

Results ImportXlaConv(Site& in) {
  // The field numbers of xla.ConvolutionDimensionNumbers.
  enum : uint32_t {
    kFilterIn = 3,
    kFilterOut = 4,
    kFilterSpatial = 6,
    kInputBatch = 7,
    kInputFeature = 8,
    kOutputBatch = 9,
    kOutputFeature = 10,
    kInputSpatial = 11,
    kOutputSpatial = 12,
  };
  AxisFields fields = ReadDimensionNumbers(in);
  const Ints input = AxisOrder(fields, {kInputBatch, kInputSpatial, kInputFeature}, kInputSpatial);
  const Ints filter = AxisOrder(fields, {kFilterSpatial, kFilterIn, kFilterOut}, kFilterSpatial);
  const Ints output =
      AxisOrder(fields, {kOutputBatch, kOutputSpatial, kOutputFeature}, kOutputSpatial);
  const size_t axis_count = input.size() - 2;
  if (axis_count < 1 || axis_count > 3) return in.Refuse("it must have 1 to 3 spatial axes");
  if (in.IntAttr("batch_group_count", 1) != 1) return in.Refuse("it must have no batch groups");

  Sliding sliding;
  sliding.window.strides = in.KnownInts(2, "strides");
  sliding.explicit_padding = in.KnownInts(3, "padding");
  const Ints spreads = in.KnownInts(4, "lhs_dilation");
  sliding.window.dilations = in.KnownInts(5, "rhs_dilation");
  if (!AllAtLeast(sliding.window.strides, axis_count, 1) || !AllAtLeast(spreads, axis_count, 1) ||
      !AllAtLeast(sliding.window.dilations, axis_count, 1) || output.size() != input.size()) {
    return in.Reject("it needs a positive stride and dilation for each spatial axis");
  }
  if (!AllAtLeast(sliding.explicit_padding, 2 * axis_count, 0)) {
    return in.Refuse("it needs a padding of zero or more for each side");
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
    const Expr y = Convolve(in, x, TransposeWeights(in, weights, filter), sliding);
    return in(in.Transpose(y, to_output));
  };
  const Expr x = in.Input(0);
  const Expr kernel = in.Input(1);
  const Dim outputs = filter.empty() ? Dim() : kernel->dim(filter.back());
  return ProductInFloat(in, x, kernel, ExactQuotient(kernel->shape().element_count(), outputs),
                        convolve, in.TypeAttr("preferred_element_type", x->dtype()));
}

Results ImportXlaDot(Site& in) {
  // The field numbers of xla.DotDimensionNumbers.
  enum : uint32_t { kLeftSummed = 1, kRightSummed = 2, kLeftBatch = 3, kRightBatch = 4 };
  AxisFields fields = ReadDimensionNumbers(in);
  const Expr a = in.Input(0);
  const Expr b = in.Input(1);
  const int left_rank = in.KnownRank(a);
  const Ints left = AxesFrom(0, left_rank);
  Ints right = AxesFrom(left_rank, left_rank + in.KnownRank(b));
  Ints left_only = left;
  for (const uint32_t field : {kLeftSummed, kLeftBatch}) {
    const Ints& own = fields[field];
    const Ints& other = fields[field + 1];
    for (size_t i = 0; i < std::max(own.size(), other.size()); ++i) {
      if (own.size() != other.size() || other[i] >= right.size() || right[other[i]] < left_rank ||
          std::erase(left_only, own[i]) == 0) {
        return in.Reject("its dimension numbers do not fit its operands");
      }
      right[other[i]] = own[i];
    }
  }
  Ints result = fields[kLeftBatch];
  result.insert(result.end(), left_only.begin(), left_only.end());
  for (const int64_t label : right) {
    if (label >= left_rank) result.push_back(label);
  }
  const auto multiply = [&](Value* x, Value* y) {
    return Contract(in, {x, left}, {y, right}, result);
  };
  Dim depth = 1;
  for (const int64_t axis : fields[kLeftSummed]) depth = depth * a->dim(axis);
  return ProductInFloat(in, a, b, depth, multiply,
                        in.TypeAttr("preferred_element_type", a->dtype()));
}

Results ImportXlaDynamicSlice(Site& in) {
  const Expr x = in.Input(0);
  const Expr size = in.IndexInput(2);
  const Expr start = Max(Min(in.IndexInput(1), in.ShapeOf(x) - size), 0);
  return in.Emit(ops::Slice{}, {x, start, size});
}

Results ImportXlaDynamicUpdateSlice(Site& in) {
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
