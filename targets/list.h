// The targets that users can choose. Each is defined in the folder of its name.
#pragma once

#include <span>
#include <string_view>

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

}  // namespace flatlite
