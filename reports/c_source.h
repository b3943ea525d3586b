// The model as C source, and a header that describes it.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "flatlite/reports.h"
#include "support/output_file.h"

namespace flatlite {

// Where --emit-c writes, and the prefix of the names that it defines.
struct CFiles {
  explicit CFiles(const std::string& requested);

  std::string source_path;
  std::string header_path;
  std::string prefix;
};

std::string CHeader(const CFiles& files, const ConversionReport& report);
absl::Status WriteCSource(const CFiles& files, std::span<const std::byte> model,
                          OutputFile& source);

}  // namespace flatlite
