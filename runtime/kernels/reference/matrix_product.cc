// The geometry of matrix products.
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/int4_product.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/walk.h"
#include "runtime/kernels/reference/weighted_sums.h"

namespace flatlite::reference {
namespace {

// Along a walk over (rows of the input, matrices of the weights).
Prepared PrepareRows(const WeightedLayer& layer, const Walk& rows, Setup& setup) {
  return PrepareWeighted(layer, setup, [rows](WeightedSums& sums) {
    rows.ForEach([&](const Walk::Offsets& at) {
      sums.SelectBlock(at[0]);
      sums.Add(0, at[1]);
      sums.Emit();
    });
  });
}

// Plain int8 operands give their sums, as int32.
Kernel SumsOfBytes(const Mixing& mixing, const Walk& rows) {
  return Infallible([mixing, rows](const Call& call) {
    auto* y = call.output().mutable_data<int32_t>();
    rows.ForEach([&](const Walk::Offsets& at) {
      const int8_t* a = call.input(0).data<int8_t>() + at[0];
      for (int64_t column = 0; column < mixing.channels; ++column) {
        const int8_t* b =
            call.input(1).data<int8_t>() + at[1] + column * mixing.weight_channel_stride;
        int64_t sum = 0;
        for (int64_t i = 0; i < mixing.depth; ++i) {
          sum += int64_t{a[i * mixing.input_depth_stride]} * b[i * mixing.weight_depth_stride];
        }
        *y++ = static_cast<int32_t>(sum);
      }
    });
  });
}

}  // namespace

Prepared Prepare(const ops::FullyConnected& op, Setup& setup) {
  const Tensor& weights = setup.input(1);
  if (weights.dtype() == DType::kI4) return PrepareInt4Product(op, setup);
  const int64_t depth = weights.dim(1);
  Walk rows;
  rows.Add(CountOf(setup.output(), 0, setup.output().rank() - 1), {depth, 0});
  return PrepareRows(
      {.activation = op.activation,
       .mixing = {.depth = depth, .channels = weights.dim(0), .weight_channel_stride = depth},
       .block = depth,
       .asymmetric_block = op.asymmetric_inputs,
       .is_matrix_product = true},
      rows, setup);
}

Prepared Prepare(const ops::BatchMatMul& op, Setup& setup) {
  const Tensor& a = setup.input(0);
  const Tensor& b = setup.input(1);
  const Tensor& y = setup.output();
  const int64_t height = y.dim(-2);
  const int64_t width = y.dim(-1);
  const int64_t depth = a.dim(op.transpose_a ? -2 : -1);
  const PerAxis a_strides = BroadcastStrides(a.dims(), y.rank());
  const PerAxis b_strides = BroadcastStrides(b.dims(), y.rank());
  Walk rows;
  for (int axis = 0; axis < y.rank() - 2; ++axis) {
    rows.Add(y.dim(axis), {a_strides[axis], b_strides[axis]});
  }
  rows.Add(height, {op.transpose_a ? 1 : depth, 0});
  const Mixing mixing{.depth = depth,
                      .channels = width,
                      .input_depth_stride = op.transpose_a ? height : 1,
                      .weight_depth_stride = op.transpose_b ? 1 : width,
                      .weight_channel_stride = op.transpose_b ? depth : 1};
  if (a.dtype() == DType::kI8 && y.dtype() == DType::kI32) return SumsOfBytes(mixing, rows);
  return PrepareRows({.channel_axis = b.rank() - (op.transpose_b ? 2 : 1),
                      .mixing = mixing,
                      .block = depth,
                      .asymmetric_block = op.asymmetric_inputs,
                      .is_matrix_product = true},
                     rows, setup);
}

}  // namespace flatlite::reference
