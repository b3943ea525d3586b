// Samples from a CSV file, one a row.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/open_samples.h"
#include "support/mapped_file.h"

namespace flatlite {

// Inputs take the columns headed by their names, as "age" or, for more than one element, "pixel_0",
// "pixel_1" and so on. A sole numeric input needs no names, and then takes all but the labels.
absl::StatusOr<std::unique_ptr<SampleStream>> OpenCsvSamples(
    const std::string& path, const std::shared_ptr<const MappedFile>& file,
    const std::vector<SampleInput>& inputs, const SampleOptions& options);

}  // namespace flatlite
