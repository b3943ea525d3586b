// Tells whether a conversion would write what is there already. It goes by content, not by time,
// since a fresh checkout makes every file new.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/manifest.h"

namespace flatlite::cli {

// The hidden file ".NAME.stamp" beside the output. It must describe the inputs that were converted,
// not those that are there afterwards, so it is made in three steps.
class Stamp {
 public:
  explicit Stamp(const ManifestEntry& entry) : entry_(entry) {}

  // Those of the conversion that wrote the output. Empty if it must be converted again.
  std::optional<std::vector<std::string>> WarningsIfUpToDate() const;

  // Before the conversion.
  void NoteFolders();
  // At its end, while a change to a file that it read still fails it.
  void NoteInputs(const ConversionReport& report);
  // After it.
  void Write(const ConversionReport& report);

 private:
  const ManifestEntry& entry_;
  std::map<std::string, std::string> folder_digests_;
  std::string input_lines_;
};

}  // namespace flatlite::cli
