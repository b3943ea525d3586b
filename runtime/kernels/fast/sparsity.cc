#include "runtime/kernels/fast/sparsity.h"

namespace flatlite::fast {

Skipping SkippingFor(const Routines& routines, const ProductShape& shape, const Setup& setup) {
  constexpr int64_t kShallowest = 48;
  constexpr double kFewestCycles = 10'000;  // Sampling the input also takes time.
  if (routines.product_sparse == nullptr || setup.input(1).dtype() != DType::kF32 ||
      !setup.is_constant(1) || shape.input_channels / shape.groups < kShallowest ||
      shape.output_channels / shape.groups <= 3 * routines.panel_width) {
    return Skipping::kNever;
  }
  // A single row gains from taking several panels at once, even without zeros.
  if (setup.output().size() == shape.output_channels) return Skipping::kAlways;
  return shape.Cycles() >= kFewestCycles ? Skipping::kIfSparse : Skipping::kNever;
}

bool IsSparse(const float* elements, int64_t count) {
  constexpr int kSamples = 256;
  // Steps of the golden ratio, since even steps could all hit the same channel.
  constexpr uint32_t kStep = 0x9E3779B9;
  int zeros = 0;
  uint32_t fraction = 0;
  for (int i = 0; i < kSamples; ++i, fraction += kStep) {
    zeros += elements[static_cast<int64_t>(0x1p-32 * fraction * count)] == 0 ? 1 : 0;
  }
  return zeros > kSamples / 3;
}

}  // namespace flatlite::fast
