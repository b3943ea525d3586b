// Kernels that accumulate whole rows: running sums and segments.
#include <cstdint>
#include <limits>

#include "runtime/kernels/reference/arithmetic.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

absl::Status RunCumsum(const ops::Cumsum& op, BinaryRow add, const Call& call) {
  const Tensor& x = call.input(0);
  FL_ASSIGN_OR_RETURN(const int axis, AxisOf(call.input(1), x.rank()));
  const AroundAxis around = Around(x, axis);
  const auto row = static_cast<int64_t>(around.inner * SizeOf(x.dtype()));
  const int64_t step = op.reverse ? -row : row;
  std::byte* y = call.output().mutable_raw();
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    int64_t at = (outer * around.size + (op.reverse ? around.size - 1 : 0)) * row;
    if (op.exclusive) {
      std::memset(y + at, 0, row);
    } else {
      std::memcpy(y + at, x.raw() + at, row);
    }
    for (int64_t i = 1; i < around.size; ++i, at += step) {
      add({y + at + step, y + at, x.raw() + (op.exclusive ? at : at + step), around.inner});
    }
  }
  return absl::OkStatus();
}

// What an empty segment holds.
template <class T>
void FillWithIdentity(ops::Binary::Kind kind, Tensor& y) {
  T identity = kind == ops::Binary::kMul ? 1 : 0;
  if (kind == ops::Binary::kMaximum) identity = std::numeric_limits<T>::lowest();
  if (kind == ops::Binary::kMinimum) identity = std::numeric_limits<T>::max();
  FillElements(y.mutable_raw(), reinterpret_cast<const std::byte*>(&identity), sizeof(T), y.size());
}

absl::Status CombineSegments(BinaryRow combine, bool sorted, const Call& call) {
  const Tensor& x = call.input(0);
  const Integers ids(call.input(1));
  const int64_t rows = call.input(1).size();
  Tensor& y = call.output();
  const int64_t width = y.size() / y.dim(0);
  FL_REQUIRE(x.size() % width == 0 && x.size() / width == rows, "each row needs one segment id");
  const size_t bytes = width * SizeOf(y.dtype());
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t id = ids[row];
    FL_REQUIRE(!sorted || id >= (row > 0 ? ids[row - 1] : 0),
               "the segment ids must rise, from 0 or more");
    FL_REQUIRE(id < y.dim(0), "id ", id, " is out of range for ", y.dim(0), " segments");
    if (id < 0) continue;
    std::byte* const segment = y.mutable_raw() + id * bytes;
    combine({segment, segment, x.raw() + row * bytes, width});
  }
  return absl::OkStatus();
}

Prepared PrepareSegments(ops::Binary::Kind kind, bool sorted, const Setup& setup) {
  const DType dtype = setup.input(0).dtype();
  const auto fill = VisitNumber(dtype, []<class T>(T) { return &FillWithIdentity<T>; });
  if (fill == nullptr || IsQuantized(setup.input(0))) return NoKernel(setup);
  return Kernel([=, combine = FindBinaryRow(kind, dtype)](const Call& call) {
    fill(kind, call.output());
    return CombineSegments(combine, sorted, call);
  });
}

}  // namespace

Prepared Prepare(const ops::Cumsum& op, Setup& setup) {
  const BinaryRow add = FindBinaryRow(ops::Binary::kAdd, setup.input(0).dtype());
  if (add == nullptr || IsQuantized(setup.input(0))) return NoKernel(setup);
  return Kernel([op, add](const Call& call) { return RunCumsum(op, add, call); });
}

Prepared Prepare(const ops::UnsortedSegment& op, Setup& setup) {
  constexpr ops::Binary::Kind kByKind[ops::UnsortedSegment::kKindCount] = {
      ops::Binary::kAdd, ops::Binary::kMul, ops::Binary::kMaximum, ops::Binary::kMinimum};
  return PrepareSegments(kByKind[op.kind], false, setup);
}

Prepared Prepare(const ops::SegmentSum&, Setup& setup) {
  return PrepareSegments(ops::Binary::kAdd, true, setup);
}

}  // namespace flatlite::reference
