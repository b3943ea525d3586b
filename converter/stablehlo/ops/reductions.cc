// Reductions, windows, sorts and batch normalization.
#include "converter/xla/reductions.h"

#include "converter/stablehlo/handlers.h"
#include "converter/xla/axes.h"
#include "converter/xla/windows.h"
#include "graph/compose/axes.h"
#include "graph/compose/reshaping.h"

namespace flatlite::stablehlo {
namespace {

Outcome LowerReduce(Step& step) {
  const int count = step.operand_count() / 2;
  const Ints axes = step.IntsAttr("dimensions");
  const Values operands = step.Fulls(0, count);
  const Values initial = step.Fulls(count, step.operand_count());
  const bool places_count_up =
      count == 2 && axes.size() == 1 && step.TensorAt(1).counts_along == axes[0];
  return xla::ReduceGeneral(step, operands, initial, axes,
                            step.Computation(step.operation().regions[0]), places_count_up);
}

xla::Windows WindowsOf(Step& step) {
  const Ints padding = step.IntsAttr("padding");
  return {step.IntsAttr("window_dimensions"), step.IntsAttr("window_strides"),
          Sizes(padding.begin(), padding.end())};
}

// A pool's count of elements is the sum over ones, which need only be as many as the windows see.
Outcome ReduceUniformWindows(Step& step, const Lowered& x, xla::Combiner combiner,
                             const xla::Windows& windows) {
  Sizes sizes = *x.spread;
  Ints seen;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool is_padded = NumberOfSize(windows.padding[2 * axis]) != 0 ||
                           NumberOfSize(windows.padding[2 * axis + 1]) != 0;
    const bool slides = is_padded || windows.sizes[axis] > 1 || windows.strides[axis] > 1 ||
                        windows.input_dilations[axis] > 1;
    seen.push_back(slides ? NumberOfSize(sizes[axis]).value_or(-1) : 1);
    if (seen.back() < 0)
      return xla::ReduceWindows(step, step.Full(0), step.Full(1), combiner, windows);
  }
  if (!WithinTableLimit(step, seen)) return {};
  Value* uniform = step.Constant(
      Tensor::OfNumbers(x.value->dtype(), seen,
                        std::vector<double>(Product(seen), x.value->constant()->NumberAt(0))));
  const Expr reduced = xla::ReduceWindows(step, uniform, step.Full(1), combiner, windows);
  for (int axis = 0; axis < x.rank() && step.ok(); ++axis) {
    if (seen[axis] != 1 || reduced->dim(axis) != 1) sizes[axis] = reduced->dim(axis).number_or(0);
  }
  return Spread(reduced, sizes);
}

Outcome LowerReduceWindow(Step& step) {
  if (step.operand_count() != 2) return Refuse(step, "it takes one operand at a time");
  xla::Windows windows = WindowsOf(step);
  windows.input_dilations = step.IntsAttr("base_dilations");
  windows.window_dilations = step.IntsAttr("window_dilations");
  const xla::Combiner combiner =
      xla::RequireCombiner(step, step.Computation(step.operation().regions[0]));
  const Lowered x = step.TensorAt(0);
  const size_t rank = x.rank();
  const bool is_complete = windows.sizes.size() == rank && windows.strides.size() == rank &&
                           windows.input_dilations.size() == rank &&
                           windows.padding.size() == 2 * rank;
  if (is_complete && x.spread && x.declared == DType::kF32 && x.value->rank() == 0 &&
      x.value->constant() != nullptr) {
    return ReduceUniformWindows(step, x, combiner, windows);
  }
  const Values operands = step.Fulls(0, 2);
  return xla::ReduceWindows(step, operands[0], operands[1], combiner, windows);
}

Outcome LowerSelectAndScatter(Step& step) {
  const Values operands = step.Fulls(0, 3);
  const Function& select = step.Computation(step.operation().regions[0]);
  const Function& scatter = step.Computation(step.operation().regions[1]);
  return xla::SelectAndScatter(step, operands[0], operands[1], operands[2], select, scatter,
                               WindowsOf(step));
}

Outcome LowerSort(Step& step) {
  const Values operands = step.Fulls(0, step.operand_count());
  const Function& comparator = step.Computation(step.operation().regions[0]);
  // Finding out what it compares takes about as long as this many operations.
  constexpr int64_t kStepsOfComparing = 500;
  if (const absl::Status status = step.lowering().Spend(kStepsOfComparing); !status.ok())
    return step.Fail(status);
  return xla::SortGeneral(step, operands, step.IntAttr("dimension"), comparator);
}

Expr Normalized(Step& step, Expr x, Expr mean, Expr variance, int axis) {
  const auto along = [&](Value* vector) { return AlongAxis(step, vector, x->rank() - 1 - axis); };
  const Expr factor = step.Full(1) * Rsqrt(variance + step.Attr("epsilon", Attribute::kFloat).real);
  const Expr scaled = x * along(factor);
  return scaled + along(step.Full(2) - mean * factor);
}

Outcome LowerBatchNorm(Step& step) {
  const Expr x = step.Full(0);
  const int axis = CheckedAxis(step, step.IntAttr("feature_index"), x->rank());
  if (step.operand_count() == 5) {
    const Values statistics = step.Fulls(3, 5);
    return Normalized(step, x, step(statistics[0]), step(statistics[1]), axis);
  }
  const Ints others = xla::OtherAxes({axis}, x->rank());
  const Expr mean = MeanOver(step, x, others);
  const Expr variance =
      MeanOver(step, Square(x - AlongAxis(step, mean, x->rank() - 1 - axis)), others);
  return Values{Normalized(step, x, mean, variance, axis), mean, variance};
}

}  // namespace

Handlers ReductionHandlers() {
  return {
      {"reduce", kAnyCount, Treats::kComputes, LowerReduce, 1},
      {"reduce_window", kAnyCount, Treats::kComputes, LowerReduceWindow, 1},
      {"select_and_scatter", 3, Treats::kComputes, LowerSelectAndScatter, 2},
      {"sort", kAnyCount, Treats::kComputes, LowerSort, 1},
      {"batch_norm_inference", 5, Treats::kComputes, LowerBatchNorm},
      {"batch_norm_training", 3, Treats::kComputes, LowerBatchNorm},
  };
}

}  // namespace flatlite::stablehlo
