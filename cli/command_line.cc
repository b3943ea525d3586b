#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <map>
#include <sstream>

#include "cli/values.h"
#include "flatlite/runtime.h"

namespace flatlite::cli {
namespace {

using Setters = std::map<const CLI::Option*, Setter>;

// Shows a value's name as the table has it, without CLI11's additions.
class PlainFormatter final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string value = option->get_type_name();
    return value.empty() ? "" : ' ' + value;
  }
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_name();
  }
};

void DeclareOptions(Command& command, CLI::App& app, Setters& setters) {
  app.add_flag("--json")->description("Print the result, or the error, as JSON");
  for (const OptionGroup& group : command.Options()) {
    for (const Option& option : group.options) {
      CLI::Option* declared =
          option.is_switch() ? app.add_flag(option.names) : app.add_option(option.names);
      declared->description(option.help)->type_name(option.value);
      declared->group(option.help.empty() ? "" : group.title);
      if (option.repeats()) declared->take_all();
      setters[declared] = option.set;
    }
  }
}

void SetInOrder(const CLI::App& app, const Setters& setters) {
  std::map<const CLI::Option*, size_t> taken;
  for (const CLI::Option* option : app.parse_order()) {
    const auto setter = setters.find(option);
    if (setter == setters.end()) continue;
    try {
      setter->second(option->results().at(taken[option]++));
    } catch (const Error& error) {
      throw UsageError(option->get_name(), ": ", error.what());
    }
  }
}

}  // namespace

Command* ParseCommandLine(const std::vector<std::unique_ptr<Command>>& commands, int argc,
                          char** argv, Console& console) {
  CLI::App app(
      "Converts TensorFlow SavedModels to .tflite files, and quantizes, checks and runs them.",
      "flatlite");
  app.formatter(std::make_shared<PlainFormatter>());
  app.get_formatter()->column_width(36);
  app.set_version_flag("--version", Cat("flatlite ", Version()));
  app.require_subcommand(0, 1);
  Setters setters;
  std::vector<std::string> names;
  for (const auto& command : commands) {
    const Command::Help help = command->help();
    CLI::App* subcommand = app.add_subcommand(help.name, help.summary);
    subcommand->footer("Examples:\n" + help.examples.substr(0, help.examples.size() - 1));
    DeclareOptions(*command, *subcommand, setters);
    names.push_back(help.name);
  }
  app.footer("'flatlite SUBCOMMAND --help' lists its options.");

  std::string problem = "a subcommand is missing";
  try {
    app.parse(argc, argv);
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
    problem = Quoted(argv[1]) + " is not a subcommand";
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!app.got_subcommand(names[i])) continue;
    SetInOrder(*app.get_subcommand(names[i]), setters);
    return commands[i].get();
  }
  throw UsageError(problem, ". Use one of ", Join(names), ", or --help");
}

}  // namespace flatlite::cli
