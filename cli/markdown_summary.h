// A table of conversions for a CI job's page.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "reports/outcome.h"

namespace flatlite::cli {

Option SummaryOption(std::string& path);

// Appends, since the steps of a job share one such file. With an empty path it does nothing. Each
// method throws an Error if it cannot write.
class MarkdownSummary {
 public:
  // Opens the file, so that a wrong path fails before any work.
  MarkdownSummary(std::string path, const std::vector<std::string>& files);

  // For ConvertOptions::before_replacing, so that a failure here leaves the earlier outputs.
  void AddConversion(const ConversionReport& report);
  void AddRow(const Outcome& outcome);
  // Ends the table, and lists the errors and warnings under it.
  void Finish(const std::vector<Outcome>& outcomes);

 private:
  void RefuseToTouch(const std::vector<std::string>& files);
  void Append(const std::string& text);
  // Every later write fails likewise.
  [[noreturn]] void Fail(const Error& error);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::optional<Error> failure_;
  bool has_rows_ = false;
};

}  // namespace flatlite::cli
