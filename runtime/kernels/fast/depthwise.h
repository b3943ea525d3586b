// What the kernels for depthwise convolution share.
#pragma once

#include <cstdint>

#include "graph/ops/neural.h"
#include "runtime/kernels/fast/sliding_product.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

struct DepthwiseAxis {
  DepthwiseAxis(const Window& window, int axis, const Call& call)
      : input(call.input(0).dim(axis + 1)),
        filter(call.input(1).dim(axis + 1)),
        output(call.output().dim(axis + 1)),
        stride(output > 1 ? window.strides[axis] : 1),
        dilation(filter > 1 ? window.dilations[axis] : 1),
        pad_before(SlideWindow(window, axis, input, filter).pad_before) {}

  int64_t Reach(int64_t steps) const { return (steps - 1) * stride + (filter - 1) * dilation + 1; }

  int64_t input;
  int64_t filter;
  int64_t output;
  int64_t stride;
  int64_t dilation;
  int64_t pad_before;
};

// For int8 on processors with dot products. Empty for what it leaves to the other kernels.
Kernel PrepareQuadDepthwise(const Routines& routines, const Window& window,
                            const ProductArithmetic& arithmetic, Setup& setup);

// For float32 and int8 with the usual filters. Empty for others.
Kernel PrepareDirectDepthwise(const Routines& routines, const Window& window,
                              const ProductArithmetic& arithmetic, Setup& setup);

// For int16 inputs and results, with one result for each channel.
Kernel PrepareWideDepthwise(const Routines& routines, const ops::DepthwiseConv2D& op, Setup& setup);

}  // namespace flatlite::fast
