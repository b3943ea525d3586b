#pragma once

#include <string>

#include "cli/outline.h"

namespace flatlite::cli {

// The source of flatlite(1), in the macros of man(7).
std::string ManualPage(const Outline& outline);

}  // namespace flatlite::cli
