#include "cli/console.h"

#include <algorithm>
#include <cstdio>

#include "support/control_characters.h"
#include "support/program.h"
#include "support/text.h"

namespace flatlite::cli {
namespace {

void WriteToStderr(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
  std::fflush(stderr);
}

// In characters, not in bytes of UTF-8.
size_t TextWidth(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

void Console::Print(const std::string& text) {
  ClearProgress();
  const std::string shown = EscapeControls(text, "\n");
  std::fwrite(shown.data(), 1, shown.size(), stdout);
  std::fflush(stdout);
}

void Console::Warn(const std::string& message) {
  warnings_.push_back(message);
  ClearProgress();
  WriteToStderr(Cat("warning: ", EscapeControls(message, "\n"), '\n'));
}

void Console::PrintError(const std::string& message) {
  ClearProgress();
  WriteToStderr(Cat("error: ", EscapeControls(message, "\n"), '\n'));
}

Callbacks Console::callbacks() {
  Callbacks callbacks{.on_warning = [this](const std::string& message) { Warn(message); }};
  if (StandardErrorIsTerminal()) {
    callbacks.on_progress = [this](const std::string& stage, int64_t done, int64_t total) {
      ShowProgress(stage, done, total);
    };
  }
  return callbacks;
}

void Console::ShowProgress(const std::string& stage, int64_t done, int64_t total) {
  if (Clock::now() < next_progress_) return;
  next_progress_ = Clock::now() + std::chrono::milliseconds(100);
  std::string line = stage;
  if (total > 0) {
    constexpr int64_t kBarWidth = 24;
    const int64_t filled = std::clamp<int64_t>(kBarWidth * done / total, 0, kBarWidth);
    line += Cat(" [", std::string(filled, '#'), std::string(kBarWidth - filled, '.'), "] ", done,
                '/', total);
  } else if (done > 0) {
    line += Cat(' ', done);
  }
  WriteToStderr(Cat('\r', line, "\x1b[K"));
  progress_shown_ = true;
}

void Console::ClearProgress() {
  if (progress_shown_) WriteToStderr("\r\x1b[K");
  progress_shown_ = false;
}

std::string Table(const TableRows& rows, std::string_view alignment) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], TextWidth(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - TextWidth(row[i]), ' ');
      const bool right = i < alignment.size() && alignment[i] == 'r';
      text += right ? Cat("  ", padding, row[i]) : Cat("  ", row[i], padding);
    }
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

std::string DescribeSignatures(const std::vector<SignatureSpec>& signatures) {
  std::string text;
  for (const SignatureSpec& signature : signatures) {
    TableRows rows;
    for (const TensorSpec& input : signature.inputs) {
      rows.push_back({"input", Printable(input.name), DescribeTensor(input)});
    }
    for (const TensorSpec& output : signature.outputs) {
      rows.push_back({"output", Printable(output.name), DescribeTensor(output)});
    }
    text += Cat("signature ", Printable(signature.name), '\n', Table(rows));
  }
  return text;
}

std::string DescribeOutputs(const AccuracyReport& report, std::string_view first) {
  const bool several_signatures = !report.outputs.empty() && report.outputs.front().signature !=
                                                                 report.outputs.back().signature;
  TableRows rows;
  for (const OutputAccuracy& output : report.outputs) {
    rows.push_back(
        {Printable(several_signatures ? Cat(output.signature, '/', output.name) : output.name),
         DescribeAccuracy(output)});
    if (!output.labels) continue;
    rows.push_back({"", DescribeLabels(*output.labels, first)});
    for (const ClassAccuracy& one : output.labels->worst_classes) {
      rows.push_back({"", Cat(DescribeClass(one), " falls from ", one.expected_right, " to ",
                              one.actual_right, " of ", one.rows)});
    }
  }
  return Table(rows);
}

}  // namespace flatlite::cli
