// Labels and vocabularies travel in a zip archive at a .tflite file's end, where MediaPipe and the
// Task Library look for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "support/output_file.h"

namespace flatlite {

// Writes the archive that ends `file`, if there is one, at `position`. Returns where it ends.
absl::StatusOr<uint64_t> CopyAttachedZip(std::span<const std::byte> file, ByteSink& sink,
                                         uint64_t position);

}  // namespace flatlite
