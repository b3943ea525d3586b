// How a program meets its system. Not for use inside a library.
#pragma once

#include <string>
#include <vector>

namespace flatlite {

// Makes paths and the console speak UTF-8, lets the standard streams pass bytes unchanged, and has
// a write past a limit on file size fail with an error. Returns the arguments after the program's
// name, in UTF-8.
std::vector<std::string> StartProgram(int argc, char** argv);

// Whether standard error is a terminal that takes escape sequences.
bool StandardErrorIsTerminal();

}  // namespace flatlite
