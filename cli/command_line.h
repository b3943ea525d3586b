#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"

namespace flatlite::cli {

// Sets the options of the command that the arguments name, in the order given, and returns it.
// Returns null after printing the help, the version, the manual page or a shell's completions.
// Throws an Error on wrong usage.
Command* ParseCommandLine(const std::vector<std::unique_ptr<Command>>& commands,
                          const std::vector<std::string>& arguments, Console& console);

}  // namespace flatlite::cli
