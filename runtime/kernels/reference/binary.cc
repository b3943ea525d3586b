// Kernels that combine the elements of broadcast operands.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "runtime/kernels/reference/arithmetic.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/quantized_params.h"
#include "runtime/kernels/reference/strings.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

using RowFunction = std::function<void(const RowOperands&)>;

void CombineBroadcast(const RowFunction& combine, const Call& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  Tensor& y = call.output();
  Walk walk = Walk::Broadcasting(y, {&a, &b});
  const Walk::Loop row = walk.TakeInnermost();
  const size_t operand_size = SizeOf(a.dtype());
  const size_t result_size = SizeOf(y.dtype());
  walk.ForEach([&](const Walk::Offsets& at) {
    combine({y.mutable_raw() + at[0] * result_size, a.raw() + at[1] * operand_size,
             b.raw() + at[2] * operand_size, row.count, row.strides[1], row.strides[2]});
  });
}

absl::Status CheckIntegerOperand(ops::Binary::Kind kind, const Tensor& b) {
  const bool divides =
      kind == ops::Binary::kDiv || kind == ops::Binary::kFloorDiv || kind == ops::Binary::kFloorMod;
  if (!IsInteger(b.dtype()) || (!divides && kind != ops::Binary::kPow)) return absl::OkStatus();
  for (int64_t i = 0; i < b.size(); ++i) {
    const double number = b.NumberAt(i);
    FL_REQUIRE(!divides || number != 0, "an integer is divided by zero");
    FL_REQUIRE(divides || number >= 0, "an integer is raised to a negative power");
  }
  return absl::OkStatus();
}

// The row function of `function`, which takes two levels to a level or a bool.
template <class Function>
RowFunction QuantizedRow(DType dtype, Function function) {
  return VisitQuantized(dtype, [&]<class T>(T) -> RowFunction {
    using Result = std::conditional_t<std::is_same_v<decltype(function(0, 0)), bool>, bool, T>;
    return [function](const RowOperands& row) {
      const auto* a = reinterpret_cast<const T*>(row.a);
      const auto* b = reinterpret_cast<const T*>(row.b);
      auto* result = reinterpret_cast<Result*>(row.result);
      for (int64_t i = 0; i < row.count; ++i) {
        result[i] = static_cast<Result>(function(a[i * row.a_stride], b[i * row.b_stride]));
      }
    };
  });
}

RowFunction PreluRow(DType dtype, const Quantization& x, const Quantization& alpha,
                     const Quantization& y) {
  const MulParams below = MakeMulParams(dtype, x, alpha, y, Activation::kNone);
  const Multiplier above = QuantizeMultiplier(x.scale() / y.scale());
  return QuantizedRow(dtype, [below, above](int32_t level, int32_t slope) {
    if (level < below.a_zero_point) return below.Mul(level, slope);
    return below.output(Rescale(level - below.a_zero_point, above));
  });
}

// Compares real values, rounded to steps of 1/256 as in LiteRT.
RowFunction ComparisonRow(ops::Binary::Kind kind, const Tensor& a, const Tensor& b) {
  using B = ops::Binary;
  const bool if_less = kind == B::kLess || kind == B::kLessEqual || kind == B::kNotEqual;
  const bool if_equal = kind == B::kEqual || kind == B::kLessEqual || kind == B::kGreaterEqual;
  const bool if_greater = kind == B::kGreater || kind == B::kGreaterEqual || kind == B::kNotEqual;
  const AddParams params{.a_zero_point = ZeroPointOf(a),
                         .b_zero_point = ZeroPointOf(b),
                         .left_shift = 8,
                         .a_multiplier = QuantizeMultiplier(a.quantization()->scale()),
                         .b_multiplier = QuantizeMultiplier(b.quantization()->scale())};
  return QuantizedRow(a.dtype(), [=](int32_t first, int32_t second) {
    const int32_t left = params.ScaleA(first);
    const int32_t right = params.ScaleB(second);
    return left < right ? if_less : left == right ? if_equal : if_greater;
  });
}

// Empty where there is none.
RowFunction FindQuantizedRow(const ops::Binary& op, const Call& call) {
  const DType dtype = call.input(0).dtype();
  if (!IsPerTensor(call.input(0)) || !IsPerTensor(call.input(1))) return nullptr;
  if (op.is_comparison() && dtype != DType::kI16) {
    return ComparisonRow(op.kind, call.input(0), call.input(1));
  }
  // LiteRT takes the operands of these to share their parameters, and looks only at levels.
  if (op.is_comparison() || op.kind == ops::Binary::kMaximum || op.kind == ops::Binary::kMinimum) {
    return FindBinaryRow(op.kind, dtype);
  }
  if (!AllPerTensor(call, 2)) return nullptr;
  const Quantization& a = *call.input(0).quantization();
  const Quantization& b = *call.input(1).quantization();
  const Quantization& y = *call.output().quantization();
  const AddParams add = MakeAddParams(dtype, a, b, y, op.activation);
  const MulParams mul = MakeMulParams(dtype, a, b, y, op.activation);
  switch (op.kind) {
    case ops::Binary::kAdd:
      return QuantizedRow(dtype, [add](int32_t p, int32_t q) { return add.Add(p, q); });
    case ops::Binary::kSub:
      return QuantizedRow(dtype, [add](int32_t p, int32_t q) { return add.Sub(p, q); });
    case ops::Binary::kMul:
      return QuantizedRow(dtype, [mul](int32_t p, int32_t q) { return mul.Mul(p, q); });
    case ops::Binary::kSquaredDifference:
      return QuantizedRow(
          dtype, [params = MakeSquaredDifferenceParams(dtype, a, b, y)](int32_t p, int32_t q) {
            return params.SquaredDifference(p, q);
          });
    case ops::Binary::kPrelu: return PreluRow(dtype, a, b, y);
    default: return nullptr;
  }
}

// Empty where there is none.
RowFunction FindPlainRow(const ops::Binary& op, DType dtype) {
  const BinaryRow combine = FindBinaryRow(op.kind, dtype);
  if (op.activation == Activation::kNone) return combine;
  const ClampRow clamp = FindClampRow(dtype);
  if (combine == nullptr || clamp == nullptr) return nullptr;
  return [combine, clamp, bounds = BoundsOf(op.activation)](const RowOperands& row) {
    combine(row);
    clamp(row.result, row.result, row.count, bounds);
  };
}

}  // namespace

Prepared Prepare(const ops::Binary& op, Setup& setup) {
  const DType dtype = setup.input(0).dtype();
  if (dtype == DType::kString) {
    return OnNumberedStrings([op](Setup& numbered) { return Prepare(op, numbered); });
  }
  RowFunction combine = IsQuantized(setup.input(0)) || IsQuantized(setup.input(1))
                            ? FindQuantizedRow(op, setup)
                            : FindPlainRow(op, dtype);
  if (!combine) return NoKernel(setup);
  return Kernel([kind = op.kind, combine = std::move(combine)](const Call& call) {
    FL_RETURN_IF_ERROR(CheckIntegerOperand(kind, call.input(1)));
    CombineBroadcast(combine, call);
    return absl::OkStatus();
  });
}

Prepared Prepare(const ops::AddN&, Setup& setup) {
  const BinaryRow add = FindBinaryRow(ops::Binary::kAdd, setup.output().dtype());
  if (add == nullptr || IsQuantized(setup.input(0))) return NoKernel(setup);
  return Infallible([add](const Call& call) {
    Tensor& y = call.output();
    for (int i = 1; i < call.input_count(); ++i) {
      add({y.mutable_raw(), i == 1 ? call.input(0).raw() : y.raw(), call.input(i).raw(), y.size()});
    }
  });
}

}  // namespace flatlite::reference
