#include "reports/markdown.h"

#include "reports/wording.h"
#include "support/control_characters.h"
#include "support/text.h"

namespace flatlite {
namespace {

// Any ASCII punctuation may be escaped, and then is neither markup nor a link.
std::string MarkdownText(std::string_view text) {
  std::string escaped;
  for (const char c : EscapeControls(text)) {
    if (std::string_view("\\`*_[]<>|&~#!$@:").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// Indented code has no closing mark that the text could hold.
std::string MarkdownCode(std::string_view text) {
  std::string block = "    ";
  for (const char c : EscapeControls(text, "\n")) block += c == '\n' ? "\n    " : Cat(c);
  return block + '\n';
}

std::vector<std::string> SummaryRow(const Outcome& outcome) {
  std::vector<std::string> row{MarkdownText(outcome.output), "**failed**", "", "", "", ""};
  if (outcome.error) return row;
  row[1] = outcome.report ? "converted" : "up to date";
  row[2] = FormatBytes(outcome.bytes);
  if (!outcome.report) return row;
  const ConversionReport& report = *outcome.report;
  row[3] = report.quantize;
  if (const std::optional<double> sqnr = LowestSqnr(report)) row[4] = Decibels(*sqnr);
  if (report.file.arena) row[5] = FormatBytes(report.file.arena->bytes);
  if (report.micro_arena_bytes) row[5] = FormatBytes(*report.micro_arena_bytes);
  return row;
}

}  // namespace

std::string MarkdownRow(const Outcome& outcome) {
  return Cat("| ", Join(SummaryRow(outcome), " | "), " |\n");
}

std::string MarkdownNotes(const std::vector<Outcome>& outcomes) {
  std::string text;
  for (const Outcome& outcome : outcomes) {
    const auto note = [&](std::string_view title, const std::string& message) {
      text += Cat('\n', title, MarkdownText(outcome.output), ":\n\n", MarkdownCode(message));
    };
    if (outcome.error) note("Error in ", outcome.error->what());
    if (outcome.report && outcome.report->repair)
      note("Repair of ", DescribeRepair(*outcome.report->repair));
    for (const std::string& warning : outcome.warnings) note("Warning for ", warning);
  }
  return text + '\n';
}

}  // namespace flatlite
