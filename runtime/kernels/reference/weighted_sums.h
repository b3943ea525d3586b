// The arithmetic of convolutions and matrix products, apart from their geometry: in float32, in
// integers, or hybrid, where a float32 input is quantized on the way to int8 weights.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "graph/ops/activation.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::reference {

// How one position of the input adds to the sums of all output channels. In elements.
struct Mixing {
  int64_t groups = 1;
  int64_t depth = 0;     // Input channels in a group.
  int64_t channels = 0;  // Output channels in a group.
  int64_t input_depth_stride = 1;
  int64_t weight_depth_stride = 1;
  int64_t weight_channel_stride = 1;
};

struct WeightedLayer {
  int input = 0;  // Which operand each is. There may be none at `bias`.
  int weights = 1;
  int bias = 2;
  int channel_axis = 0;  // Of the weights.
  Activation activation = Activation::kNone;
  Mixing mixing;
  int64_t block = 0;             // The input elements that a hybrid kernel quantizes together.
  bool asymmetric_block = true;  // And whether it gives them a zero point.
  bool is_matrix_product = false;
};

// The sums of all output channels at one position. They start at zero.
class WeightedSums {
 public:
  virtual ~WeightedSums() = default;
  // Moves on to the block of the input that starts at this element.
  virtual void SelectBlock(int64_t first) = 0;
  // Adds the products of one position within the block, and of the weights from one element on.
  virtual void Add(int64_t position, int64_t first_weight) = 0;
  // Appends the sums, with bias and activation, to the result, and sets them to zero.
  virtual void Emit() = 0;
};

// `geometry` must emit each position of the result in order.
absl::StatusOr<Kernel> PrepareWeighted(const WeightedLayer& layer, Setup& setup,
                                       std::function<void(WeightedSums&)> geometry);

}  // namespace flatlite::reference
