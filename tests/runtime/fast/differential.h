// Compares the SIMD kernels of every instruction set that this processor has with the reference.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "graph/op.h"
#include "graph/tensor.h"

namespace flatlite::fast {

struct Trial {
  Op op;
  std::vector<Tensor> inputs;
  QuantizationPtr result_quantization;
  std::vector<int> varying = {0};  // The inputs that are not constants.
  // For floats: a share of the largest expected magnitude, or with `relative` of each element's.
  double tolerance = 1e-5;
  bool relative = false;
  // Terms of this size may cancel, and leave their rounding errors in a smaller result.
  double term_size = 0;
};

// Integers must match exactly, and several threads must give the very bytes that one gives.
// Fails if there is no SIMD kernel for the trial.
void ExpectLikeReference(const Trial& trial);

// For what only the reference kernels compute.
void ExpectDeclined(const Trial& trial);

// Seeded makers of operands.
class Dice {
 public:
  int64_t Between(int64_t lo, int64_t hi) {
    return lo + static_cast<int64_t>(engine_() % (hi - lo + 1));
  }
  bool Flip() { return Between(0, 1) == 1; }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }
  float Real(float lo, float hi) {
    return lo + (hi - lo) * static_cast<float>(engine_() >> 8) * 0x1p-24F;
  }

  // Within a factor of two. Often a power of two, since those make the ties that show up rounding.
  float ScaleNear(double scale);
  QuantizationPtr QuantizationNear(double scale);

  Tensor Floats(Ints dims, float bound = 1);
  Tensor Levels(Ints dims, QuantizationPtr quantization);
  Tensor Int32s(Ints dims, int32_t bound);
  // float32 in [-bound, bound), or int8 of about that range.
  Tensor Reals(bool int8, Ints dims, float bound = 1);

 private:
  std::mt19937 engine_{7};
};

Tensor IndexTensor(const Ints& numbers);

}  // namespace flatlite::fast
