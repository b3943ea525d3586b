#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/exponentials.h"

namespace flatlite::fast {
namespace {

Kernel PrepareInt8Softmax(const Routines& routines, float beta, int64_t width, Setup& setup) {
  const reference::Exponentials exponentials(double{beta} * setup.input(0).quantization()->scale());
  std::array<int32_t, 256> table;
  for (int below = 0; below < std::ssize(table); ++below) table[below] = exponentials[below];
  const OutputStage output = MakeOutputStage(DType::kI8, *setup.output().quantization());
  const ThreadScratch scratch(setup, width * sizeof(int32_t));
  return reference::Infallible([=, &routines](const Call& call) {
    const auto part = [&](int64_t begin, int64_t end, int thread) {
      auto* shares = scratch.Get<int32_t>(call, thread);
      for (int64_t first = begin * width; first < end * width; first += width) {
        const int64_t sum = routines.exponentials_int8(call.input(0).data<int8_t>() + first, width,
                                                       table.data(), shares);
        Multiplier share = reference::ShareMultiplier(sum);
        share.shift = std::max(share.shift, -32);  // Any further shift gives zero too.
        routines.rescale(shares, width, share, output,
                         call.output().mutable_data<int8_t>() + first);
      }
    };
    SplitRange(call.threads(), call.output().size() / width, 2.0 * call.output().size(), part);
  });
}

}  // namespace

Kernel Prepare(const Routines& routines, const ops::Softmax& op, Setup& setup) {
  const Tensor& x = setup.input(0);
  if (x.rank() == 0 || !std::isfinite(op.beta) || op.beta <= 0) return {};
  const int64_t width = x.dim(-1);
  if (IsInt8(x) && IsInt8(setup.output()))
    return PrepareInt8Softmax(routines, op.beta, width, setup);
  if (!AllFloat(setup)) return {};
  return reference::Infallible([=, &routines](const Call& call) {
    const int64_t size = call.output().size();
    SplitRange(call.threads(), size / width, 1.5 * size, [&](int64_t begin, int64_t end, int) {
      routines.softmax(call.input(0).data<float>() + begin * width, end - begin, width, op.beta,
                       call.output().mutable_data<float>() + begin * width);
    });
  });
}

}  // namespace flatlite::fast
