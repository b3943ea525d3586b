// The names that unfinished outputs have where the file system has no nameless files.
#pragma once

#include <string>

namespace flatlite {

void RememberTemporaryName(const std::string& path);
void ForgetTemporaryName(const std::string& path);

// Has a signal that ends the process remove those files first. For a program to call, since a
// library must not take over signals.
void RemoveTemporaryFilesOnSignals();

}  // namespace flatlite
