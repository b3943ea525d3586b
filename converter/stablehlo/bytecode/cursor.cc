#include "converter/stablehlo/bytecode/cursor.h"

#include <bit>

namespace flatlite::stablehlo {

void Cursor::Fail() {
  ok_ = false;
  rest_ = {};
}

uint8_t Cursor::Byte() {
  const std::string_view byte = Bytes(1);
  return byte.empty() ? 0 : static_cast<uint8_t>(byte[0]);
}

std::string_view Cursor::Bytes(uint64_t count) {
  if (count > rest_.size()) Fail();
  const std::string_view bytes = rest_.substr(0, count);
  rest_.remove_prefix(bytes.size());
  return bytes;
}

// The first byte's trailing zeros count the bytes after it, and its other bits are the lowest.
uint64_t Cursor::Varint() {
  const uint8_t first = Byte();
  const int more = std::countr_zero(first);
  uint64_t high = 0;
  for (int i = 0; i < more; ++i) high |= uint64_t{Byte()} << (8 * i);
  if (!ok_) return 0;
  return more == 8 ? high : high << (7 - more) | first >> (more + 1);
}

int64_t Cursor::Signed() {
  const uint64_t zigzag = Varint();
  return static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
}

Cursor::Flagged Cursor::WithFlag() {
  const uint64_t both = Varint();
  return {both >> 1, (both & 1) != 0};
}

Cursor::Section Cursor::NextSection() {
  constexpr int kIsAligned = 0x80;
  const int header = Byte();
  const uint64_t size = Varint();
  if ((header & kIsAligned) != 0) {
    const uint64_t alignment = Varint();
    if (!std::has_single_bit(alignment)) Fail();
    if (ok_) Bytes(-static_cast<uint64_t>(rest_.data() - file_start_) % alignment);
  }
  return {header & ~kIsAligned, Bytes(size)};
}

int Cursor::CheckedCount(uint64_t count) { return CheckedIndex(count, rest_.size() + 1); }

int Cursor::CheckedIndex(uint64_t index, size_t size) {
  if (index >= size || index > INT32_MAX) Fail();
  return ok_ ? static_cast<int>(index) : 0;
}

}  // namespace flatlite::stablehlo
