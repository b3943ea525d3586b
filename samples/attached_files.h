// The files in the zip archive at a .tflite file's end.
#pragma once

#include <map>
#include <span>
#include <string>

#include "absl/status/statusor.h"

namespace flatlite {

// Contents by name.
using AttachedFiles = std::map<std::string, std::string>;

// Empty if the model ends in no archive. With `only`, the others are left out.
absl::StatusOr<AttachedFiles> ReadAttachedFiles(std::span<const std::byte> model,
                                                const std::string* only = nullptr);

// An archive without compression, which is all that MediaPipe reads.
absl::StatusOr<std::string> PackAttachedFiles(const AttachedFiles& files);

}  // namespace flatlite
