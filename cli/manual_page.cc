#include "cli/manual_page.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "cli/values.h"
#include "flatlite/runtime.h"

namespace flatlite::cli {
namespace {

constexpr std::pair<ErrorKind, std::string_view> kExitCodes[] = {
    {ErrorKind::kBadInput, "A file cannot be read or written, or is damaged"},
    {ErrorKind::kWrongUsage, "Wrong usage"},
    {ErrorKind::kUnsupported, "The model is not supported, or is past a limit"},
    {ErrorKind::kBudgetMissed, "A check or budget was missed"},
    {ErrorKind::kInternal, "A fault in flatlite"}};

// Text that roff neither takes for a request nor turns into typographic quotes and hyphens.
std::string Roff(std::string_view text) {
  return Cat(text.starts_with('.') ? "\\&" : "",
             absl::StrReplaceAll(std::string(text), {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}}));
}

std::string RoffBold(std::string_view text) { return Cat("\\fB", Roff(text), "\\fR"); }
std::string RoffItalic(std::string_view text) { return Cat("\\fI", Roff(text), "\\fR"); }

std::string RoffItem(const std::string& term, std::string_view meaning) {
  return Cat(".TP\n", term, '\n', Roff(meaning), ".\n");
}

std::string RoffOptions(const OptionGroup& group) {
  std::string text;
  for (const Option& option : group.options) {
    std::string term = option.names.starts_with('-') ? RoffBold(Join(SplitAt(option.names, ',')))
                                                     : RoffItalic(option.names);
    if (!option.value.empty()) term += ' ' + RoffItalic(option.value);
    text += RoffItem(term, option.help);
  }
  return text;
}

std::string RoffSynopsis(const CommandOutline& command) {
  std::string text =
      Cat(RoffBold("flatlite " + command.help.name), " [", RoffItalic("OPTIONS"), ']');
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      if (!option.names.starts_with('-')) text += ' ' + RoffItalic(option.names);
    }
  }
  return text + '\n';
}

std::string RoffSection(const CommandOutline& command) {
  std::string text = Cat(".SH \"FLATLITE ", absl::AsciiStrToUpper(command.help.name), "\"\n",
                         Roff(command.help.summary), ".\n");
  for (const OptionGroup& group : command.groups) {
    if (group.options.empty()) continue;
    text += Cat(".SS \"", Roff(group.title), "\"\n", RoffOptions(group));
  }
  text += ".SS Examples\n";
  for (const std::string& example : SplitAt(command.help.examples, '\n')) {
    if (!example.empty()) text += Cat(RoffBold(example), "\n.br\n");
  }
  return text.substr(0, text.rfind(".br\n"));
}

}  // namespace

std::string ManualPage(const Outline& outline) {
  std::vector<std::string> synopses;
  std::string sections;
  for (const CommandOutline& command : outline.commands) {
    synopses.push_back(RoffSynopsis(command));
    sections += RoffSection(command);
  }
  std::string exit_codes = RoffItem(RoffBold("0"), "Done");
  for (const auto& [kind, meaning] : kExitCodes) {
    exit_codes += RoffItem(RoffBold(Cat(static_cast<int>(kind))), meaning);
  }
  // No date, so that every build writes the same page. No hyphenation, which would split flags.
  return Cat(".TH FLATLITE 1 \"\" \"flatlite ", Version(), R"roff(" "User Commands"
.nh
.ad l
.SH NAME
flatlite \- convert TensorFlow SavedModels to .tflite files
.SH SYNOPSIS
)roff",
             Join(synopses, ".br\n"), ".SH DESCRIPTION\n", Roff(outline.program.help.summary),
             R"roff(
It needs no TensorFlow.
Where it cannot be exact, it refuses and says why.
.PP
Results go to standard output, and progress, warnings and errors to standard error.
After a failure, an existing output is untouched.
An option whose value ends in three dots may be repeated.
.SH OPTIONS
)roff",
             RoffOptions(outline.program.groups.at(0)), sections, ".SH \"EXIT STATUS\"\n",
             exit_codes, R"roff(.SH "SEE ALSO"
The folder \fIdocs\fR of flatlite\(aqs sources has tutorials and the whole reference.
)roff");
}

}  // namespace flatlite::cli
