// What LiteRT's integer kernels offer, as of TensorFlow 2.19.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/model.h"

namespace flatlite::quantization {

// The operator's trait, or kNone where there is no kernel for this node in int8 or int16.
Scale IntegerScale(const Node& node, DType dtype);

// LiteRT sums in int32, which more int16 numbers than this may overflow.
inline constexpr int64_t kLongestInt16Sum = 1 << 16;

// Why the kernel may miscompute this reduction, or nothing.
std::string_view ReductionFault(const Node& node, DType dtype);

// How many elements go into each result.
Dim ReducedCount(const Node& reduction);

// What a kernel with Scale::kFixed dictates.
QuantizationPtr FixedParameters(const Node& node, DType dtype);

// Whether each element of its results is an element of an operand, or zero.
bool PicksElements(const Node& node);

// Whether it only rearranges, joins or cuts, which loses nothing in any element type.
bool MovesData(const Node& node);
bool CutsData(const Node& node);

// Whether it passes float tensors on without computing: a call, a variable or a conversion.
bool OnlyCarriesData(const Node& node);

}  // namespace flatlite::quantization
