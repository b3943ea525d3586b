// What --help lists, in the form that the completions and the manual page are written from.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace flatlite::cli {

struct CommandOutline {
  Command::Help help;
  std::vector<OptionGroup> groups;

  // All but the positional arguments.
  std::vector<Option> Flags() const;
};

struct Outline {
  CommandOutline program;
  std::vector<CommandOutline> commands;
};

// Leaves out the hidden options, and puts `shared` at the end of the first group.
CommandOutline OutlineOf(Command& command, const std::vector<Option>& shared);

}  // namespace flatlite::cli
