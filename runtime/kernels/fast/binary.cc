// Broadcasting arithmetic. The two innermost loops go to the routines as a plane.
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <utility>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::fast {
namespace {

using PlaneFunction = std::function<void(const Plane&)>;

Plane PartOfPlane(Plane plane, int64_t size, int64_t row, int64_t rows, int64_t column,
                  int64_t columns) {
  for (Plane::Operand* operand : {&plane.a, &plane.b}) {
    operand->data += (row * operand->row_stride + column * operand->column_stride) * size;
  }
  plane.result += (row * plane.columns + column) * size;
  plane.rows = rows;
  plane.columns = columns;
  return plane;
}

// Short rows fill no vector. Where one operand is the same in each, such as an offset for the three
// colours of an image, many rows are taken as one.
void CombineWidened(const PlaneFunction& combine, const Plane& plane, int64_t size) {
  constexpr int64_t kShortRow = kWidestPanel;
  constexpr int64_t kJoined = 32;
  const bool repeats_a = plane.a.row_stride == 0;
  const Plane::Operand& repeated = repeats_a ? plane.a : plane.b;
  const Plane::Operand& other = repeats_a ? plane.b : plane.a;
  if (plane.columns >= kShortRow || plane.rows < 2 * kJoined || repeated.row_stride != 0 ||
      repeated.column_stride == 0 || other.column_stride == 0) {
    return combine(plane);
  }
  alignas(float) std::array<std::byte, kShortRow * kJoined * sizeof(float)> copies;
  const int64_t row_bytes = plane.columns * size;
  for (int64_t i = 0; i < kJoined; ++i)
    std::memcpy(&copies[i * row_bytes], repeated.data, row_bytes);
  Plane wide = plane;
  wide.rows /= kJoined;
  wide.columns *= kJoined;
  wide.a.row_stride *= kJoined;
  wide.b.row_stride *= kJoined;
  (repeats_a ? wide.a : wide.b).data = copies.data();
  combine(wide);
  combine(PartOfPlane(plane, size, wide.rows * kJoined, plane.rows % kJoined, 0, plane.columns));
}

Kernel BroadcastKernel(const Setup& setup, double cycles_each, PlaneFunction combine) {
  using reference::Walk;
  Walk outer = Walk::Broadcasting(setup.output(), {&setup.input(0), &setup.input(1)});
  const Walk::Loop columns = outer.TakeInnermost();
  const Walk::Loop rows = outer.TakeInnermost();
  const auto size = static_cast<int64_t>(SizeOf(setup.output().dtype()));
  const double cycles = cycles_each * setup.output().size();
  return reference::Infallible([=, combine = std::move(combine)](const Call& call) {
    const bool by_rows = rows.count > 1;
    const auto part = [&](int64_t begin, int64_t end, int) {
      outer.ForEach([&](const Walk::Offsets& at) {
        const Plane plane{{call.input(0).raw() + at[1] * size, rows.strides[1], columns.strides[1]},
                          {call.input(1).raw() + at[2] * size, rows.strides[2], columns.strides[2]},
                          call.output().mutable_raw() + at[0] * size,
                          rows.count,
                          columns.count};
        CombineWidened(combine,
                       by_rows ? PartOfPlane(plane, size, begin, end - begin, 0, columns.count)
                               : PartOfPlane(plane, size, 0, 1, begin, end - begin),
                       size);
      });
    };
    SplitRange(call.threads(), by_rows ? rows.count : columns.count, cycles, part);
  });
}

// `b_sign` is -1 for a difference.
SumEstimate EstimateSum(const AddParams& params, int b_sign) {
  const auto real = [](Multiplier multiplier) {
    return std::ldexp(multiplier.fraction, multiplier.shift - 31);
  };
  const double unit =
      real(params.result_multiplier);  // Of the fine scale, in levels of the result.
  const double a = std::ldexp(real(params.a_multiplier) * unit, params.left_shift);
  const double b = std::ldexp(real(params.b_multiplier) * unit, params.left_shift) * b_sign;
  const double largest = 256 * (std::abs(a) + std::abs(b)) + 1;
  const int fraction_bits = 29 - std::ilogb(largest);
  if (params.result_multiplier.shift >= 0 || fraction_bits < 16) return {};

  // Error bound: the reference is less than three units off before its last rounding, and the
  // estimate half a bit for each level of each operand.
  const double one = std::ldexp(1.0, fraction_bits);
  const auto doubt = std::bit_ceil(static_cast<uint32_t>(3 * unit * one + 130));
  const double offset = (0.5 - a * params.a_zero_point - b * params.b_zero_point) * one + doubt;
  return {.usable = true,
          .a_factor = static_cast<int32_t>(std::lround(a * one)),
          .b_factor = static_cast<int32_t>(std::lround(b * one)),
          .offset = static_cast<int32_t>(std::lround(offset)),
          .fraction_bits = fraction_bits,
          .sure_bits = static_cast<int32_t>(((1U << fraction_bits) - 1) & ~(2 * doubt - 1))};
}

PlaneFunction FindInt8Plane(const Routines& routines, const ops::Binary& op, const Call& call) {
  const Quantization& a = *call.input(0).quantization();
  const Quantization& b = *call.input(1).quantization();
  const Quantization& y = *call.output().quantization();
  const auto bind = [](auto routine, const auto&... params) -> PlaneFunction {
    return [routine, params...](const Plane& plane) { routine(plane, params...); };
  };
  switch (op.kind) {
    case ops::Binary::kAdd:
    case ops::Binary::kSub: {
      const bool adds = op.kind == ops::Binary::kAdd;
      const AddParams params = MakeAddParams(DType::kI8, a, b, y, op.activation);
      return bind(adds ? routines.add_int8 : routines.subtract_int8, params,
                  EstimateSum(params, adds ? 1 : -1));
    }
    case ops::Binary::kMul:
      return bind(routines.multiply_int8, MakeMulParams(DType::kI8, a, b, y, op.activation));
    case ops::Binary::kSquaredDifference:
      return bind(routines.squared_difference_int8,
                  MakeSquaredDifferenceParams(DType::kI8, a, b, y));
    default: return nullptr;
  }
}

}  // namespace

Kernel Prepare(const Routines& routines, const ops::Binary& op, Setup& setup) {
  if (AllFloat(setup)) {
    const FloatPlane combine = routines.find_float_plane(op.kind);
    if (combine == nullptr) return {};
    return BroadcastKernel(setup, 0.3,
                           [combine, bounds = BoundsOf(op.activation)](const Plane& plane) {
                             combine(plane, bounds);
                           });
  }
  if (Kernel lookup = PrepareLookup(routines, op, setup, setup.is_constant(0) ? 1 : 0))
    return lookup;
  if (!IsInt8(setup.input(0)) || !IsInt8(setup.input(1)) || !IsInt8(setup.output())) return {};
  PlaneFunction combine = FindInt8Plane(routines, op, setup);
  return combine ? BroadcastKernel(setup, 1, std::move(combine)) : Kernel();
}

}  // namespace flatlite::fast
