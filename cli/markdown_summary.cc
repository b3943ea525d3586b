#include "cli/markdown_summary.h"

#include <filesystem>
#include <fstream>

#include "cli/values.h"

namespace flatlite::cli {
namespace {

// Any ASCII punctuation may be escaped, and then is neither markup nor a link.
std::string MarkdownText(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~#!$@:").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' || c == '\r' ? ' ' : c;
  }
  return escaped;
}

// Indented code has no closing mark that the text could hold.
std::string MarkdownCode(std::string_view text) {
  std::string block = "    ";
  for (const char c : text) block += c == '\n' || c == '\r' ? "\n    " : Cat(c);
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

std::string MarkdownSummary(const std::vector<Outcome>& outcomes) {
  std::string text =
      "### flatlite\n\n| File | Result | Size | Quantization | Lowest SQNR | Arena |\n"
      "|---|---|--:|---|--:|--:|\n";
  for (const Outcome& outcome : outcomes)
    text += Cat("| ", Join(SummaryRow(outcome), " | "), " |\n");
  for (const Outcome& outcome : outcomes) {
    const std::string name = MarkdownText(outcome.output);
    if (outcome.error)
      text += Cat("\nError in ", name, ":\n\n", MarkdownCode(outcome.error->what()));
    if (!outcome.report) continue;
    for (const std::string& warning : outcome.report->warnings) {
      text += Cat("\nWarning for ", name, ":\n\n", MarkdownCode(warning));
    }
  }
  return text + '\n';
}

}  // namespace

Option SummaryOption(std::string& path) {
  return {"--summary", "FILE.md", "Append the result as Markdown, for a CI job's page",
          SetText(path)};
}

void CheckSummaryPath(const std::string& path, const std::vector<std::string>& files) {
  namespace fs = std::filesystem;
  if (path.empty()) return;
  std::error_code ignored;
  bool taken = false;
  for (const std::string& other : files) {
    taken |= fs::equivalent(path, other, ignored) ||
             fs::weakly_canonical(fs::absolute(path, ignored), ignored) ==
                 fs::weakly_canonical(fs::absolute(other, ignored), ignored);
  }
  if (fs::is_regular_file(path, ignored)) {
    std::string start(4096, ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    taken |= start.find('\0') != std::string::npos;
  }
  if (taken) {
    throw UsageError("--summary ", Quoted(path),
                     " is an input, an output or not text. Choose another path");
  }
  if (!fs::is_directory(fs::absolute(path, ignored).parent_path(), ignored)) {
    throw Error(ErrorKind::kBadInput,
                Cat("the folder for --summary ", Quoted(path), " does not exist"));
  }
}

void AppendSummary(const std::string& path, const std::vector<Outcome>& outcomes) {
  if (path.empty()) return;
  std::ofstream file(path, std::ios::app | std::ios::binary);
  if (!(file << MarkdownSummary(outcomes)).flush()) {
    throw Error(ErrorKind::kBadInput, Cat("cannot write the summary to ", Quoted(path)));
  }
}

}  // namespace flatlite::cli
