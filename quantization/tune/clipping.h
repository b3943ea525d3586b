// Gives up a tensor's rare extremes for finer steps everywhere else.
#pragma once

#include <cstdint>
#include <vector>

#include "quantization/measure/statistics.h"

namespace flatlite::quantization {

// How often an int8 tensor took each of its levels.
struct LevelCounts {
  QuantizationPtr parameters;  // Null until something is counted.
  std::vector<int64_t> counts;

  // Counts a part of a large tensor, the smaller the more `tensors` there are in all.
  void Add(const Tensor& tensor, int64_t tensors);
};

// The range with the least squared error, where the error of clipping counts `caution` times.
Range LeastErrorRange(const LevelCounts& levels, double caution);

// Widens the ranges of values with so few calibration numbers that new data will exceed them. In
// int16, which has levels to spare, it widens all. Returns whether it widened any.
bool AddHeadroom(const Model& model, DType activations, Statistics& statistics);

// Narrows the ranges of the values that were counted.
void ClipRanges(const Model& model, const ValueTable<LevelCounts>& levels, double caution,
                Statistics& statistics);

}  // namespace flatlite::quantization
