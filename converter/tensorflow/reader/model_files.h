// Finds a SavedModel's files, and explains what was given instead of one.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "support/mapped_file.h"

namespace flatlite {

// Refuses the pointer that Git LFS leaves in place of a file.
absl::StatusOr<std::shared_ptr<const MappedFile>> OpenModelFile(const std::string& path);

// Why a file that does not parse as a SavedModel is not one.
absl::Status ExplainUnreadableGraph(const std::string& path, const MappedFile& file);

}  // namespace flatlite
