#include "support/program.h"

#include <unistd.h>

#include <csignal>

namespace flatlite {

std::vector<std::string> StartProgram(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);
  return {argv + 1, argv + argc};
}

bool StandardErrorIsTerminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace flatlite
