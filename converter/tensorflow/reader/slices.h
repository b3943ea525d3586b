// Tensors that a checkpoint keeps in rectangular pieces: partitioned variables, and those that a
// limit on the size of shards has cut up.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/tensor.h"

namespace flatlite {

struct SliceExtent {
  static constexpr int64_t kWholeAxis = -1;

  int64_t start = 0;
  int64_t length = kWholeAxis;
};

// One extent for each axis.
using SliceBox = std::vector<SliceExtent>;

struct SlicePiece {
  SliceBox box;
  Tensor tensor;
};

// Gives every extent its length, and checks that the box lies within `dims`.
absl::StatusOr<SliceBox> ResolveSlice(SliceBox box, const Ints& dims);
// The resolved box for RestoreV2's text form, such as "4 3 2,2:-". Empty text is the whole tensor.
absl::StatusOr<SliceBox> ParseSlice(std::string_view text, const Ints& dims);
bool SlicesOverlap(const SliceBox& a, const SliceBox& b);

// The index key of a piece. The box must be as the index declares it, and must resolve.
std::string SliceKey(std::string_view name, const SliceBox& box);

// The part of a tensor that `wanted` covers, from the pieces that overlap it.
absl::StatusOr<Tensor> AssembleSlices(DType dtype, const SliceBox& wanted,
                                      std::vector<SlicePiece> pieces);

}  // namespace flatlite
