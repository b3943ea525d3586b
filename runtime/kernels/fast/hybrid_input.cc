#include "runtime/kernels/fast/hybrid_input.h"

#include <algorithm>

#include "runtime/kernels/fast/work.h"

namespace flatlite::fast {

HybridInput::HybridInput(const Routines& routines, Setup& setup, int input, int64_t block_size,
                         bool asymmetric)
    : routines_(&routines),
      input_(input),
      block_size_(block_size),
      blocks_(setup.input(input).size() / block_size),
      asymmetric_(asymmetric),
      levels_(AddScratch(setup, blocks_ * block_size + kNibbleChunk)),
      scales_(AddScratch(setup, blocks_ * sizeof(float))),
      zero_points_(AddScratch(setup, blocks_ * sizeof(int32_t))) {}

HybridInput::Blocks HybridInput::Quantize(const Call& call) const {
  auto* levels = reinterpret_cast<int8_t*>(call.scratch() + levels_);
  auto* scales = reinterpret_cast<float*>(call.scratch() + scales_);
  auto* zero_points = reinterpret_cast<int32_t*>(call.scratch() + zero_points_);
  const auto part = [&](int64_t begin, int64_t end, int) {
    for (int64_t block = begin; block < end; ++block) {
      const float* x = call.input(input_).data<float>() + block * block_size_;
      float lo = 0;
      float hi = 0;
      routines_->fold_rows(Fold::kMin, x, 1, block_size_, 1, &lo);
      routines_->fold_rows(Fold::kMax, x, 1, block_size_, 1, &hi);
      const BlockQuantizer chosen(std::min(0.0F, lo), std::max(0.0F, hi), asymmetric_);
      scales[block] = chosen.scale();
      zero_points[block] = chosen.zero_point();
      routines_->quantize_block(x, block_size_, chosen, levels + block * block_size_);
    }
  };
  SplitRange(call.threads(), blocks_, 0.7 * blocks_ * block_size_, part);
  return {levels, scales, zero_points};
}

}  // namespace flatlite::fast
