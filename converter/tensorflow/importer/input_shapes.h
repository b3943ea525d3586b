// Applies --input-shape and --batch-size to the shapes that signatures declare.
#pragma once

#include "converter/tensorflow/importer/importer.h"

namespace flatlite::importer {

// Fails on a name that no signature has, and on sizes that cannot be.
absl::Status CheckPins(const SourceGraph& source, const ImportOptions& options);

absl::StatusOr<Shape> PinnedShape(const SourcePort& input, const ImportOptions& options);

}  // namespace flatlite::importer
