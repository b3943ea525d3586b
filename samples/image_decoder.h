#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace flatlite {

// Rows of pixels with 8 bits a channel: grey (1), RGB (3) or RGBA (4).
struct Image {
  int64_t height = 0;
  int64_t width = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;
};

bool LooksLikeImage(std::string_view bytes);

// Decodes a JPEG or 8-bit PNG file to this many channels. Like TensorFlow's decoders, it applies no
// colour profile and no EXIF rotation, and drops an alpha channel without blending.
absl::StatusOr<Image> DecodeImage(std::string_view bytes, int channels);

}  // namespace flatlite
