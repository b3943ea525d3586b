#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "graph/tensor.h"
#include "support/output_file.h"

namespace flatlite {

// An array whose elements are those of its parts, one after another. There is at least one part.
struct NamedArray {
  std::string name;
  Ints dims;
  std::vector<Tensor> parts;
};

// Lays out what one output gave for each sample: end to end along the batch axis if `batch_size` is
// not zero and is its first dimension, else stacked; as "name/0", "name/1" and so on if it varies.
std::vector<NamedArray> ArrangeResults(const std::string& name, std::vector<Tensor> results,
                                       int64_t batch_size);

absl::Status WriteNpz(std::span<const NamedArray> arrays, ByteSink& sink);

}  // namespace flatlite
