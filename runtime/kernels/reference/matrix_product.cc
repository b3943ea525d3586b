// The geometry of matrix products.
#include <cstdint>

#include "runtime/kernels/reference/elements.h"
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

}  // namespace

Prepared Prepare(const ops::FullyConnected& op, Setup& setup) {
  const Tensor& weights = setup.input(1);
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
  return PrepareRows({.channel_axis = b.rank() - (op.transpose_b ? 2 : 1),
                      .mixing = {.depth = depth,
                                 .channels = width,
                                 .input_depth_stride = op.transpose_a ? height : 1,
                                 .weight_depth_stride = op.transpose_b ? 1 : width,
                                 .weight_channel_stride = op.transpose_b ? depth : 1},
                      .block = depth,
                      .asymmetric_block = op.asymmetric_inputs,
                      .is_matrix_product = true},
                     rows, setup);
}

}  // namespace flatlite::reference
