#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "flatlite/error.h"
#include "flatlite/reports.h"

namespace flatlite::cli {

// What became of one model. With neither a report nor an error, it was up to date.
struct Outcome {
  std::string model;
  std::string output;
  uint64_t bytes = 0;
  std::optional<ConversionReport> report;
  std::optional<Error> error;
};

}  // namespace flatlite::cli
