// Convolutions and fully connected nodes, seen alike: each output channel is the dot product of a
// row of weights with a patch of the input, plus a bias.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "graph/ops/activation.h"
#include "graph/ops/window.h"

namespace flatlite::quantization {

struct Layer {
  enum Kind : uint8_t { kDense, kConvolution, kDepthwise, kTransposed };
  static constexpr int kWeightsIndex = 1;

  // Empty for other operators, and for weights that are empty or of unknown shape.
  static std::optional<Layer> Of(const Node& node);

  int input_index() const { return kind == kTransposed ? 2 : 0; }
  int bias_index() const { return input_index() == 0 ? 2 : 3; }
  int channel_axis() const { return kind == kDepthwise ? 3 : 0; }
  Value* input() const { return node->input(input_index()); }
  Value* weights() const { return node->input(kWeightsIndex); }
  Value* bias() const { return node->input(bias_index()); }
  // Whether the weights, and the bias if there is one, are constants.
  bool is_constant() const;

  // A patch is [taps][inputs]. A row is [taps][depth], and starts at FirstInput in each tap.
  int64_t taps() const { return height * width; }
  int64_t row_size() const { return taps() * depth; }
  int64_t groups() const { return inputs / depth; }
  int64_t FirstInput(int64_t output) const { return output / (outputs / groups()) * depth; }

  // Between the operator's own layout and [outputs, row_size].
  Tensor ToRows(const Tensor& weights) const;
  Tensor FromRows(const Tensor& rows) const;
  // Each float32 row's product with the patch.
  std::vector<double> Apply(const Tensor& rows, std::span<const double> patch) const;
  // The constant bias as real numbers, or zeros.
  std::vector<double> BiasNumbers() const;

  const Node* node = nullptr;
  Kind kind = kDense;
  Activation activation = Activation::kNone;
  Window window;
  int64_t height = 1;
  int64_t width = 1;
  int64_t inputs = 0;
  int64_t depth = 0;
  int64_t outputs = 0;
};

// A layer, a batched product, or a gather from a table of real numbers.
bool IsComposite(const Node& node);

// Whether it is a composite whose weights or table `dynamic` would round.
bool HasInt8Weights(const Node& node);
// Fewer weights than this save too little to be worth their error.
inline constexpr int64_t kFewestInt8Weights = 1024;

// By value id, the most composites on any path from the function's inputs, its producer included.
std::vector<int> ProductDepths(const Function& function);

// The name that a report gives and a rule can match: the source layer's, or else the composite's.
std::string ReportedName(const Node& node);

}  // namespace flatlite::quantization
