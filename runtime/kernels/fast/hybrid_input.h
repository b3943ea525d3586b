#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/kernels/fast/routines.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

// Quantizes the float32 input of a hybrid kernel into scratch memory, a block at a time.
class HybridInput {
 public:
  struct Blocks {
    const int8_t* levels = nullptr;
    const float* scales = nullptr;
    const int32_t* zero_points = nullptr;
  };

  HybridInput(const Routines& routines, Setup& setup, int input, int64_t block_size,
              bool asymmetric);

  Blocks Quantize(const Call& call) const;

 private:
  const Routines* routines_;
  int input_;
  int64_t block_size_;
  int64_t blocks_;
  bool asymmetric_;
  size_t levels_;  // These three are offsets in the scratch memory.
  size_t scales_;
  size_t zero_points_;
};

}  // namespace flatlite::fast
