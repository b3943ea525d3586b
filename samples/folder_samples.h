// Samples that have a file each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/open_samples.h"

namespace flatlite {

struct SampleFiles {
  std::vector<std::string> paths;
  // The folders at the top in sorted order, and for each path the one that it lies under, or -1.
  std::vector<std::string> folders;
  Ints folder_of_path;
};

// The arrays or images in a folder and in those under it, in the natural order of their paths.
absl::StatusOr<SampleFiles> ListSampleFiles(const std::string& folder);

absl::StatusOr<std::unique_ptr<SampleStream>> OpenSampleFiles(SampleFiles files,
                                                              std::vector<SampleInput> inputs,
                                                              SampleOptions options);

}  // namespace flatlite
