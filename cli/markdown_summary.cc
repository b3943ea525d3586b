#include "cli/markdown_summary.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "cli/values.h"
#include "reports/markdown.h"
#include "support/output_file.h"
#include "support/paths.h"

namespace flatlite::cli {
namespace {

bool IsBinaryFile(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(PathOf(path), ignored)) return false;
  std::string start(4096, ' ');
  std::ifstream(PathOf(path), std::ios::binary).read(start.data(), std::ssize(start));
  return start.find('\0') != std::string::npos;
}

Error SummaryUnwritable(const std::string& path) {
  const std::string why = std::strerror(errno);
  return {ErrorKind::kBadInput, Cat("cannot write --summary ", Quoted(path), ": ", why)};
}

Error SummaryPathTaken(const std::string& path) {
  return UsageError("--summary ", Quoted(path),
                    " is an input, an output or not text. Choose another path");
}

}  // namespace

Option SummaryOption(std::string& path) {
  return {"--summary", "FILE.md", "Append the result as Markdown, for a CI job's page",
          SetText(path)};
}

MarkdownSummary::MarkdownSummary(std::string path, const std::vector<std::string>& files)
    : path_(std::move(path)) {
  if (path_.empty()) return;
  RefuseToTouch(files);
  if (IsBinaryFile(path_)) Fail(SummaryPathTaken(path_));
  file_.reset(OpenToAppend(path_));
  if (file_ == nullptr) Fail(SummaryUnwritable(path_));
}

void MarkdownSummary::RefuseToTouch(const std::vector<std::string>& files) {
  for (const std::string& other : files) {
    if (AreSameFile(path_, other) || AreSamePlace(path_, other)) Fail(SummaryPathTaken(path_));
  }
}

void MarkdownSummary::AddConversion(const ConversionReport& report) {
  if (path_.empty()) return;
  RefuseToTouch(report.files_read);
  RefuseToTouch(report.files_written);
  AddRow({report.model, report.output, report.file.bytes, report});
}

void MarkdownSummary::AddRow(const Outcome& outcome) {
  if (!std::exchange(has_rows_, true)) Append(std::string(kMarkdownHeading));
  Append(MarkdownRow(outcome));
}

void MarkdownSummary::Finish(const std::vector<Outcome>& outcomes) {
  Append(MarkdownNotes(outcomes));
}

void MarkdownSummary::Append(const std::string& text) {
  if (path_.empty()) return;
  if (file_ == nullptr) throw Error(*failure_);
  if (std::fputs(text.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0) {
    Fail(SummaryUnwritable(path_));
  }
}

void MarkdownSummary::Fail(const Error& error) {
  file_.reset();
  failure_ = error;
  throw Error(error);
}

}  // namespace flatlite::cli
