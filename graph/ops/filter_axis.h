// Which input each tap of a filter reads, along one spatial axis of known size.
#pragma once

#include <cstdint>

namespace flatlite {

struct FilterAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
  bool transposed = false;

  // The input that a tap reads for an output, or -1 for padding.
  int64_t Source(int64_t position, int64_t tap) const {
    int64_t source = position * stride + tap * dilation - padding;
    if (transposed) {
      const int64_t spread = position + padding - tap * dilation;
      source = spread % stride == 0 ? spread / stride : -1;
    }
    return source >= 0 && source < input ? source : -1;
  }

  // Calls body(tap, input index) for each tap that joins `position` of the result to the input.
  template <class Body>
  void ForEachTap(int64_t position, Body body) const {
    for (int64_t tap = 0; tap < taps; ++tap) {
      if (const int64_t source = Source(position, tap); source >= 0) body(tap, source);
    }
  }
};

}  // namespace flatlite
