#pragma once

#include <optional>

#include "graph/builder.h"
#include "graph/ops/window.h"

namespace flatlite {

// Any float32 convolution or fully connected node, seen alike. To change one, copy this, set the
// members and call Emit.
struct Weighted {
  const Node* node = nullptr;
  Value* x = nullptr;
  Value* weights = nullptr;
  Value* bias = nullptr;  // May be null.
  Activation activation = Activation::kNone;
  std::optional<Window> window;  // Empty for a fully connected node.
  bool transposed = false;
  // The axes of the weights that count channels. A depthwise filter has one for both.
  int output_axis = 0;
  int input_axis = 0;

  // Empty for another operator, or for weights of unknown shape. The node may be null.
  static std::optional<Weighted> Of(const Node* node);
  // The producer of a value that has one use, if it has no activation yet.
  static std::optional<Weighted> LinearProducer(const Value* value);

  int64_t channels() const { return weights->dim(output_axis).number(); }
  int64_t filter_size(int spatial_axis) const;
  Value* Emit(Builder& builder) const;
};

// Whether a rule may put a changed copy in the place of these weights: they are constant, and not
// pinned as shared with another node. See simplify/shared_weights.h.
bool MayRewriteWeights(const Value* weights, const Function& function);

}  // namespace flatlite
