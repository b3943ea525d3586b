#include "cli/outline.h"

namespace flatlite::cli {

std::vector<Option> CommandOutline::Flags() const {
  std::vector<Option> flags;
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      if (option.names.starts_with('-')) flags.push_back(option);
    }
  }
  return flags;
}

CommandOutline OutlineOf(Command& command, const std::vector<Option>& shared) {
  CommandOutline outline{command.help(), command.Options()};
  for (OptionGroup& group : outline.groups) {
    std::erase_if(group.options, [](const Option& option) { return option.help.empty(); });
  }
  std::vector<Option>& first = outline.groups.at(0).options;
  first.insert(first.end(), shared.begin(), shared.end());
  return outline;
}

}  // namespace flatlite::cli
