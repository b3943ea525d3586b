// Reads flatlite.toml, whose keys are the options of `flatlite convert`.
#pragma once

#include <string>
#include <vector>

#include "cli/convert_request.h"

namespace flatlite::cli {

struct ManifestEntry {
  ConvertRequest request;
  std::string settings;  // All its keys and values as text, to tell when one has changed.
};

// Throws an Error that names the line, for any fault in any entry.
std::vector<ManifestEntry> ReadManifest(const std::string& path);

}  // namespace flatlite::cli
