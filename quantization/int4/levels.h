// Rounds a matrix to int4, in the forms that every kernel of LiteRT computes rightly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/tensor.h"

namespace flatlite::quantization {

// XNNPACK takes blocks only in multiples of this.
inline constexpr int64_t kBlockMultiple = 32;

struct Int4Form {
  // Falls back to one scale for each row where blocks do not divide the rows or cannot represent
  // them.
  static Int4Form For(const Tensor& matrix, int64_t block_size, bool is_multiplied);

  int64_t block_size = 0;
  float lowest = -8;
  static constexpr float kHighest = 7;
};

// The scales of least error. `importance` weighs the columns' errors, and may be empty.
QuantizationPtr ChooseInt4Scales(const Tensor& matrix, Int4Form form,
                                 std::span<const float> importance);

// The int4 level nearest to `steps`, a weight divided by its scale. NaN gives the lowest.
inline float Int4Level(float steps, float lowest) {
  steps = steps > lowest ? steps : lowest;
  steps = steps < Int4Form::kHighest ? steps : Int4Form::kHighest;
  return static_cast<float>(static_cast<int>(steps + 8.5F) - 8);
}

// Deferred, so that the results of a large model are not all held at once.
Tensor RoundToInt4(const Tensor& matrix, Int4Form form);

// A power of two, of which the scales of one row's blocks are whole multiples from 1 to 255. So
// float16 holds them exactly, as does the bfloat16 that XNNPACK turns them into.
float UnitOfBlockScales(std::span<const float> scales);

}  // namespace flatlite::quantization
