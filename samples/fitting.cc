#include "samples/fitting.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

bool FitsShape(const Ints& dims, const Shape& shape) { return MayEqual(Shape(dims), shape); }

Ints WithFirstAxis(int64_t size, Ints dims) {
  dims.insert(dims.begin(), size);
  return dims;
}

absl::Status ShapeMismatch(const Ints& array, const SampleInput& input) {
  const Shape& shape = input.type.shape;
  const bool channels_first = array.size() >= 3 && shape.rank() >= 3 &&
                              Dim(array[array.size() - 3]) == shape[-1] &&
                              !MayEqual(Dim(array.back()), shape[-1]);
  return Damaged(
      "the shape ", array, " does not fit ", input,
      channels_first ? ". The channels seem to come first: move them to the last axis" : "");
}

// An integer type holds the numbers from the first up to, but not including, the second.
std::pair<double, double> IntegerBounds(DType dtype) {
  if (dtype == DType::kBool) return {0, 2};
  const bool is_signed = IsInteger(dtype) && !IsUnsigned(dtype);
  const double end = std::ldexp(1.0, BitsOf(dtype) - is_signed);
  return {is_signed ? -end : 0, end};
}

std::vector<double> AllNumbers(const Tensor& tensor) {
  std::vector<double> numbers(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) numbers[i] = tensor.NumberAt(i);
  return numbers;
}

absl::StatusOr<Tensor> QuantizeForInput(const Tensor& tensor, const SampleInput& input,
                                        bool saturate) {
  const Quantization& parameters = *input.type.quantization;
  FL_REQUIRE(!parameters.per_channel(), input, " is quantized by channel: give it ",
             NumpyName(input.type.dtype), " values");
  const auto [low, end] = IntegerBounds(input.type.dtype);
  std::vector<double> numbers = AllNumbers(tensor);
  for (double& number : numbers) {
    FL_REQUIRE(!std::isnan(number), "NaN cannot be quantized for ", input);
    const double steps = std::round(static_cast<float>(number) / parameters.scale());
    const double stored = std::clamp(steps + parameters.zero_point(), low, end - 1);
    // A calibrated range always saturates a little. Much saturation means that the data is in other
    // units.
    const auto real = [&](double level) -> float {
      return (level - parameters.zero_point()) * parameters.scale();
    };
    FL_REQUIRE(saturate || std::abs(steps + parameters.zero_point() - stored) <= (end - low) / 2,
               "the value ", static_cast<float>(number), " is far outside ", real(low), " to ",
               real(end - 1), ", the range of ", input,
               ". Scale the samples as the model expects, or clip them");
    number = stored;
  }
  return Tensor::OfNumbers(input.type.dtype, tensor.dims(), numbers);
}

absl::StatusOr<Tensor> ConvertNumbers(const Tensor& tensor, const SampleInput& input,
                                      bool saturate) {
  const DType dtype = input.type.dtype;
  if (input.type.quantization && IsInteger(dtype)) return QuantizeForInput(tensor, input, saturate);
  const std::vector<double> numbers = AllNumbers(tensor);
  if (dtype == DType::kC64) {
    Tensor complex = Tensor::Zeros(dtype, tensor.dims());
    for (size_t i = 0; i < numbers.size(); ++i) complex.mutable_data<float>()[2 * i] = numbers[i];
    return complex;
  }
  if (!IsFloat(dtype)) {
    const auto [low, end] = IntegerBounds(dtype);
    for (const double number : numbers) {
      FL_REQUIRE(number >= low && number < end && number == std::trunc(number), "the value ",
                 number, " does not fit ", input);
    }
    // A double does not hold every 64-bit integer.
    if (IsInteger(tensor.dtype())) return Tensor::OfInts(dtype, tensor.dims(), tensor.ToInts());
  }
  return Tensor::OfNumbers(dtype, tensor.dims(), numbers);
}

}  // namespace

std::string ToString(const SampleInput& input) {
  return Cat(Quoted(input.name), " (", NumpyName(input.type.dtype), ' ', Describe(input.type.shape),
             ')');
}

absl::StatusOr<SampleLayout> LayOutSamples(const Ints& array, const SampleInput& input) {
  const Shape& shape = input.type.shape;
  if (array.empty()) return LayOutOneSample(array, input);
  Ints row(array.begin() + 1, array.end());
  if (FitsShape(row, shape)) return SampleLayout{array[0], row, false};

  if (static_cast<int>(array.size()) + 1 == shape.rank()) {
    if (FitsShape(WithFirstAxis(1, array), shape)) return LayOutOneSample(array, input);
    // Grey images and single features are often kept without their last axis.
    if (shape[-1] == Dim(1)) row.push_back(1);
  }
  const int64_t batch = shape[0].number_or(1);
  Ints dims = WithFirstAxis(batch, row);
  if (batch == 0 || !FitsShape(dims, shape)) return ShapeMismatch(array, input);
  FL_REQUIRE(array[0] % batch == 0, "its ", Counted(array[0], "row"), " do not divide into the ",
             "batches of ", batch, " of ", input);
  return SampleLayout{array[0] / batch, std::move(dims), true};
}

absl::StatusOr<SampleLayout> LayOutOneSample(const Ints& array, const SampleInput& input) {
  const Shape& shape = input.type.shape;
  if (FitsShape(array, shape)) return SampleLayout{1, array, false};
  Ints dims = WithFirstAxis(1, array);
  if (static_cast<int>(dims.size()) + 1 == shape.rank() && shape[-1] == Dim(1)) dims.push_back(1);
  if (!FitsShape(dims, shape)) return ShapeMismatch(array, input);
  return SampleLayout{1, std::move(dims), true};
}

absl::StatusOr<Tensor> ConvertElements(const Tensor& tensor, const SampleInput& input,
                                       bool saturate) {
  const DType from = tensor.dtype();
  const DType to = input.type.dtype;
  if (from == to) return tensor.WithQuantization(input.type.quantization);
  FL_REQUIRE(
      from != DType::kString && from != DType::kC64 && to != DType::kString && to != DType::kHandle,
      NumpyName(from), " values do not fit ", input);
  FL_ASSIGN_OR_RETURN(const Tensor converted, ConvertNumbers(tensor, input, saturate));
  return converted.WithQuantization(input.type.quantization);
}

}  // namespace flatlite
