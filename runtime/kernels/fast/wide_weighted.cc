// A product of int16 by int8 needs sums of 64 bits. It is taken as two products of int8, one of the
// input's high bytes and one of its low bytes, whose sums fit 32 bits.
#include "runtime/kernels/fast/weighted.h"
#include "runtime/kernels/fast/wide_requantizer.h"
#include "runtime/kernels/reference/elements.h"

namespace flatlite::fast {
namespace {

constexpr int64_t kDeepestWideProduct = INT32_MAX / (255 * 128);

// Each level is 256 * high + low - INT8_MIN.
void SplitLevels(const int16_t* levels, int64_t count, int8_t* high, int8_t* low) {
  for (int64_t i = 0; i < count; ++i) {
    high[i] = static_cast<int8_t>(levels[i] >> 8);
    low[i] = static_cast<int8_t>((levels[i] & 255) + INT8_MIN);
  }
}

class WideProduct {
 public:
  WideProduct(const Routines& routines, const WeightedOperator& op, const ProductShape& shape,
              Setup& setup)
      : op_(op),
        high_(routines, shape, {.kind = ProductArithmetic::kInt32}, setup),
        low_(routines, shape, {.kind = ProductArithmetic::kInt32, .input_zero_point = INT8_MIN},
             setup),
        requantizer_(op, setup),
        bytes_(AddScratch(setup, 2 * setup.input(op.input).size())),
        sums_(AddScratch(setup, 2 * setup.output().size() * sizeof(int32_t))) {}

  absl::Status operator()(const Call& call) const {
    const Tensor& x = call.input(op_.input);
    auto* bytes = reinterpret_cast<int8_t*>(call.scratch() + bytes_);
    SplitRange(call.threads(), x.size(), 2.0 * x.size(), [&](int64_t begin, int64_t end, int) {
      SplitLevels(x.data<int16_t>() + begin, end - begin, bytes + begin, bytes + x.size() + begin);
    });

    const int64_t count = call.output().size();
    std::byte* sums = call.scratch() + sums_;
    high_.Run(call, {.input = call.scratch() + bytes_, .output = sums});
    low_.Run(call, {.input = call.scratch() + bytes_ + x.size(),
                    .output = sums + count * sizeof(int32_t)});
    SplitRange(call.threads(), count / requantizer_.channels(), 6.0 * count,
               [&](int64_t begin, int64_t end, int) { Finish(call, begin, end); });
    return absl::OkStatus();
  }

 private:
  void Finish(const Call& call, int64_t first_pixel, int64_t end_pixel) const {
    const auto* high = reinterpret_cast<const int32_t*>(call.scratch() + sums_);
    const int32_t* low = high + call.output().size();
    for (int64_t pixel = first_pixel; pixel < end_pixel; ++pixel) {
      const int64_t first = pixel * requantizer_.channels();
      requantizer_.FinishPixel(call, pixel, [&](int64_t channel) {
        return int64_t{256} * high[first + channel] + low[first + channel];
      });
    }
  }

  WeightedOperator op_;
  PreparedProduct high_;
  PreparedProduct low_;
  WideRequantizer requantizer_;
  size_t bytes_;  // These two are offsets in the scratch memory.
  size_t sums_;
};

}  // namespace

Kernel PrepareWideWeighted(const Routines& routines, const WeightedOperator& op,
                           const ProductShape& shape, Setup& setup) {
  const Tensor& x = setup.input(op.input);
  if (x.dtype() != DType::kI16 || reference::ZeroPointOf(x) != 0 ||
      setup.input(1).size() / shape.output_channels > kDeepestWideProduct) {
    return {};
  }
  return WideProduct(routines, op, shape, setup);
}

}  // namespace flatlite::fast
