// Fits what a file holds to what an input takes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/sample_stream.h"

namespace flatlite {

// How an array divides into samples.
struct SampleLayout {
  int64_t count = 0;
  Ints dims;  // Of each.
  bool cut_from_batch_axis = false;
};

// For an array whose first axis counts samples.
absl::StatusOr<SampleLayout> LayOutSamples(const Ints& array, const SampleInput& input);

// For an array that is one sample, with or without its batch axis.
absl::StatusOr<SampleLayout> LayOutOneSample(const Ints& array, const SampleInput& input);

// Converts to the input's element type, and fails where that would change an integer. Numbers for a
// quantized input are taken as stored if they have its type already, and are otherwise quantized.
// Unless they may `saturate`, that fails for one that lies outside the range by more than half its
// width.
absl::StatusOr<Tensor> ConvertElements(const Tensor& tensor, const SampleInput& input,
                                       bool saturate = false);

// "'image' (float32 [?,28,28,1])".
std::string ToString(const SampleInput& input);

}  // namespace flatlite
