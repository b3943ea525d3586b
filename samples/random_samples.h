#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/sample_stream.h"

namespace flatlite {

// The same on every machine and pass. Real numbers are in [-1, 1). Integers of 8 bits take their
// whole range, and wider ones are 0 or 1, so that they index any table. An unknown batch size is 1,
// any other unknown size is 32, and an unknown rank is 2.
absl::StatusOr<std::unique_ptr<SampleStream>> RandomSamples(const std::vector<SampleInput>& inputs,
                                                            int64_t count);

}  // namespace flatlite
