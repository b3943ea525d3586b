// Samples that have a file each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/open_samples.h"

namespace flatlite {

// The arrays and images in a folder and in those under it, in the natural order of their paths.
absl::StatusOr<std::vector<std::string>> ListSampleFiles(const std::string& folder);

absl::StatusOr<std::unique_ptr<SampleStream>> OpenSampleFiles(std::vector<std::string> paths,
                                                              std::vector<SampleInput> inputs,
                                                              const SampleOptions& options);

}  // namespace flatlite
