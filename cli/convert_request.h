// One conversion, as flags or a table in flatlite.toml ask for it.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "flatlite/converter.h"

namespace flatlite::cli {

struct ConvertRequest {
  std::string model;
  std::string output;
  ConvertOptions options;

  // All the paths that it names, to read or to write.
  std::vector<std::string> Paths() const;
};

// Their setters point into the request.
std::vector<OptionGroup> ConvertRequestOptions(ConvertRequest& request);

// "out.tflite: 24.1 KiB, 9 operators, int8".
std::string Headline(const ConversionReport& report);

}  // namespace flatlite::cli
