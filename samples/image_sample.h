#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "samples/open_samples.h"

namespace flatlite {

// Whether the input takes a single image, not a batch of them.
bool TakesAnImage(const SampleInput& input);

// Of each image that an input of this shape takes. Empty if it takes none.
std::optional<int> ImageChannelsOf(const Shape& batch);

// Decodes, resizes and normalizes an image for an input that takes one, with or without a batch
// axis and with its channels last, first or left out.
absl::StatusOr<Tensor> ImageSample(std::string_view bytes, const SampleInput& input,
                                   const ImageOptions& options);

}  // namespace flatlite
