// Windows that slide over an image, built from padding and slices.
#pragma once

#include "graph/compose/expression.h"
#include "graph/compose/sizes.h"
#include "graph/ops/window.h"

namespace flatlite {

// How a window slides over the spatial axes of a tensor whose channels are last.
struct Sliding {
  Window window;
  Ints explicit_padding;  // Before and after for each spatial axis. Empty unless it is given.

  int axis_count() const { return static_cast<int>(window.strides.size()); }
};

// Applies explicit padding, if there is any. A null `value` is zero.
Expr PadExplicitly(Builder& builder, Value* x, const Sliding& sliding, Value* value = nullptr);
// Before and after each axis of an image whose spatial axes have the sizes `image`.
Sizes PaddingForWindows(Builder& builder, const Sizes& image, const Sliding& sliding,
                        const Ints& size);

// Applies padding of every kind, so that valid windows of `size` remain.
Expr PadForWindows(Builder& builder, Value* x, const Sliding& sliding, const Ints& size,
                   Value* value = nullptr);

// For each of the `size` positions in a valid window, the slice of the input that it reads along
// one spatial axis.
Values WindowTaps(Builder& builder, Value* padded, const Window& window, int spatial_axis,
                  int64_t size);

// A DepthToSpace or SpaceToDepth node's result, by a transpose. Null if the image's size is
// unknown.
Value* MoveBlocksByTransposing(Builder& builder, const Node& node);

}  // namespace flatlite
