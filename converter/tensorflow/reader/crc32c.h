// The checksum of TensorFlow's checkpoints.
#pragma once

#include <cstdint>
#include <string_view>

namespace flatlite {

// Continues from the checksum of the bytes that came before. Uses the processor's instruction where
// there is one.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);
uint32_t PortableCrc32c(std::string_view bytes, uint32_t before = 0);

// The form in which a checksum is stored.
inline uint32_t MaskCrc(uint32_t crc) { return ((crc >> 15) | (crc << 17)) + 0xa282ead8U; }

}  // namespace flatlite
