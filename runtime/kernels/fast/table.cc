#include <algorithm>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/reference/elements.h"

namespace flatlite {
namespace fast {
namespace {

struct FastRow {
  OpId id;
  Kernel (*prepare)(const Routines&, const Op&, Setup&);
};

template <class T>
constexpr FastRow kFastRow{kOpId<T>, [](const Routines& routines, const Op& op, Setup& setup) {
                             return Prepare(routines, *op.As<T>(), setup);
                           }};

constexpr FastRow kFastRows[] = {
    kFastRow<ops::Conv2D>,
    kFastRow<ops::DepthwiseConv2D>,
    kFastRow<ops::TransposeConv2D>,
    kFastRow<ops::FullyConnected>,
    kFastRow<ops::BatchMatMul>,
    kFastRow<ops::Unary>,
    kFastRow<ops::Clamp>,
    kFastRow<ops::LeakyRelu>,
    kFastRow<ops::Quantize>,
    kFastRow<ops::Dequantize>,
    kFastRow<ops::Binary>,
    kFastRow<ops::Pool2D>,
    kFastRow<ops::Reduce>,
    kFastRow<ops::Softmax>,
    kFastRow<ops::Transpose>,
    kFastRow<ops::Concat>,
    kFastRow<ops::Pad>,
    kFastRow<ops::Resize>,
};

template <class Predicate>
bool AllTensors(const Call& call, Predicate holds) {
  for (int i = 0; i < call.input_count(); ++i) {
    if (!holds(call.input(i))) return false;
  }
  return holds(call.output());
}

}  // namespace

bool AllFloat(const Call& call) {
  return AllTensors(call, [](const Tensor& tensor) { return tensor.dtype() == DType::kF32; });
}

bool IsInt8(const Tensor& tensor) {
  return tensor.dtype() == DType::kI8 && reference::IsPerTensor(tensor);
}

bool IsSymmetricInt8(const Tensor& tensor) {
  if (tensor.dtype() != DType::kI8 || tensor.quantization() == nullptr) return false;
  const Ints& zero_points = tensor.quantization()->zero_points;
  return std::count(zero_points.begin(), zero_points.end(), 0) == std::ssize(zero_points);
}

Kernel PrepareWith(const Routines& routines, const Op& op, Setup& setup) {
  for (const FastRow& row : kFastRows) {
    if (row.id != op.id()) continue;
    if (!AllTensors(setup, [](const Tensor& tensor) { return tensor.size() > 0; })) break;
    const size_t reference_scratch = setup.scratch_bytes();
    setup.ReserveScratch(0);
    Kernel kernel = row.prepare(routines, op, setup);
    if (!kernel) setup.ReserveScratch(reference_scratch);
    return kernel;
  }
  return {};
}

}  // namespace fast

Kernel PrepareFastKernel(const Op& op, Setup& setup) {
  const auto available = fast::AvailableRoutines();
  return available.empty() ? Kernel() : fast::PrepareWith(*available.front(), op, setup);
}

}  // namespace flatlite
