#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flatlite/error.h"
#include "flatlite/reports.h"

namespace flatlite {

// What became of one model. With neither a report nor an error, it was up to date.
struct Outcome {
  std::string model;
  std::string output;
  uint64_t bytes = 0;
  std::optional<ConversionReport> report;
  std::optional<Error> error;
  std::vector<std::string> warnings;  // Of the conversion that wrote the file, however long ago.
};

}  // namespace flatlite
