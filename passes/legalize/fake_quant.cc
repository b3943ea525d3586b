// Fake quantization whose range is computed as the model runs. The quantizer handles constant
// ranges.
#include <cmath>

#include "passes/legalize/rules.h"
#include "support/status.h"

namespace flatlite {

// TensorFlow's arithmetic, step for step. Builder folds whatever is constant.
void ComposeFakeQuant(const Node& node, const Target& /*target*/, Patch& b) {
  if (!node.op().Is<ops::FakeQuant>()) return;
  const ops::FakeQuant& op = *node.As<ops::FakeQuant>();
  if (node.input(1)->constant() != nullptr && node.input(2)->constant() != nullptr) return;
  Value* x = node.input(0);
  Ints dims;
  if (node.input(1)->shape().element_count() != 1) {
    const int axis = op.axis < 0 ? op.axis : op.axis - x->rank();
    if (axis >= 0) {
      b.Fail(Unsupported("a range for each channel needs a tensor of known rank"));
      return;
    }
    dims.assign(-axis, 1);
    dims[0] = -1;
  }
  Value* min = b.Reshape(node.input(1), dims);
  Value* range = b.Sub(b.Reshape(node.input(2), dims), min);
  Value* lowest = b.Scalar(op.narrow_range ? 1 : 0);
  Value* highest = b.Scalar(std::ldexp(1, op.bits) - 1);
  Value* steps = b.Sub(highest, lowest);
  const auto rounded = [&](Value* value) {
    return b.Unary(ops::Unary::kFloor, b.Add(value, b.Scalar(0.5)));
  };

  // For an empty range only `true_scale` is zero, which makes the result zero.
  Value* true_scale = b.Div(range, steps);
  range = b.Select(b.Binary(ops::Binary::kEqual, range, b.Scalar(0)), b.Scalar(1), range);
  Value* scale = b.Div(range, steps);
  Value* inverse = b.Div(steps, range);
  Value* zero_point =
      rounded(b.Minimum(b.Maximum(b.Sub(lowest, b.Div(min, scale)), lowest), highest));
  Value* lo = b.Mul(b.Sub(lowest, zero_point), scale);
  Value* hi = b.Mul(b.Sub(highest, zero_point), scale);
  Value* steps_to_zero = rounded(b.Mul(b.Unary(ops::Unary::kNeg, lo), inverse));

  Value* level = b.Mul(b.Sub(b.Maximum(b.Minimum(x, hi), lo), lo), inverse);
  b.Replace(b.Mul(rounded(b.Sub(level, steps_to_zero)), true_scale));
}

}  // namespace flatlite
