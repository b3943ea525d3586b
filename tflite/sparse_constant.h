// A constant of which a file holds only the elements, or the blocks, that are not zero.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/tensor.h"

namespace flatlite {

struct SparseConstant {
  // One axis of the tensor or of its blocks. For each position of the levels above, it holds every
  // index, or those in one segment of `indices`.
  struct Level {
    bool is_compressed = false;
    int32_t size = 0;
    std::vector<int32_t> segments;
    std::vector<int32_t> indices;
  };

  // The axis of each level. A block's axes are numbered from the tensor's rank on.
  std::vector<int32_t> axes;
  std::vector<int32_t> block_axes;  // The tensor's axis for each of a block's.
  std::vector<Level> levels;
  Tensor stored;  // As bytes.
  Tensor dense;
};

}  // namespace flatlite
