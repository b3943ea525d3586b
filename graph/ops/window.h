// How a filter slides over an image: shared by convolutions, pooling and their kernels.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graph/op.h"

namespace flatlite {

enum class Padding : uint8_t { kValid, kSame };
inline constexpr std::array<std::string_view, 2> kPaddingNames{"valid", "same"};

// One entry for each spatial axis, outermost first.
struct Window {
  Padding padding = Padding::kValid;
  Ints strides = {1, 1};
  Ints dilations = {1, 1};

  void Fields(FieldVisitor& visit) {
    visit.Choice("padding", padding, kPaddingNames);
    visit("strides", strides);
    visit("dilations", dilations);
  }
};

// Along one axis. `output` is below 1 where a valid window does not fit.
struct WindowExtent {
  int64_t output = 0;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
};

WindowExtent SlideWindow(const Window& window, int spatial_axis, int64_t input, int64_t filter);

}  // namespace flatlite
