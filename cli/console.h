#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "flatlite/error.h"
#include "flatlite/samples.h"
#include "reports/wording.h"

namespace flatlite::cli {

// Results go to standard output, as text or as one JSON object. Warnings, errors and progress go to
// standard error, and progress only to a terminal.
class Console {
 public:
  explicit Console(bool json) : json_(json) {}

  bool json() const { return json_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  void Print(const std::string& text);
  void Warn(const std::string& message);
  void PrintError(const std::string& message);

  // They point at this console.
  Callbacks callbacks();

 private:
  using Clock = std::chrono::steady_clock;

  void ShowProgress(const std::string& stage, int64_t done, int64_t total);
  void ClearProgress();

  bool json_;
  std::vector<std::string> warnings_;
  // Quick work shows no progress.
  Clock::time_point next_progress_ = Clock::now() + std::chrono::milliseconds(400);
  bool progress_shown_ = false;
};

// Indented lines with aligned columns. `alignment` has an 'r' for each that is flush right.
std::string Table(const TableRows& rows, std::string_view alignment = "");

// "  input   image  float32 [?,28,28,1]" and so on, under the signature's name.
std::string DescribeSignatures(const std::vector<SignatureSpec>& signatures);

// A line for each output, and more for its labels. `first` names what it is measured against.
std::string DescribeOutputs(const AccuracyReport& report, std::string_view first);

}  // namespace flatlite::cli
