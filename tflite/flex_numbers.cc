// FlatBuffers' own reader would link its library, and trusts what it reads.
#include "tflite/flex_numbers.h"

#include <bit>
#include <cstring>

#include "support/status.h"

namespace flatlite {
namespace {

// The upper six bits of a type's byte. The other two are the logarithm of a width.
enum FlexType : uint8_t {
  kFlexNull,
  kFlexInt,
  kFlexUint,
  kFlexFloat,
  kFlexMap = 9,
  kFlexBool = 26
};

// Gives zero outside the bytes, and remembers that.
struct FlexBytes {
  std::span<const uint8_t> bytes;
  bool is_whole = true;

  uint64_t Unsigned(uint64_t at, uint64_t width) {
    uint64_t value = 0;
    is_whole &= width >= 1 && width <= 8 && at <= bytes.size() && width <= bytes.size() - at;
    if (is_whole) std::memcpy(&value, &bytes[at], width);
    return value;
  }
  // Offsets point backward.
  uint64_t Follow(uint64_t at, uint64_t width) { return at - Unsigned(at, width); }

  bool HoldsText(uint64_t at, std::string_view text) {
    for (const char c : text) {
      if (Unsigned(at++, 1) != static_cast<uint8_t>(c)) return false;
    }
    return Unsigned(at, 1) == 0;
  }
};

}  // namespace

absl::StatusOr<std::optional<double>> FlexNumber(std::span<const uint8_t> map,
                                                 std::string_view key) {
  FlexBytes in{map};
  const uint64_t root_width = in.Unsigned(map.size() - 1, 1);
  const uint64_t root_type = in.Unsigned(map.size() - 2, 1);
  const uint64_t values = in.Follow(map.size() - 2 - root_width, root_width);
  const uint64_t width = uint64_t{1} << (root_type & 3);
  const uint64_t count = in.Unsigned(values - width, width);
  const uint64_t key_width = in.Unsigned(values - 2 * width, width);
  const uint64_t keys = in.Follow(values - 3 * width, width);
  uint64_t i = 0;
  while (in.is_whole && i < count &&
         !in.HoldsText(in.Follow(keys + i * key_width, key_width), key)) {
    ++i;
  }
  const uint64_t type = i < count ? in.Unsigned(values + count * width + i, 1) >> 2 : 0;
  const uint64_t bits = i < count ? in.Unsigned(values + i * width, width) : 0;
  FL_REQUIRE(in.is_whole && root_type >> 2 == kFlexMap, "its options are no FlexBuffer map");
  if (type == kFlexNull) return std::nullopt;
  if (type == kFlexUint || type == kFlexBool) return static_cast<double>(bits);
  const uint64_t unused_bits = 64 - 8 * width;
  if (type == kFlexInt) {
    return static_cast<double>(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
  }
  FL_REQUIRE(type == kFlexFloat && width >= 4, "its option ", key, " is no number");
  return width == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                    : std::bit_cast<double>(bits);
}

}  // namespace flatlite
