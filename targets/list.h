// The targets that users can choose. Each is defined in the folder of its name.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "flatlite/converter.h"
#include "targets/target.h"

namespace flatlite {

struct TargetRow {
  ConvertOptions::Target id;
  std::string_view word;  // For --target.
  const Target& (*target)();
};

std::span<const TargetRow> TargetRows();

const Target& TargetFor(ConvertOptions::Target choice);

// The target that --target names, narrowed by the other options.
absl::StatusOr<Target> TargetFor(const ConvertOptions& options);

}  // namespace flatlite
