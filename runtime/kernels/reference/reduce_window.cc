// StableHLO's windows, which TensorFlow's converter leaves in some files from JAX.
#include <algorithm>

#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

// What one tap of one window sees. Both are counted in row-major order.
float ElementUnderTap(const ops::ReduceWindow& op, const Call& call, int64_t window, int64_t tap) {
  const Tensor& x = call.input(0);
  int64_t index = 0;
  int64_t step = 1;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const int64_t windows = call.output().dim(axis);
    const int64_t place = window % windows * op.strides[axis] +
                          tap % op.sizes[axis] * op.window_dilations[axis] -
                          op.padding[size_t{2} * axis];
    const int64_t dilation = op.input_dilations[axis];
    if (place < 0 || place % dilation != 0 || place / dilation >= x.dim(axis))
      return *call.input(1).data<float>();
    index += place / dilation * step;
    step *= x.dim(axis);
    window /= windows;
    tap /= op.sizes[axis];
  }
  return x.data<float>()[index];
}

float WithWindowElement(int kind, float total, float element) {
  switch (kind) {
    case ops::ReduceWindow::kSum: return total + element;
    case ops::ReduceWindow::kProduct: return total * element;
    case ops::ReduceWindow::kMax: return std::max(total, element);
    default: return std::min(total, element);
  }
}

}  // namespace

Prepared Prepare(const ops::ReduceWindow& op, Setup& /*setup*/) {
  return Infallible([op](const Call& call) {
    const int64_t taps = Product(op.sizes);
    for (int64_t window = 0; window < call.output().size(); ++window) {
      float total = *call.input(1).data<float>();
      for (int64_t tap = 0; tap < taps; ++tap)
        total = WithWindowElement(op.kind, total, ElementUnderTap(op, call, window, tap));
      call.output().mutable_data<float>()[window] = total;
    }
  });
}

}  // namespace flatlite::reference
