// Products, convolutions, Fourier transforms and linear systems.
#include "converter/xla/products.h"

#include <algorithm>

#include "converter/stablehlo/bytecode/versions.h"
#include "converter/stablehlo/handlers.h"
#include "converter/stablehlo/ops/resizing.h"
#include "converter/xla/axes.h"
#include "graph/compose/axes.h"
#include "graph/compose/fourier.h"
#include "graph/compose/linear_systems.h"
#include "graph/ops/layout.h"

namespace flatlite::stablehlo {
namespace {

// Whether the product's integers are only shifted and moved, and then become floats, as in a
// quantized layer. Then nothing is lost if float32 rounds them.
IntegerSums SumsFor(Step& step) {
  constexpr size_t kMostVisited = 32;
  if (!IsInteger(step.result_dtype())) return IntegerSums::kExact;
  Module& module = step.lowering().module();
  std::vector<int> pending{step.operation().first_result};
  for (size_t i = 0; i < pending.size(); ++i) {
    for (const Operation* user : step.lowering().UsersOf(step.frame().region, pending[i])) {
      const std::string_view name = WithoutVersion(module.NameOf(*user).name);
      if (user->result_types.size() != 1 || pending.size() == kMostVisited)
        return IntegerSums::kExact;
      if (name == "get_dimension_size" ||
          (name == "convert" && IsFloat(module.tables().TypeAt(user->result_types[0]).dtype)))
        continue;
      if (name != "add" && name != "subtract" && name != "reshape" && name != "transpose")
        return IntegerSums::kExact;
      pending.push_back(user->first_result);
    }
  }
  return IntegerSums::kMayRound;
}

Outcome Dot(Step& step, const xla::DotAxes& axes) {
  const auto product = [&](Value* a, Value* b) {
    return xla::DotGeneral(step, a, b, axes, step.result_dtype(), SumsFor(step));
  };
  if (step.result_type().dtype != DType::kC64) {
    const Values operands = step.Fulls(0, 2);
    Value* resized = DotAsResize(step, operands[0], operands[1], axes);
    return resized != nullptr ? resized : product(operands[0], operands[1]);
  }
  const Complex a = step.FullComplex(0);
  const Complex b = step.FullComplex(1);
  const Expr terms[] = {product(a.real, b.real), product(a.imaginary, b.imaginary),
                        product(a.real, b.imaginary), product(a.imaginary, b.real)};
  return Complex{terms[0] - terms[1], terms[2] + terms[3]};
}

Outcome LowerDotGeneral(Step& step) {
  return Dot(
      step,
      {{step.IntsAttr("lhs_batching_dimensions"), step.IntsAttr("rhs_batching_dimensions")},
       {step.IntsAttr("lhs_contracting_dimensions"), step.IntsAttr("rhs_contracting_dimensions")}});
}

Outcome LowerDot(Step& step) {
  return Dot(step, {.summed = {Ints{step.TensorAt(0).rank() - 1}, Ints{0}}});
}

Ints ImageAxes(Step& step, std::string_view which) {
  const Ints spatial = step.IntsAttr(Cat(which, "_spatial_dimensions"));
  return xla::Chained(xla::Chained({step.IntAttr(Cat(which, "_batch_dimension"))}, spatial),
                      {step.IntAttr(Cat(which, "_feature_dimension"))});
}

Outcome LowerConvolution(Step& step) {
  const Ints kernel_axes = step.IntsAttr("kernel_spatial_dimensions");
  xla::Convolution how{ImageAxes(step, "input"),
                       xla::Chained(kernel_axes, {step.IntAttr("kernel_input_feature_dimension"),
                                                  step.IntAttr("kernel_output_feature_dimension")}),
                       ImageAxes(step, "output"),
                       step.IntsAttr("window_strides"),
                       step.IntsAttr("lhs_dilation"),
                       step.IntsAttr("rhs_dilation"),
                       {},
                       step.IntAttr("feature_group_count"),
                       step.IntAttr("batch_group_count")};
  if (step.operand_count() == 3) {
    how.padding = step.SizesIn(2);
  } else {
    for (const int64_t amount : step.IntsAttr("padding")) how.padding.emplace_back(amount);
  }
  Values operands = step.Fulls(0, 2);
  const Ints reversal = step.IntsAttr("window_reversal");
  for (size_t i = 0; i < std::min(reversal.size(), kernel_axes.size()); ++i) {
    if (reversal[i] != 0)
      operands[1] = step.Emit(ops::Reverse{}, {operands[1], step.IntVector({kernel_axes[i]})});
  }
  return xla::ConvolveGeneral(step, operands[0], operands[1], how, step.result_dtype(),
                              SumsFor(step));
}

Outcome LowerFourier(Step& step) {
  enum : uint8_t { kForward, kInverse, kFromReal, kToReal };
  const int64_t kind = step.IntAttr("fft_type");
  const Ints lengths = step.IntsAttr("fft_length");
  if (lengths.size() > step.TensorAt(0).rank() || kind < kForward || kind > kToReal)
    return Reject(step, "its lengths or its kind do not fit");
  if (kind == kFromReal) return TransformReal(step, step.Full(0), lengths);
  if (kind == kToReal) return TransformToReal(step, step.FullComplex(0), lengths);
  return TransformComplex(step, step.FullComplex(0), static_cast<int>(lengths.size()),
                          kind == kInverse);
}

Expr TurnedIf(Step& step, bool turns, Expr x) { return turns ? SwapLastAxes(step, x) : x; }

Outcome LowerCholesky(Step& step) {
  const bool is_upper = step.IntAttr("lower") == 0;
  const Expr x = step.Full(0);
  if (x->rank() < 2) return Reject(step, "it takes matrices");
  return TurnedIf(step, is_upper, LowerCholeskyFactor(step, TurnedIf(step, is_upper, x)));
}

// x a = b is solved as its transpose.
Outcome LowerTriangularSolve(Step& step) {
  constexpr int64_t kNotTransposed = 1;
  const bool is_right = step.IntAttr("left_side") == 0;
  const bool turns = (step.IntAttr("transpose_a") != kNotTransposed) != is_right;
  Expr a = TurnedIf(step, turns, step.Full(0));
  if (step.IntAttr("unit_diagonal") != 0)
    a = Where(IdentityMatrix(step, SizeAlong(step, a, -1)) > 0, 1, a);
  const Expr b = TurnedIf(step, is_right, step.Full(1));
  return TurnedIf(step, is_right, SolveTriangle(step, a, b, (step.IntAttr("lower") != 0) != turns));
}

}  // namespace

Handlers ProductHandlers() {
  return {
      {"dot", 2, Treats::kComputes, LowerDot},
      {"dot_general", 2, Treats::kComputes, LowerDotGeneral},
      {"convolution", 2, Treats::kComputes, LowerConvolution},
      {"dynamic_conv", 3, Treats::kComputes, LowerConvolution},
      {"fft", 1, Treats::kComputes, LowerFourier},
      {"cholesky", 1, Treats::kComputes, LowerCholesky},
      {"triangular_solve", 2, Treats::kComputes, LowerTriangularSolve},
  };
}

}  // namespace flatlite::stablehlo
