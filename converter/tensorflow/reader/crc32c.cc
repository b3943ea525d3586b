#include "converter/tensorflow/reader/crc32c.h"

#include <rhash.h>

#include <array>
#include <bit>
#include <new>

namespace flatlite {

// This sum needs no rhash_library_init, which would try to load OpenSSL.
Crc32c::Crc32c(std::string_view first_bytes) : context_(rhash_init(RHASH_CRC32C), rhash_free) {
  if (context_ == nullptr) throw std::bad_alloc();
  Add(first_bytes);
}

void Crc32c::Add(std::string_view bytes) {
  rhash_update(context_.get(), bytes.data(), bytes.size());
}

uint32_t Crc32c::Masked() {
  std::array<unsigned char, 4> digest{};  // The highest byte first.
  rhash_final(context_.get(), digest.data());
  uint32_t crc = 0;
  for (const unsigned char byte : digest) crc = (crc << 8) | byte;
  return std::rotr(crc, 15) + 0xa282ead8U;
}

}  // namespace flatlite
