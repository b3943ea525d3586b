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

// With what the other options take away from it.
absl::StatusOr<Target> TargetFor(const ConvertOptions& options);

}  // namespace flatlite
