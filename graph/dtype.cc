#include "graph/dtype.h"

#include <fp16.h>

#include <array>
#include <bit>
#include <cmath>

namespace flatlite {
namespace {

enum class Kind : uint8_t { kFloat, kSigned, kUnsigned, kOther };

struct DTypeRow {
  std::string_view name;
  std::string_view numpy_name;
  int bits;
  Kind kind;
};

// In the order of the enum.
constexpr std::array<DTypeRow, 17> kDTypeRows{{
    {"f32", "float32", 32, Kind::kFloat},
    {"f16", "float16", 16, Kind::kFloat},
    {"bf16", "bfloat16", 16, Kind::kFloat},
    {"f64", "float64", 64, Kind::kFloat},
    {"i8", "int8", 8, Kind::kSigned},
    {"i16", "int16", 16, Kind::kSigned},
    {"i32", "int32", 32, Kind::kSigned},
    {"i64", "int64", 64, Kind::kSigned},
    {"u8", "uint8", 8, Kind::kUnsigned},
    {"u16", "uint16", 16, Kind::kUnsigned},
    {"u32", "uint32", 32, Kind::kUnsigned},
    {"u64", "uint64", 64, Kind::kUnsigned},
    {"bool", "bool", 8, Kind::kOther},
    {"c64", "complex64", 64, Kind::kOther},
    {"string", "string", 0, Kind::kOther},
    {"handle", "resource", 32, Kind::kOther},
    {"i4", "int4", 4, Kind::kSigned},
}};

const DTypeRow& RowOf(DType dtype) { return kDTypeRows[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view ToString(DType dtype) { return RowOf(dtype).name; }
std::string_view NumpyName(DType dtype) { return RowOf(dtype).numpy_name; }
int BitsOf(DType dtype) { return RowOf(dtype).bits; }
size_t ByteSize(DType dtype, int64_t count) { return (count * BitsOf(dtype) + 7) / 8; }
size_t SizeOf(DType dtype) { return ByteSize(dtype, 1); }

std::optional<DType> ParseDType(std::string_view text) {
  for (size_t i = 0; i < kDTypeRows.size(); ++i) {
    if (kDTypeRows[i].name == text) return static_cast<DType>(i);
  }
  return std::nullopt;
}

bool IsFloat(DType dtype) { return RowOf(dtype).kind == Kind::kFloat; }
bool IsInteger(DType dtype) { return RowOf(dtype).kind == Kind::kSigned || IsUnsigned(dtype); }
bool IsUnsigned(DType dtype) { return RowOf(dtype).kind == Kind::kUnsigned; }
bool IsIndex(DType dtype) { return dtype == DType::kI32 || dtype == DType::kI64; }

float HalfToFloat(uint16_t bits) { return fp16_ieee_to_fp32_value(bits); }
uint16_t FloatToHalf(float value) { return fp16_ieee_from_fp32_value(value); }

float BFloat16ToFloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t FloatToBFloat16(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

}  // namespace flatlite
