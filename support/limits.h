// Bounds on untrusted input, checked before memory is spent.
#pragma once

#include <cstdint>

namespace flatlite::limits {

// After inlining and unrolling, counted before expanding.
inline constexpr int64_t kNodes = 2'000'000;
// Of calls, branches and loops inside one another.
inline constexpr int kCallDepth = 256;
// A constant that the file does not hold in full: a splat or a fold.
inline constexpr int64_t kExpandedConstantBytes = int64_t{1} << 30;
inline constexpr int kRank = 8;
// A .tflite file stores each dimension as an int32.
inline constexpr int64_t kDimension = INT32_MAX;
// Keeps every product of an element count and an element size far from overflow.
inline constexpr int64_t kElements = int64_t{1} << 40;
// Of one node, such as a split.
inline constexpr int kResults = 1 << 16;

}  // namespace flatlite::limits
