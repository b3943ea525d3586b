// Samples from NumPy arrays.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/sample_stream.h"
#include "support/mapped_file.h"

namespace flatlite {

// An .npy or .npz file of many samples. In place of one array, an .npz may hold "name/0", "name/1"
// and so on for an input whose shape varies.
absl::StatusOr<std::unique_ptr<SampleStream>> OpenArraySamples(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs);

// An .npy or .npz file of one sample.
absl::StatusOr<std::unique_ptr<SampleStream>> OpenArraySample(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs);

}  // namespace flatlite
