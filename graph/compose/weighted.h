// A common view of convolutions and fully connected nodes: each output channel is the dot product
// of a row of weights with a patch of the input, plus a bias.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/builder.h"
#include "graph/ops/window.h"

namespace flatlite {

class Weighted {
 public:
  enum Kind : uint8_t { kDense, kConvolution, kDepthwise, kTransposed };
  static constexpr int kWeightsIndex = 1;

  // Accepts a node of any element type whose weights can be read as rows. Empty for other
  // operators, for 3-D convolutions, and for weights that are empty or of unknown shape.
  static std::optional<Weighted> Of(const Node& node);
  // Accepts any such node in float32 with weights of known shape. The node may be null.
  static std::optional<Weighted> InFloat(const Node* node);
  // The same for the producer of a value that has one use, if it has no activation yet.
  static std::optional<Weighted> LinearProducer(const Value* value);

  int input_index() const { return kind == kTransposed ? 2 : 0; }
  int bias_index() const { return kind == kTransposed ? 3 : 2; }
  Value* input() const { return Operand(input_index()); }
  Value* weights() const { return Operand(kWeightsIndex); }
  Value* bias() const { return Operand(bias_index()); }  // May be null.
  // Whether the weights, and the bias if there is one, are constants.
  bool is_constant() const;
  // Whether it slides a window over its input, with one output position for each window.
  bool slides() const { return kind == kConvolution || kind == kDepthwise; }
  int64_t filter_size(int spatial_axis) const;

  // To make a changed node, set these, `activation` or `window`, and call Emit.
  void SetInput(Value* value) { changed_[input_index()] = value; }
  void SetWeights(Value* value) { changed_[kWeightsIndex] = value; }
  void SetBias(Value* value) { changed_[bias_index()] = value; }
  Value* Emit(Builder& builder) const;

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
  // The axes of the weights that count channels. A depthwise filter has one for both.
  int output_axis = 0;
  int input_axis = 0;
  int64_t height = 1;
  int64_t width = 1;
  int64_t inputs = 0;
  int64_t depth = 0;
  int64_t outputs = 0;

 private:
  static std::optional<Weighted> View(const Node& node);
  Value* Operand(int index) const { return changed_[index] ? changed_[index] : node->input(index); }

  std::array<Value*, 4> changed_{};
};

// Whether a rule may put a changed copy in the place of these weights.
inline bool MayRewriteWeights(const Value* weights) {
  return weights->constant() != nullptr && !weights->is_shared();
}

}  // namespace flatlite
