#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>
#include <sstream>

#include "cli/completions.h"
#include "cli/manual_page.h"
#include "cli/values.h"
#include "flatlite/runtime.h"

namespace flatlite::cli {
namespace {

using DeclaredOptions = std::map<const CLI::Option*, Option>;

constexpr const char* kProgramSummary =
    "Converts TensorFlow SavedModels to .tflite files, and quantizes, checks and runs them.";

// The options that are in no command's table.
Option HelpOption() { return {"-h,--help", "", "Print this help message and exit"}; }
Option JsonOption() { return {"--json", "", "Print the result, or the error, as JSON"}; }
Option VersionOption() { return {"--version", "", "Print the version and exit"}; }
Option ManOption() { return {"--man", "", "Print the manual page, as a file for man"}; }
Option CompletionsOption() {
  return {"--completions", std::string(kShells),
          "Print a script that completes flatlite's options"};
}

// CLI11's own way to hide an option, an empty group, also leaves its name out of every error.
constexpr const char* kHiddenGroup = "hidden";

// Shows a value's name as the table has it, without CLI11's additions.
class PlainFormatter final : public CLI::Formatter {
 public:
  std::string make_group(std::string group, bool is_positional,
                         std::vector<const CLI::Option*> options) const override {
    if (group == kHiddenGroup) return "";
    return Formatter::make_group(std::move(group), is_positional, std::move(options));
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value = option->get_type_name();
    return value.empty() ? "" : ' ' + value;
  }
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_name();
  }
};

CLI::Option* Declare(const Option& option, CLI::App& app) {
  CLI::Option* declared =
      option.is_switch() ? app.add_flag(option.names) : app.add_option(option.names);
  return declared->description(option.help)->type_name(option.value);
}

void DeclareOptions(Command& command, CLI::App& app, DeclaredOptions& options) {
  Declare(JsonOption(), app)->disable_flag_override();
  for (const OptionGroup& group : command.Options()) {
    for (const Option& option : group.options) {
      CLI::Option* declared = Declare(option, app);
      declared->group(option.help.empty() ? kHiddenGroup : group.title);
      declared->take_all();
      options[declared] = option;
    }
  }
}

void RefuseExtras(const CLI::App& app) {
  std::vector<std::string> extras = app.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return;
  const auto flag = std::find_if(extras.begin(), extras.end(),
                                 [](const std::string& word) { return word.starts_with('-'); });
  if (flag == extras.end()) {
    throw UsageError(
        Quoted(extras[0]),
        " is one argument too many. An option takes one value, and an output goes after -o");
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string name = flag->substr(0, flag->find('='));
  const std::string hint = DidYouMean(name, known);
  throw UsageError(
      "there is no option ", Printable(name),
      !hint.empty() ? hint : Cat(". 'flatlite ", app.get_name(), " --help' lists them"));
}

void SetInOrder(const CLI::App& app, const DeclaredOptions& options) {
  std::map<const CLI::Option*, size_t> taken;
  for (const CLI::Option* given : app.parse_order()) {
    const auto option = options.find(given);
    if (option == options.end()) continue;
    if (taken[given] > 0 && !option->second.repeats() && !option->second.is_switch()) {
      throw UsageError(given->get_name(), " is given twice");
    }
    try {
      option->second.set(given->results().at(taken[given]++));
    } catch (const Error& error) {
      throw UsageError(given->get_name(), ": ", error.what());
    }
  }
}

Outline OutlineOfProgram(const std::vector<std::unique_ptr<Command>>& commands) {
  Outline outline;
  outline.program.help.summary = kProgramSummary;
  outline.program.groups.push_back(
      {"Options", {HelpOption(), VersionOption(), ManOption(), CompletionsOption()}});
  for (const auto& command : commands) {
    if (command->help().summary.empty()) continue;
    outline.commands.push_back(OutlineOf(*command, {JsonOption(), HelpOption()}));
  }
  return outline;
}

}  // namespace

Command* ParseCommandLine(const std::vector<std::unique_ptr<Command>>& commands,
                          const std::vector<std::string>& arguments, Console& console) {
  CLI::App app(kProgramSummary, "flatlite");
  app.formatter(std::make_shared<PlainFormatter>());
  app.get_formatter()->column_width(36);
  app.set_help_flag(HelpOption().names, HelpOption().help);
  app.set_version_flag(VersionOption().names, Cat("flatlite ", Version()))
      ->description(VersionOption().help);
  const CLI::Option* man = Declare(ManOption(), app)->disable_flag_override();
  const CLI::Option* completions = Declare(CompletionsOption(), app);
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // A path may start with / on Windows too.
  DeclaredOptions options;
  std::vector<std::string> names;
  for (const auto& command : commands) {
    const Command::Help help = command->help();
    CLI::App* subcommand = app.add_subcommand(help.name, help.summary);
    subcommand->footer("Examples:\n" + help.examples.substr(0, help.examples.size() - 1));
    subcommand->allow_extras();
    DeclareOptions(*command, *subcommand, options);
    if (help.summary.empty()) {
      subcommand->group("");
    } else {
      names.push_back(help.name);
    }
  }
  app.footer("'flatlite SUBCOMMAND --help' lists its options.");

  if (arguments.size() == 1 && arguments[0] == "help") {
    console.Print(app.help());
    return nullptr;
  }
  std::string problem = "a subcommand is missing";
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    if (man->count() + completions->count() > 0) {
      if (man->count() + completions->count() + app.get_subcommands().size() > 1) {
        throw UsageError("--man and --completions each stand alone");
      }
      const Outline outline = OutlineOfProgram(commands);
      console.Print(man->count() > 0 ? ManualPage(outline)
                                     : CompletionScript(outline, completions->results().at(0)));
      return nullptr;
    }
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    console.Print(text.str());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) {
      throw UsageError(error.what(), ". 'flatlite ", app.get_subcommands()[0]->get_name(),
                       " --help' lists the options");
    }
    if (arguments[0] == completions->get_name()) {
      throw UsageError("--completions takes one of ", Join(SplitAt(kShells, '|')));
    }
    if (!arguments[0].starts_with('-')) problem = Quoted(arguments[0]) + " is not a subcommand";
  }
  for (const auto& command : commands) {
    const CLI::App* subcommand = app.get_subcommand(command->help().name);
    if (!app.got_subcommand(subcommand)) continue;
    RefuseExtras(*subcommand);
    SetInOrder(*subcommand, options);
    return command.get();
  }
  throw UsageError(problem, ". Use one of ", Join(names), ", or --help");
}

}  // namespace flatlite::cli
