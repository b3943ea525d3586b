// The patches of input that a layer's rows of weights meet, with padding as zeros.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/tensor.h"
#include "quantization/layer.h"

namespace flatlite::quantization {

struct PatchSum {
  std::vector<double> sums;  // [taps][inputs], in real numbers.
  int64_t count = 0;

  void Add(const PatchSum& other);
  std::vector<double> Mean() const;
};

// Of every patch of a float32, int8 or int16 input, where the layer's result has `output_dims`.
// Empty if the input has other channels than the layer expects.
PatchSum SumPatches(const Weighted& layer, const Tensor& input, const Ints& output_dims);

// Appends up to `count` patches, spread over the input, as real numbers. `seed` shifts the choice.
void SamplePatches(const Weighted& layer, const Tensor& input, const Ints& output_dims,
                   int64_t count, int64_t seed, std::vector<float>& patches);

}  // namespace flatlite::quantization
