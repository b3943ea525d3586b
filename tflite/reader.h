#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph/model.h"

namespace flatlite {

// Whether the bytes carry a .tflite file's identifier.
bool LooksLikeTflite(std::span<const std::byte> bytes);

// Reads an untrusted file into a verified model, whose constants point into the bytes, which
// `owner` keeps alive. A file without signatures gets "serving_default", named after its tensors.
// An operator that flatlite does not understand becomes an ops::Opaque.
absl::StatusOr<Model> ReadTflite(std::span<const std::byte> bytes,
                                 std::shared_ptr<const void> owner);

absl::StatusOr<Model> ReadTfliteFile(const std::string& path);

}  // namespace flatlite
