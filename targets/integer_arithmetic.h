// What the format's integer arithmetic dictates, and so holds for every target that has it.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/model.h"

namespace flatlite {

// Kernels sum in int32, which more int16 numbers than this may overflow.
inline constexpr int64_t kLongestInt16Sum = 1 << 16;

// How many elements go into each result.
Dim ReducedCount(const Node& reduction);

// What a kernel with Scale::kFixed dictates.
QuantizationPtr FixedParameters(const Node& node, DType dtype);

// Why the reference kernel may fail on this node, or nothing. Serves as Target::quantized_fault.
std::string_view ReferenceKernelFault(const Node& node, DType dtype, float magnitude);

}  // namespace flatlite
