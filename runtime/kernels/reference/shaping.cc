// Kernels that read a shape, change one, or make a tensor from one.
#include <algorithm>
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

absl::Status CopyWhole(const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  FL_REQUIRE(x.byte_size() == y.byte_size(), "shape ", x.dims(), " does not fit ", y.dims());
  CopyBytes(y.mutable_raw(), x.raw(), x.byte_size());
  return absl::OkStatus();
}

absl::Status RunBroadcastShapes(const Call& call) {
  Tensor& y = call.output();
  for (int64_t from_end = 1; from_end <= y.size(); ++from_end) {
    const auto dim = [&](const Tensor& shape) {
      return from_end <= shape.size() ? shape.IntAt(shape.size() - from_end) : 1;
    };
    const int64_t a = dim(call.input(0));
    const int64_t b = dim(call.input(1));
    FL_REQUIRE(a == b || a == 1 || b == 1, "dimensions ", a, " and ", b, " do not broadcast");
    StoreIndex(y, y.size() - from_end, a == 1 ? b : a);
  }
  return absl::OkStatus();
}

template <class T>
void RunRange(const Call& call) {
  const auto start = static_cast<Wrapping<T>>(*call.input(0).data<T>());
  const auto step = static_cast<Wrapping<T>>(*call.input(2).data<T>());
  int64_t index = 0;
  for (T& y : call.output().mutable_values<T>()) {
    y = static_cast<T>(start + static_cast<Wrapping<T>>(index++) * step);
  }
}

}  // namespace

absl::Status Move(const ops::Bitcast&, const Call& call) { return CopyWhole(call); }
absl::Status Move(const ops::Reshape&, const Call& call) { return CopyWhole(call); }
absl::Status Move(const ops::ExpandDims&, const Call& call) { return CopyWhole(call); }
absl::Status Move(const ops::Squeeze&, const Call& call) { return CopyWhole(call); }

absl::Status Move(const ops::Fill&, const Call& call) {
  const Tensor& value = call.input(1);
  Tensor& y = call.output();
  FillElements(y.mutable_raw(), value.raw(), SizeOf(y.dtype()), y.size());
  return absl::OkStatus();
}

absl::Status Move(const ops::BroadcastTo&, const Call& call) {
  const Tensor& x = call.input(0);
  Tensor& y = call.output();
  bool fits = x.rank() <= y.rank();
  for (int axis = -1; fits && axis >= -x.rank(); --axis) {
    fits = x.dim(axis) == 1 || x.dim(axis) == y.dim(axis);
  }
  FL_REQUIRE(fits, "shape ", x.dims(), " does not broadcast to ", y.dims());
  CopyAlong(Walk::Broadcasting(y, {&x}), y, 0, x, 0);
  return absl::OkStatus();
}

Prepared Prepare(const ops::ShapeOf&, Setup&) {
  return Infallible([](const Call& call) {
    const Ints& dims = call.input(0).dims();
    Tensor& y = call.output();
    ConvertElements(DType::kI64, dims.data(), y.dtype(), y.mutable_raw(), y.size());
  });
}

Prepared Prepare(const ops::RankOf&, Setup&) {
  return Infallible([](const Call& call) { StoreIndex(call.output(), 0, call.input(0).rank()); });
}

Prepared Prepare(const ops::BroadcastShapes&, Setup&) { return Kernel(RunBroadcastShapes); }

Prepared Prepare(const ops::Range&, Setup& setup) {
  const auto run = VisitNumber(setup.output().dtype(), []<class T>(T) { return &RunRange<T>; });
  if (run == nullptr) return NoKernel(setup);
  return Infallible(run);
}

}  // namespace flatlite::reference
