// Applies --input-shape and --batch-size to the shapes that signatures declare.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "flatlite/converter.h"
#include "graph/shape.h"

namespace flatlite {

struct DeclaredInput {
  std::string_view name;
  Shape shape;
};

// Given the inputs of every signature. Fails on a name that none has, and on sizes that cannot be.
absl::Status CheckPins(const std::vector<DeclaredInput>& inputs, const ModelSelection& select);

absl::StatusOr<Shape> PinnedShape(const DeclaredInput& input, const ModelSelection& select);

}  // namespace flatlite
