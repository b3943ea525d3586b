// The operators that have SIMD kernels. Each Prepare gives an empty kernel for the types and shapes
// that it leaves to the reference.
#pragma once

#include "graph/ops/elementwise.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/reduction.h"
#include "graph/ops/signal.h"
#include "runtime/kernels/fast/routines.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

// PrepareFastKernel for a chosen instruction set.
Kernel PrepareWith(const Routines& routines, const Op& op, Setup& setup);

Kernel Prepare(const Routines&, const ops::Conv2D&, Setup&);
Kernel Prepare(const Routines&, const ops::DepthwiseConv2D&, Setup&);
Kernel Prepare(const Routines&, const ops::TransposeConv2D&, Setup&);
Kernel Prepare(const Routines&, const ops::FullyConnected&, Setup&);
Kernel Prepare(const Routines&, const ops::BatchMatMul&, Setup&);
Kernel Prepare(const Routines&, const ops::Unary&, Setup&);
Kernel Prepare(const Routines&, const ops::Clamp&, Setup&);
Kernel Prepare(const Routines&, const ops::LeakyRelu&, Setup&);
Kernel Prepare(const Routines&, const ops::Quantize&, Setup&);
Kernel Prepare(const Routines&, const ops::Dequantize&, Setup&);
Kernel Prepare(const Routines&, const ops::Binary&, Setup&);
Kernel Prepare(const Routines&, const ops::Pool2D&, Setup&);
Kernel Prepare(const Routines&, const ops::Reduce&, Setup&);
Kernel Prepare(const Routines&, const ops::Softmax&, Setup&);
Kernel Prepare(const Routines&, const ops::Transpose&, Setup&);
Kernel Prepare(const Routines&, const ops::Concat&, Setup&);
Kernel Prepare(const Routines&, const ops::Pad&, Setup&);
Kernel Prepare(const Routines&, const ops::Resize&, Setup&);

Kernel PrepareInt4Product(const Routines& routines, const ops::FullyConnected& op, Setup& setup);

// For the float32 and the int8 convolutions with a 3x3 filter in which it saves time.
Kernel PrepareWinograd(const Routines& routines, const ops::Conv2D& op, Setup& setup);
Kernel PrepareInt8Winograd(const Routines& routines, const ops::Conv2D& op, Setup& setup);

// Whether the result and every operand are float32.
bool AllFloat(const Call& call);
// Whether it is int8 with one scale.
bool IsInt8(const Tensor& tensor);
// Whether it is int8 with zero points of 0.
bool IsSymmetricInt8(const Tensor& tensor);

// Looks up each byte of operand `input` in a table of 256.
Kernel LookupKernel(const Routines& routines, const Tensor& table, int input);

// For an elementwise operator from bytes to bytes, whose other operands are constant scalars: looks
// up what the reference kernel gives for each of the 256 levels of operand `input`.
Kernel PrepareLookup(const Routines& routines, const Op& op, Setup& setup, int input = 0);

}  // namespace flatlite::fast
