// Streams made from other streams.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "samples/open_samples.h"

namespace flatlite {

// Applies the cap on samples, and joins each `batch_size` of `rows` along the first axis into one
// sample. To spread its picks over a stream of unknown length, it counts the stream first.
absl::StatusOr<std::unique_ptr<SampleStream>> Capped(std::unique_ptr<SampleStream> rows,
                                                     const SampleOptions& options,
                                                     int64_t batch_size = 1);

// The batch size that all inputs have fixed, or 1.
int64_t FixedBatchSize(const std::vector<SampleInput>& inputs);

// The inputs as they would be with a batch size of 1.
std::vector<SampleInput> WithBatchOfOne(std::vector<SampleInput> inputs);

}  // namespace flatlite
