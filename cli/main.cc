#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>

#include "cli/command_line.h"
#include "cli/json_output.h"
#include "cli/tflite_convert_flags.h"
#include "support/errors.h"
#include "support/heap.h"
#include "support/program.h"
#include "support/temporary_names.h"
#include "support/text.h"

namespace flatlite::cli {
namespace {

int RunCommandLine(const std::vector<std::string>& words, Console& console) {
  std::vector<std::unique_ptr<Command>> commands;
  for (const auto make :
       {MakeConvertCommand, MakeBuildCommand, MakeModesCommand, MakeInspectCommand, MakeRunCommand,
        MakeCompareCommand, MakeBenchCommand, MakeServeCommand}) {
    commands.push_back(make());
  }
  Command* command = ParseCommandLine(commands, RespellTfliteConvertCall(words), console);
  const int code = command == nullptr ? 0 : command->Run(console);
  if (std::ferror(stdout) != 0)
    throw Error(ErrorKind::kBadInput, "cannot write to standard output");
  return code;
}

int Fail(const Error& error, Console& console) {
  console.PrintError(error.what());
  if (console.json()) console.Print(ToJson(error, console));
  return static_cast<int>(error.kind);
}

}  // namespace
}  // namespace flatlite::cli

int main(int argc, char** argv) {
  using flatlite::Error;
  flatlite::TuneHeap();
  const std::vector<std::string> words = flatlite::StartProgram(argc, argv);
  flatlite::RemoveTemporaryFilesOnSignals();
  // Found before parsing, so that wrong usage is reported as JSON too.
  flatlite::cli::Console console(std::any_of(words.begin(), words.end(), [](std::string_view word) {
    return word == "--json" || word == "--json=true";
  }));
  try {
    return flatlite::WithinMemory([&] { return flatlite::cli::RunCommandLine(words, console); });
  } catch (const Error& error) {
    return flatlite::cli::Fail(error, console);
  } catch (const std::exception& fault) {
    return flatlite::cli::Fail(
        Error(flatlite::ErrorKind::kInternal, flatlite::Cat("internal: ", fault.what())), console);
  }
}
