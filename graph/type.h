#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "graph/dtype.h"
#include "graph/shape.h"

namespace flatlite {

// real = scale * (integer - zero point), with one pair for the tensor or one for each channel.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int axis = 0;  // The channels' axis, where there are several pairs.
  // If not zero, each run of so many elements along the rows of an int4 matrix has a pair.
  int block_size = 0;

  bool per_channel() const { return scales.size() > 1; }
  float scale(int64_t channel = 0) const { return scales[per_channel() ? channel : 0]; }
  int64_t zero_point(int64_t channel = 0) const { return zero_points[per_channel() ? channel : 0]; }
  bool operator==(const Quantization&) const = default;
};

// Null for a tensor that is not quantized.
using QuantizationPtr = std::shared_ptr<const Quantization>;

QuantizationPtr PerTensor(float scale, int64_t zero_point);
// Symmetric: every zero point is 0.
QuantizationPtr PerChannel(std::vector<float> scales, int axis);
// Symmetric too.
QuantizationPtr InBlocks(std::vector<float> scales, int block_size);
bool SameQuantization(const QuantizationPtr& a, const QuantizationPtr& b);

struct Type {
  DType dtype = DType::kF32;
  Shape shape;
  QuantizationPtr quantization;
};

// "f32[s1,8]", "i8[1,8]{0.5:-128}", "i8[2,8]{0.5:0,0.25:0@0}", "i4[1,64]{1:0,2:0/32}".
std::string ToString(const Type& type);

}  // namespace flatlite
