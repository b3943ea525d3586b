// Streams made from other streams.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "samples/sample_stream.h"

namespace flatlite {

// The first `count` samples.
std::unique_ptr<SampleStream> FirstSamples(std::unique_ptr<SampleStream> samples, int64_t count);

// The batch size that all inputs have fixed, or 1.
int64_t FixedBatchSize(const std::vector<SampleInput>& inputs);

// The inputs as they would be with a batch size of 1.
std::vector<SampleInput> WithBatchOfOne(std::vector<SampleInput> inputs);

// Joins every `batch_size` samples along their first axis.
std::unique_ptr<SampleStream> InBatches(std::unique_ptr<SampleStream> samples, int64_t batch_size);

}  // namespace flatlite
