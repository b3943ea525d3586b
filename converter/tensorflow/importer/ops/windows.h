// The attributes that convolutions and pooling share, and windows spelled out as slices.
#pragma once

#include <string_view>

#include "converter/tensorflow/importer/ops/composing.h"
#include "graph/ops/window.h"

namespace flatlite::importer {

// How a window slides over the spatial axes of a tensor whose channels are last.
struct Sliding {
  Window window;
  Ints explicit_padding;  // Before and after for each spatial axis. Empty unless it is given.

  int axis_count() const { return static_cast<int>(window.strides.size()); }
};

// Takes the spatial entries of a list that has one for each axis. `name` is for messages. Gives
// `axis_count` positive numbers even after a failure.
Ints SpatialEntries(Site& in, const Ints& entries, std::string_view name, int axis_count,
                    bool channels_first);

// Reads `padding` and `explicit_paddings`. Empty `dilations` are all 1.
Sliding ReadSliding(Site& in, const Ints& strides, const Ints& dilations, int axis_count,
                    bool channels_first);

// Applies explicit padding, if there is any. A null `value` is zero.
Expr PadExplicitly(Site& in, Value* x, const Sliding& sliding, Value* value = nullptr);
// Applies padding of every kind, so that valid windows of `size` remain.
Expr PadForWindows(Site& in, Value* x, const Sliding& sliding, const Ints& size,
                   Value* value = nullptr);

// What each of the `size` positions in a valid window sees, along one spatial axis.
Values WindowTaps(Site& in, Value* padded, const Window& window, int spatial_axis, int64_t size);

}  // namespace flatlite::importer
