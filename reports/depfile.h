#pragma once

#include <string>

#include "flatlite/reports.h"

namespace flatlite {

// A rule for Make, Ninja and CMake, to be written at `path`: the output depends on the files that
// were read. A file whose path not all of these tools can parse gets a link in the folder
// ".NAME.links" beside it.
std::string Depfile(const ConversionReport& report, const std::string& path);

}  // namespace flatlite
