// Options that several subcommands have.
#pragma once

#include "cli/command.h"
#include "flatlite/tools.h"

namespace flatlite::cli {

OptionGroup SelectionOptions(ModelSelection& select);
OptionGroup ImageOptionGroup(ImageSettings& images);
// `input_help` says what happens without --input.
OptionGroup FeedOptionGroup(FeedOptions& feed, const std::string& input_help);

// Throws unless FILE was given, and is not a SavedModel.
void RequireTfliteFile(const std::string& path);

Option TagsOption(std::vector<std::string>& tags);
Option ThreadsOption(int& threads);
Option LoopBoundOption(RunnerOptions& runner);

}  // namespace flatlite::cli
