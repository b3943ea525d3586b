// Reductions. Each element of the result has a total of 64 bits in the scratch memory.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/quantized_params.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::reference {
namespace {

using ReduceOp = ops::Reduce;

struct Reduction {
  const Call& call;
  Walk walk;          // Over (totals, operand).
  int64_t count = 1;  // Of the elements in each total.
};

absl::StatusOr<Reduction> PlanReduction(const Call& call) {
  const Tensor& x = call.input(0);
  const Tensor& axes = call.input(1);
  PerAxis kept{};
  std::copy(x.dims().begin(), x.dims().end(), kept.begin());
  Reduction reduction{call};
  for (int64_t i = 0; i < axes.size(); ++i) {
    FL_ASSIGN_OR_RETURN(const int axis, AxisOf(axes.IntAt(i), x.rank()));
    reduction.count *= std::exchange(kept[axis], 1);
  }
  const std::span<const int64_t> kept_dims(kept.data(), x.rank());
  FL_REQUIRE(Product(kept_dims) == call.output().size(), "axes ", axes.ToInts(),
             " do not reduce shape ", x.dims(), " to ", call.output().dims());
  const PerAxis to = BroadcastStrides(kept_dims, x.rank());
  const PerAxis from = StridesOf(x);
  for (int axis = 0; axis < x.rank(); ++axis)
    reduction.walk.Add(x.dim(axis), {to[axis], from[axis]});
  return reduction;
}

// Folds the elements of T into totals, in the order of the operand.
template <class T, class Total, class Fold>
std::span<Total> FoldTotals(const Reduction& reduction, Total start, Fold fold) {
  const std::span totals(reinterpret_cast<Total*>(reduction.call.scratch()),
                         reduction.call.output().size());
  std::fill(totals.begin(), totals.end(), start);
  Walk walk = reduction.walk;
  const Walk::Loop row = walk.TakeInnermost();
  walk.ForEach([&](const Walk::Offsets& at) {
    const T* x = reduction.call.input(0).data<T>() + at[1];
    Total* total = &totals[at[0]];
    if (row.strides[0] == 0) {
      Total running = *total;
      for (int64_t i = 0; i < row.count; ++i) running = fold(running, x[i]);
      *total = running;
    } else {
      for (int64_t i = 0; i < row.count; ++i) total[i] = fold(total[i], x[i]);
    }
  });
  return totals;
}

template <class T>
using TotalOf = std::conditional_t<std::is_integral_v<T>, int64_t, double>;

template <class T>
std::span<TotalOf<T>> SumTotals(const Reduction& reduction) {
  using W = Wrapping<TotalOf<T>>;
  return FoldTotals<T>(reduction, TotalOf<T>{0},
                       [](TotalOf<T> total, T x) -> TotalOf<T> { return W(total) + W(x); });
}

template <class T>
void ReduceNumbers(ReduceOp::Kind kind, const Reduction& reduction) {
  using Total = TotalOf<T>;
  using Limits = std::numeric_limits<T>;
  std::span<Total> totals;
  if (kind == ReduceOp::kProd) {
    using W = Wrapping<Total>;
    totals = FoldTotals<T>(reduction, Total{1}, [](Total a, T x) -> Total { return W(a) * W(x); });
  } else if (kind == ReduceOp::kMax) {
    const Total start = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    totals = FoldTotals<T>(reduction, start, [](Total a, T x) -> Total {
      return x > static_cast<T>(a) || std::isnan(x) ? x : a;
    });
  } else if (kind == ReduceOp::kMin) {
    const Total start = Limits::has_infinity ? Limits::infinity() : Limits::max();
    totals = FoldTotals<T>(reduction, start, [](Total a, T x) -> Total {
      return x < static_cast<T>(a) || std::isnan(x) ? x : a;
    });
  } else {
    totals = SumTotals<T>(reduction);
  }
  if (kind == ReduceOp::kMean && (reduction.count > 0 || !std::is_integral_v<T>)) {
    for (Total& total : totals) total /= static_cast<Total>(reduction.count);
  }
  T* y = reduction.call.output().mutable_data<T>();
  for (const Total total : totals) *y++ = static_cast<T>(total);
}

void ReduceBools(ReduceOp::Kind kind, const Reduction& reduction) {
  const bool any = kind == ReduceOp::kAny;
  const std::span<bool> totals = FoldTotals<uint8_t>(
      reduction, !any, [any](bool total, uint8_t x) { return (x != 0) == any ? any : total; });
  std::copy(totals.begin(), totals.end(), reduction.call.output().mutable_data<bool>());
}

template <class T>
void ReduceLevels(ReduceOp::Kind kind, const Reduction& reduction) {
  const Quantization& input = *reduction.call.input(0).quantization();
  Tensor& result = reduction.call.output();
  const OutputStage output = MakeOutputStage(result.dtype(), *result.quantization());
  const int64_t zero_point = input.zero_point();
  T* y = result.mutable_data<T>();
  if (kind != ReduceOp::kProd) {
    const Multiplier multiplier = MeanMultiplier(input, *result.quantization(),
                                                 kind == ReduceOp::kMean ? reduction.count : 1);
    for (const int64_t sum : SumTotals<T>(reduction)) {
      const int64_t centred = sum - zero_point * reduction.count;
      *y++ = static_cast<T>(output(Rescale(SaturatingCast<int32_t>(centred), multiplier)));
    }
    return;
  }
  // Each multiplication applies an equal part of the rescaling to the result's scale.
  const Multiplier share = QuantizeMultiplier(
      input.scale() / std::pow(double{result.quantization()->scale()}, 1.0 / reduction.count));
  constexpr int64_t kNoFactor = INT64_MIN;
  const auto multiply = [&](int64_t product, T x) -> int64_t {
    return product == kNoFactor ? x - zero_point : RescaleWide(product * (x - zero_point), share);
  };
  for (const int64_t product : FoldTotals<T>(reduction, kNoFactor, multiply)) {
    const int32_t one = SaturatingCast<int32_t>(std::round(1 / result.quantization()->scale()));
    *y++ = static_cast<T>(output(product == kNoFactor ? one : RescaleWide(product, share)));
  }
}

using Reducer = void (*)(ReduceOp::Kind, const Reduction&);

// Null where there is none.
Reducer FindReducer(ReduceOp::Kind kind, const Call& call) {
  const DType dtype = call.input(0).dtype();
  if (kind == ReduceOp::kAny || kind == ReduceOp::kAll) {
    return dtype == DType::kBool ? ReduceBools : nullptr;
  }
  if (IsQuantized(call.input(0))) {
    if (!AllPerTensor(call, 1)) return nullptr;
    if (kind != ReduceOp::kMax && kind != ReduceOp::kMin) {
      return VisitQuantized(dtype, []<class T>(T) { return &ReduceLevels<T>; });
    }
  }
  return VisitNumber(dtype, []<class T>(T) { return &ReduceNumbers<T>; });
}

}  // namespace

Prepared Prepare(const ops::Reduce& op, Setup& setup) {
  const Reducer reduce = FindReducer(op.kind, setup);
  if (reduce == nullptr) return NoKernel(setup);
  setup.ReserveScratch(setup.output().size() * sizeof(int64_t));
  return Kernel([reduce, kind = op.kind](const Call& call) -> absl::Status {
    FL_ASSIGN_OR_RETURN(const Reduction reduction, PlanReduction(call));
    reduce(kind, reduction);
    return absl::OkStatus();
  });
}

}  // namespace flatlite::reference
