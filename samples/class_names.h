// The names of classes: in a file of labels, and attached to a model.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"

namespace flatlite {

// One name a line, without the spaces around it and the empty lines at the end.
absl::StatusOr<std::vector<std::string>> ParseClassNames(std::string_view text);

// For each output of the signature, the lines of the file of labels that the model's metadata gives
// it. Empty for one that has none. `file` is the whole .tflite file.
absl::StatusOr<std::vector<std::vector<std::string>>> AttachedClassNames(
    const Model& model, const Signature& signature, std::span<const std::byte> file);

}  // namespace flatlite
