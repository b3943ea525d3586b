// Element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace flatlite {

enum class DType : uint8_t {
  kF32,
  kF16,
  kBF16,
  kF64,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kBool,
  kC64,
  kString,
  kHandle,  // Names a variable or a table. Held as one int32.
  kI4,      // Only for constant weights. Two to a byte, the first in the low half.
};

// As in the text form: "f32", "i8", "bool".
std::string_view ToString(DType dtype);
std::optional<DType> ParseDType(std::string_view text);
// As users know it: "float32", "int8", "bool".
std::string_view NumpyName(DType dtype);

// Of one element as it is stored. Zero for strings, whose size is in their bytes.
int BitsOf(DType dtype);
// The whole bytes that `count` elements take, packed.
size_t ByteSize(DType dtype, int64_t count);
// The bytes from one element to the next, for code that visits them one by one.
size_t SizeOf(DType dtype);
bool IsFloat(DType dtype);
bool IsInteger(DType dtype);
bool IsUnsigned(DType dtype);
// int32 or int64: the types of shapes, axes and indices.
bool IsIndex(DType dtype);

inline constexpr float kLargestHalf = 65504;
inline constexpr float kSmallestNormalHalf = 0x1p-14F;

// The bit patterns of the two half-precision types. Narrowing rounds to the nearest, ties to even.
float HalfToFloat(uint16_t bits);
uint16_t FloatToHalf(float value);
float BFloat16ToFloat(uint16_t bits);
uint16_t FloatToBFloat16(float value);

// Element `index` of packed int4.
inline int NibbleAt(const std::byte* bytes, int64_t index) {
  const int nibble = (static_cast<int>(bytes[index >> 1]) >> (index & 1) * 4) & 15;
  return (nibble ^ 8) - 8;
}
// That half of the byte must still be zero.
inline void SetNibble(std::byte* bytes, int64_t index, int level) {
  bytes[index >> 1] |= static_cast<std::byte>((level & 15) << (index & 1) * 4);
}

template <class T>
consteval DType DTypeOf() {
  if (std::is_same_v<T, float>) return DType::kF32;
  if (std::is_same_v<T, double>) return DType::kF64;
  if (std::is_same_v<T, int8_t>) return DType::kI8;
  if (std::is_same_v<T, int16_t>) return DType::kI16;
  if (std::is_same_v<T, int32_t>) return DType::kI32;
  if (std::is_same_v<T, int64_t>) return DType::kI64;
  if (std::is_same_v<T, uint8_t>) return DType::kU8;
  if (std::is_same_v<T, uint16_t>) return DType::kU16;
  if (std::is_same_v<T, uint32_t>) return DType::kU32;
  if (std::is_same_v<T, uint64_t>) return DType::kU64;
  if (std::is_same_v<T, bool>) return DType::kBool;
  throw "not an element type";  // Stops the compilation.
}

}  // namespace flatlite
