#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "support/output_file.h"

namespace flatlite {

// The files that one command writes. None appears before all are complete.
class OutputSet {
 public:
  // Fails at once where the path cannot be written, or is in the set already.
  absl::StatusOr<OutputFile*> Add(const std::string& path);

  // Fails if an output would replace one of these, under any name.
  absl::Status RefuseToReplace(const std::vector<std::string>& inputs) const;

  // Fails if an input has changed. `last_step` runs when all are safely stored, and may throw.
  absl::Status Commit(const std::function<void()>& last_step = {});

  const std::vector<std::string>& paths() const { return paths_; }

 private:
  std::vector<std::string> paths_;
  std::vector<std::unique_ptr<OutputFile>> files_;
};

}  // namespace flatlite
