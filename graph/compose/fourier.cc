#include "graph/compose/fourier.h"

#include <algorithm>
#include <bit>

#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/requirements.h"
#include "graph/compose/sizes.h"
#include "graph/ops/neural.h"
#include "graph/ops/signal.h"
#include "graph/unit_circle.h"

namespace flatlite {
namespace {

// Up to here an inverse transform is smaller and faster as a matrix product.
constexpr int64_t kLongestInverseByMatrix = 128;

bool HasFastTransform(int64_t length) {
  return length >= 2 && std::has_single_bit(static_cast<uint64_t>(length));
}

// Cuts, or pads with zeros.
Expr FitLength(Builder& builder, Expr x, int axis, int64_t length) {
  x = PadAxis(builder, x, axis, 0, Max(length - SizeAlong(builder, x, axis), 0));
  return x->dim(axis) == length ? x : Expr(builder, builder.SliceAxis(x, axis, 0, length));
}

Complex FitLength(Builder& builder, const Complex& z, int axis, int64_t length) {
  return {FitLength(builder, z.real, axis, length), FitLength(builder, z.imaginary, axis, length)};
}

// Multiplies the last axis by the matrix [row, column] = weights[column] * wave(angle), where the
// angle is row * column turns out of `length`.
Expr TimesWaves(Builder& builder, Value* x, int64_t rows, int64_t length, bool sine,
                const std::vector<double>& weights) {
  const auto columns = static_cast<int64_t>(weights.size());
  if (!WithinTableLimit(builder, {rows, columns})) return Expr(builder, x);
  std::vector<double> wave(length);
  for (int64_t i = 0; i < length; ++i) {
    const CirclePoint point = PointOnCircle(i, length);
    wave[i] = sine ? point.sine : point.cosine;
  }
  Tensor matrix = Tensor::Uninitialized(DType::kF32, {rows, columns});
  auto* element = matrix.mutable_data<float>();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      *element++ = static_cast<float>(weights[column] * wave[row * column % length]);
    }
  }
  return Expr(builder,
              builder.Emit(ops::FullyConnected{.keep_dims = true}, {x, builder.Constant(matrix)}));
}

Complex WholeSpectrum(Builder& builder, const Complex& half, int64_t length) {
  Ints sources(length);
  std::vector<double> signs(length);
  for (int64_t k = 0; k < length; ++k) {
    sources[k] = std::min(k, length - k);
    signs[k] = k == 0 || 2 * k == length ? 0 : (2 * k < length ? 1 : -1);
  }
  Value* indices = builder.IntVector(sources);
  return {Expr(builder, builder.Gather(half.real, indices, -1)),
          builder.Gather(half.imaginary, indices, -1) * FloatVector(builder, signs)};
}

Expr FromHalfSpectrum(Builder& builder, Complex half, int64_t length) {
  half = FitLength(builder, half, -1, length / 2 + 1);
  if (HasFastTransform(length) && length > kLongestInverseByMatrix) {
    // The Hartley transform is the real part less the imaginary part, and is its own inverse.
    const auto hartley = [&](const Complex& z) {
      const Complex whole = WholeSpectrum(builder, z, length);
      return whole.real - whole.imaginary;
    };
    return hartley(HalfSpectrum(builder, hartley(half), length)) * (1.0 / length);
  }
  std::vector<double> weights(length / 2 + 1, 2.0 / length);
  weights.front() /= 2;
  if (length % 2 == 0) weights.back() /= 2;
  const Expr even = TimesWaves(builder, half.real, length, length, false, weights);
  return even - TimesWaves(builder, half.imaginary, length, length, true, weights);
}

bool IsUsableLength(Builder& builder, int64_t length) {
  if (length < 1) Refuse(builder, "its length must be positive");
  return WithinTableLimit(builder, {length});
}

// Along an axis that is counted from the end.
Complex TransformAlong(Builder& builder, const Complex& z, int axis, bool inverse) {
  const int rank = KnownRank(builder, z.real);
  const int64_t length = KnownDim(builder, z.real, axis);
  if (!IsUsableLength(builder, length)) return z;
  const auto spectrum = [&](Value* part) {
    const Expr last = MoveAxis(builder, part, rank + axis, rank - 1);
    return WholeSpectrum(builder, HalfSpectrum(builder, last, length), length);
  };
  const Complex a = spectrum(z.real);
  const Complex b = spectrum(z.imaginary);
  const Complex result =
      inverse ? Complex{(a.real + b.imaginary) / length, (b.real - a.imaginary) / length}
              : Complex{a.real - b.imaginary, b.real + a.imaginary};
  return {MoveAxis(builder, result.real, rank - 1, rank + axis),
          MoveAxis(builder, result.imaginary, rank - 1, rank + axis)};
}

bool AreUsableLengths(Builder& builder, const Ints& lengths) {
  if (lengths.empty()) Reject(builder, "it has no lengths");
  for (const int64_t length : lengths) IsUsableLength(builder, length);
  return builder.ok();
}

}  // namespace

Complex HalfSpectrum(Builder& builder, Expr x, int64_t length) {
  if (HasFastTransform(length)) {
    Value* spectrum =
        builder.Emit(ops::Rfft2D{}, {builder.ExpandDims(x, -2), builder.IntVector({1, length})});
    return SplitComplex(Expr(builder, builder.Squeeze(spectrum, {-2})));
  }
  x = FitLength(builder, x, -1, length);
  return {TimesWaves(builder, x, length / 2 + 1, length, false, std::vector<double>(length, 1)),
          TimesWaves(builder, x, length / 2 + 1, length, true, std::vector<double>(length, -1))};
}

Complex TransformComplex(Builder& builder, Complex z, int axis_count, bool inverse) {
  for (int axis = -1; axis >= -axis_count; --axis) z = TransformAlong(builder, z, axis, inverse);
  return z;
}

Complex TransformReal(Builder& builder, Expr x, const Ints& lengths) {
  if (!AreUsableLengths(builder, lengths)) return {x, x};
  const auto axis_count = static_cast<int>(lengths.size());
  if (axis_count == 2 && HasFastTransform(lengths[0]) && HasFastTransform(lengths[1])) {
    return SplitComplex(
        Expr(builder, builder.Emit(ops::Rfft2D{}, {x, builder.IntVector(lengths)})));
  }
  Complex z = HalfSpectrum(builder, x, lengths.back());
  for (int axis = -2; axis >= -axis_count; --axis) {
    z = TransformAlong(builder, FitLength(builder, z, axis, lengths[axis_count + axis]), axis,
                       false);
  }
  return z;
}

Expr TransformToReal(Builder& builder, Complex z, const Ints& lengths) {
  if (!AreUsableLengths(builder, lengths)) return z.real;
  const auto axis_count = static_cast<int>(lengths.size());
  for (int axis = -axis_count; axis < -1; ++axis) {
    z = TransformAlong(builder, FitLength(builder, z, axis, lengths[axis_count + axis]), axis,
                       true);
  }
  return FromHalfSpectrum(builder, z, lengths.back());
}

}  // namespace flatlite
