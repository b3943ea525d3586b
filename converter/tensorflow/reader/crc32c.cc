#include "converter/tensorflow/reader/crc32c.h"

#include <array>
#include <cstring>

namespace flatlite {
namespace {

// Row k holds the effect of a byte that k more bytes follow, so that eight are taken at once.
constexpr auto kCrcTables = [] {
  constexpr uint32_t kReversedPolynomial = 0x82f63b78;
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& row : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * kReversedPolynomial);
      row[byte] = crc;
    }
  }
  return tables;
}();

uint64_t LoadWord(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

#if defined(__x86_64__)
bool HasCrcInstruction() { return __builtin_cpu_supports("sse4.2"); }

[[gnu::target("sse4.2")]] uint32_t CrcOfWords(std::string_view bytes, uint32_t before) {
  uint64_t crc = ~before;
  for (size_t i = 0; i < bytes.size(); i += 8) {
    crc = __builtin_ia32_crc32di(crc, LoadWord(&bytes[i]));
  }
  return ~static_cast<uint32_t>(crc);
}
#elif defined(__aarch64__) && defined(__ARM_FEATURE_CRC32)
bool HasCrcInstruction() { return true; }

uint32_t CrcOfWords(std::string_view bytes, uint32_t before) {
  uint32_t crc = ~before;
  for (size_t i = 0; i < bytes.size(); i += 8) {
    asm("crc32cx %w0, %w0, %x1" : "+r"(crc) : "r"(LoadWord(&bytes[i])));
  }
  return ~crc;
}
#else
bool HasCrcInstruction() { return false; }

uint32_t CrcOfWords(std::string_view bytes, uint32_t before) {
  return PortableCrc32c(bytes, before);
}
#endif

}  // namespace

uint32_t PortableCrc32c(std::string_view bytes, uint32_t before) {
  uint32_t crc = ~before;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const uint64_t word = LoadWord(bytes.data()) ^ crc;
    crc = 0;
    for (int k = 0; k < 8; ++k) crc ^= kCrcTables[7 - k][(word >> (8 * k)) & 0xff];
  }
  for (const char byte : bytes) crc = (crc >> 8) ^ kCrcTables[0][(crc ^ byte) & 0xff];
  return ~crc;
}

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
  const size_t whole = HasCrcInstruction() ? bytes.size() / 8 * 8 : 0;
  if (whole > 0) before = CrcOfWords(bytes.substr(0, whole), before);
  return PortableCrc32c(bytes.substr(whole), before);
}

}  // namespace flatlite
