#include "graph/dtype.h"

#include <array>
#include <bit>
#include <cmath>

namespace flatlite {
namespace {

struct DTypeRow {
  std::string_view name;
  std::string_view numpy_name;
  size_t size;
};

// In the order of the enum.
constexpr std::array<DTypeRow, 16> kDTypeRows{{
    {"f32", "float32", 4},
    {"f16", "float16", 2},
    {"bf16", "bfloat16", 2},
    {"f64", "float64", 8},
    {"i8", "int8", 1},
    {"i16", "int16", 2},
    {"i32", "int32", 4},
    {"i64", "int64", 8},
    {"u8", "uint8", 1},
    {"u16", "uint16", 2},
    {"u32", "uint32", 4},
    {"u64", "uint64", 8},
    {"bool", "bool", 1},
    {"c64", "complex64", 8},
    {"string", "string", 0},
    {"handle", "resource", 4},
}};

const DTypeRow& RowOf(DType dtype) { return kDTypeRows[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view ToString(DType dtype) { return RowOf(dtype).name; }
std::string_view NumpyName(DType dtype) { return RowOf(dtype).numpy_name; }
size_t SizeOf(DType dtype) { return RowOf(dtype).size; }

std::optional<DType> ParseDType(std::string_view text) {
  for (size_t i = 0; i < kDTypeRows.size(); ++i) {
    if (kDTypeRows[i].name == text) return static_cast<DType>(i);
  }
  return std::nullopt;
}

bool IsFloat(DType dtype) { return dtype <= DType::kF64; }
bool IsInteger(DType dtype) { return dtype >= DType::kI8 && dtype <= DType::kU64; }
bool IsIndex(DType dtype) { return dtype == DType::kI32 || dtype == DType::kI64; }

float HalfToFloat(uint16_t bits) {
  const uint32_t sign = static_cast<uint32_t>(bits & 0x8000) << 16;
  const uint32_t shifted = static_cast<uint32_t>(bits & 0x7FFF) << 13;
  if ((bits & 0x7C00) == 0x7C00) return std::bit_cast<float>(sign | 0x7F800000 | shifted);
  // The product moves the exponent's bias from 15 to 127, and normalizes subnormals.
  return std::bit_cast<float>(sign | shifted) * 0x1p112F;
}

uint16_t FloatToHalf(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  const uint32_t sign = (bits >> 16) & 0x8000;
  const float magnitude = std::abs(value);
  if (std::isnan(value)) return sign | 0x7E00;
  if (magnitude >= 65520) return sign | 0x7C00;
  // At 0.5, a float's last bit is worth one subnormal half, so the sum does the rounding.
  if (magnitude < 0x1p-14F) return sign | (std::bit_cast<uint32_t>(magnitude + 0.5F) & 0x7FF);
  const uint32_t rebiased = (bits & 0x7FFFFFFF) - (112U << 23);
  return sign | ((rebiased + 0xFFF + ((rebiased >> 13) & 1)) >> 13);
}

float BFloat16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t FloatToBFloat16(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

}  // namespace flatlite
