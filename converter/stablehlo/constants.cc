#include "converter/stablehlo/constants.h"

#include <algorithm>

#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/requirements.h"
#include "support/status.h"

namespace flatlite::stablehlo {
namespace {

// Eight to a byte, the first lowest. Some writers took a byte for each.
absl::StatusOr<Tensor> DecodeBooleans(Ints dims, std::string_view bytes) {
  const int64_t count = Product(dims);
  if (bytes.size() == 1 && (count > 8 || bytes[0] == 0 || bytes[0] == '\xFF'))
    return Tensor::Scalar(bytes[0] != 0);
  const bool is_packed = bytes.size() == (count + 7) / 8;
  FL_REQUIRE(is_packed || bytes.size() == count, count, " booleans are stored in ", bytes.size(),
             " bytes");
  Tensor booleans = Tensor::Uninitialized(DType::kBool, std::move(dims));
  for (int64_t i = 0; i < count; ++i) {
    booleans.mutable_data<bool>()[i] = (is_packed ? bytes[i / 8] >> (i % 8) & 1 : bytes[i]) != 0;
  }
  return booleans;
}

Tensor WithFourBitsExtended(const Tensor& stored) {
  Tensor extended = stored.Clone();
  const int sign = stored.dtype() == DType::kI8 ? 8 : 0;
  for (int8_t& level : extended.mutable_values<int8_t>())
    level = static_cast<int8_t>(((level & 15) ^ sign) - sign);
  return extended;
}

// The scales and zero points, shaped to broadcast.
std::pair<Expr, Expr> ParametersOf(Builder& builder, const DeclaredType& type) {
  const Quantization& parameters = type.levels->parameters;
  if (parameters.per_channel() && type.shape[parameters.axis] != std::ssize(parameters.scales)) {
    Reject(builder, "its scales do not fit its shape");
  }
  const auto shaped = [&](const auto& numbers) {
    if (numbers.size() == 1) return Expr(builder, builder.Scalar(static_cast<double>(numbers[0])));
    return AlongAxis(builder, FloatVector(builder, {numbers.begin(), numbers.end()}),
                     type.shape.rank() - 1 - parameters.axis);
  };
  const Expr scales = shaped(parameters.scales);
  return {scales, shaped(parameters.zero_points)};
}

}  // namespace

absl::StatusOr<Tensor> DecodeElements(const DeclaredType& type, std::string_view bytes,
                                      std::shared_ptr<const void> owner) {
  std::optional<Ints> dims = type.shape.numbers();
  FL_REQUIRE(type.kind == DeclaredType::kTensor && dims,
             "a constant has no tensor type of known sizes");
  const int64_t count = Product(*dims);
  if (count == 0) return Tensor::Zeros(type.dtype, *dims);
  if (type.dtype == DType::kBool) return DecodeBooleans(*dims, bytes);
  if (bytes.size() == SizeOf(type.dtype)) dims->clear();
  FL_REQUIRE(bytes.size() == ByteSize(type.dtype, Product(*dims)), "a ", NumpyName(type.dtype),
             " constant of shape ", *dims, " is stored in ", bytes.size(), " bytes");
  const Tensor view =
      Tensor::View(type.dtype, *dims, std::as_bytes(std::span(bytes)), std::move(owner));
  return type.has_four_bits ? WithFourBitsExtended(view) : view;
}

Expr RealNumbersOf(Builder& builder, const Tensor& integers, const DeclaredType& type) {
  const auto [scales, zero_points] = ParametersOf(builder, type);
  const Quantization& parameters = type.levels->parameters;
  if (integers.dtype() == DType::kI8 && integers.rank() > 1 &&
      std::ranges::count(parameters.zero_points, 0) == parameters.scales.size()) {
    Value* weights =
        builder.Constant(integers.WithQuantization(std::make_shared<Quantization>(parameters)));
    return {builder, builder.Emit(ops::Dequantize{}, {weights})};
  }
  return (builder.Cast(builder.Constant(integers), DType::kF32) - zero_points) * scales;
}

Expr RoundedToLevels(Expr x, const DeclaredType& type) {
  // The levels of a sum in int32 are finer than float32's own.
  if (type.dtype == DType::kI32) return x;
  Builder& builder = x.builder();
  const DeclaredType::Levels& levels = *type.levels;
  if (!levels.parameters.per_channel() && levels.lowest == INT8_MIN && levels.highest == INT8_MAX) {
    Value* integers = builder.EmitQuantized(ops::Quantize{}, {x},
                                            std::make_shared<Quantization>(levels.parameters));
    return {builder, builder.Emit(ops::Dequantize{}, {integers})};
  }
  const auto [scales, zero_points] = ParametersOf(builder, type);
  const Expr rounded = Round(Clamp(x / scales + zero_points, static_cast<float>(levels.lowest),
                                   static_cast<float>(levels.highest)));
  return (rounded - zero_points) * scales;
}

}  // namespace flatlite::stablehlo
