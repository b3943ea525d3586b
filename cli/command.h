// A subcommand is a table of options and a function. The same tables serve the command line and
// flatlite.toml.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/console.h"

namespace flatlite::cli {

// Takes one value as the user wrote it; a switch gets "true" or "false". Throws an Error.
using Setter = std::function<void(const std::string& value)>;

struct Option {
  std::string names;  // "-o,--output", or "MODEL" for a positional argument.
  std::string value;  // As --help calls it. Empty for a switch; ends in "..." if it repeats.
  std::string help;   // Empty hides it from --help.
  Setter set;

  bool is_switch() const { return value.empty() && names.starts_with('-'); }
  bool repeats() const { return value.ends_with("..."); }
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

// Its setters point at its members, so it stays where it was made.
class Command {
 public:
  struct Help {
    std::string name;
    std::string summary;  // Empty hides the command from --help.
    std::string examples;
  };

  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  virtual Help help() const = 0;
  virtual std::vector<OptionGroup> Options() = 0;
  // Returns the exit code, or throws an Error.
  virtual int Run(Console& console) = 0;
};

std::unique_ptr<Command> MakeConvertCommand();
std::unique_ptr<Command> MakeBuildCommand();
std::unique_ptr<Command> MakeModesCommand();
std::unique_ptr<Command> MakeInspectCommand();
std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeCompareCommand();
std::unique_ptr<Command> MakeBenchCommand();
std::unique_ptr<Command> MakeServeCommand();

}  // namespace flatlite::cli
