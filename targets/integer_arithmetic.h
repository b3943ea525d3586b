// Constraints of the format's integer arithmetic, which hold on every target that uses it.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/model.h"

namespace flatlite {

// Kernels sum in int32, so a sum of more int16 numbers than this may overflow.
inline constexpr int64_t kLongestInt16Sum = 1 << 16;

// How many elements go into each result.
Dim ReducedCount(const Node& reduction);

// The scale and zero point that a kernel with Scale::kFixed requires of its result.
QuantizationPtr FixedParameters(const Node& node, DType dtype);

// Why the reference kernel may fail on this node, or nothing. Serves as Target::quantized_fault.
std::string_view ReferenceKernelFault(const Node& node, DType dtype, float magnitude);

}  // namespace flatlite
