// Bounds on samples whose files can be much smaller than what they hold.
#pragma once

#include <cstdint>

namespace flatlite::limits {

// What is held in memory at once: one sample's array, or a whole array in Fortran order.
inline constexpr int64_t kSampleBytes = int64_t{1} << 30;
inline constexpr int64_t kImagePixels = int64_t{1} << 26;
// Samples without elements take no room in their file, so its size does not bound their number.
inline constexpr int64_t kEmptySamples = int64_t{1} << 16;
inline constexpr int kSampleFolderDepth = 8;
// A stream of unknown length may be endless, so samples are spread over no more of it than this.
inline constexpr int64_t kCountedSamples = int64_t{1} << 16;

}  // namespace flatlite::limits
