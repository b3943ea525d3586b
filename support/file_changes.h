// What each system supplies to InputWatch.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace flatlite {

// A file's identity, size and times.
using FileVersion = std::array<int64_t, 7>;

// Empty if there is no such file.
std::optional<FileVersion> VersionOfFile(const std::string& path);

// Between these two, a page of a watched file that was cut short reads as zeros. Calls may nest.
void StartCatchingLostPages();
void StopCatchingLostPages();

}  // namespace flatlite
