// Scripts with which a shell completes subcommands, options and their values.
#pragma once

#include <string>
#include <string_view>

#include "cli/outline.h"

namespace flatlite::cli {

inline constexpr std::string_view kShells = "bash|zsh|fish|powershell";

// Throws an Error unless `shell` is one of kShells.
std::string CompletionScript(const Outline& outline, std::string_view shell);

}  // namespace flatlite::cli
