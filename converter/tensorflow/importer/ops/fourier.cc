// Fourier transforms, all built from the one of real numbers along the last axis.
#include "converter/tensorflow/importer/ops/fourier.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/complex.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/ops/neural.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

// Up to here an inverse transform is smaller and faster as a matrix product.
constexpr int64_t kLongestInverseByMatrix = 128;

bool HasFastTransform(int64_t length) {
  return length >= 2 && std::has_single_bit(static_cast<uint64_t>(length));
}

// Cuts, or pads with zeros.
Expr FitLength(NodeImporter& in, Expr x, int axis, int64_t length) {
  x = PadAxis(in, x, axis, 0, Max(length - SizeAlong(in, x, axis), 0));
  return x->dim(axis) == length ? x : in(in.SliceAxis(x, axis, 0, length));
}

Complex FitLength(NodeImporter& in, const Complex& z, int axis, int64_t length) {
  return {FitLength(in, z.real, axis, length), FitLength(in, z.imaginary, axis, length)};
}

// Multiplies the last axis by the matrix [row, column] = weights[column] * wave(angle), where the
// angle is row * column turns out of `length`.
Expr TimesWaves(NodeImporter& in, Value* x, int64_t rows, int64_t length, bool sine,
                const std::vector<double>& weights) {
  const auto columns = static_cast<int64_t>(weights.size());
  if (!WithinTableLimit(in, {rows, columns})) return in(x);
  std::vector<double> wave(length);
  for (int64_t i = 0; i < length; ++i) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
    wave[i] = sine ? std::sin(angle) : std::cos(angle);
    if (std::abs(wave[i]) < 1e-12) wave[i] = 0;
  }
  Tensor matrix = Tensor::Uninitialized(DType::kF32, {rows, columns});
  auto* element = matrix.mutable_data<float>();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      *element++ = static_cast<float>(weights[column] * wave[row * column % length]);
    }
  }
  return in(in.Emit(ops::FullyConnected{.keep_dims = true}, {x, in.Constant(matrix)}));
}

Complex WholeSpectrum(NodeImporter& in, const Complex& half, int64_t length) {
  Ints sources(length);
  std::vector<double> signs(length);
  for (int64_t k = 0; k < length; ++k) {
    sources[k] = std::min(k, length - k);
    signs[k] = k == 0 || 2 * k == length ? 0 : (2 * k < length ? 1 : -1);
  }
  Value* indices = in.IntVector(sources);
  return {in(in.Gather(half.real, indices, -1)),
          in.Gather(half.imaginary, indices, -1) * FloatVector(in, signs)};
}

Expr FromHalfSpectrum(NodeImporter& in, Complex half, int64_t length) {
  half = FitLength(in, half, -1, length / 2 + 1);
  if (HasFastTransform(length) && length > kLongestInverseByMatrix) {
    // The Hartley transform is the real part less the imaginary part, and is its own inverse.
    const auto hartley = [&](const Complex& z) {
      const Complex whole = WholeSpectrum(in, z, length);
      return whole.real - whole.imaginary;
    };
    return hartley(HalfSpectrum(in, hartley(half), length)) * (1.0 / length);
  }
  std::vector<double> weights(length / 2 + 1, 2.0 / length);
  weights.front() /= 2;
  if (length % 2 == 0) weights.back() /= 2;
  const Expr even = TimesWaves(in, half.real, length, length, false, weights);
  return even - TimesWaves(in, half.imaginary, length, length, true, weights);
}

bool IsUsableLength(NodeImporter& in, int64_t length) {
  if (length < 1) Refuse(in, "its length must be positive");
  return WithinTableLimit(in, {length});
}

// Along an axis that is counted from the end.
Complex TransformComplex(NodeImporter& in, const Complex& z, int axis, bool inverse) {
  const int rank = KnownRank(in, z.real);
  const int64_t length = KnownDim(in, z.real, axis);
  if (!IsUsableLength(in, length)) return z;
  const auto spectrum = [&](Value* part) {
    const Expr last = MoveAxis(in, part, rank + axis, rank - 1);
    return WholeSpectrum(in, HalfSpectrum(in, last, length), length);
  };
  const Complex a = spectrum(z.real);
  const Complex b = spectrum(z.imaginary);
  const Complex result =
      inverse ? Complex{(a.real + b.imaginary) / length, (b.real - a.imaginary) / length}
              : Complex{a.real - b.imaginary, b.real + a.imaginary};
  return {MoveAxis(in, result.real, rank - 1, rank + axis),
          MoveAxis(in, result.imaginary, rank - 1, rank + axis)};
}

Ints ReadLengths(NodeImporter& in, int axis_count) {
  Ints lengths = in.KnownInts(1, "fft_length");
  if (lengths.size() != axis_count) Reject(in, "its fft_length must have ", axis_count, " entries");
  for (const int64_t length : lengths) IsUsableLength(in, length);
  return in.ok() ? lengths : Ints(axis_count, 1);
}

Handler AsComplexTransform(int axis_count, bool inverse) {
  return [axis_count, inverse](NodeImporter& in) {
    Complex z = in.ComplexInput(0);
    for (int axis = -1; axis >= -axis_count; --axis) z = TransformComplex(in, z, axis, inverse);
    return z;
  };
}

Handler AsRealTransform(int axis_count) {
  return [axis_count](NodeImporter& in) {
    const Expr x = in.Input(0);
    const Ints lengths = ReadLengths(in, axis_count);
    if (axis_count == 2 && HasFastTransform(lengths[0]) && HasFastTransform(lengths[1])) {
      return SplitComplex(in(in.Emit(ops::Rfft2D{}, {x, in.IntVector(lengths)})));
    }
    Complex z = HalfSpectrum(in, x, lengths.back());
    for (int axis = -2; axis >= -axis_count; --axis) {
      z = TransformComplex(in, FitLength(in, z, axis, lengths[axis_count + axis]), axis, false);
    }
    return z;
  };
}

Handler AsInverseRealTransform(int axis_count) {
  return [axis_count](NodeImporter& in) {
    Complex z = in.ComplexInput(0);
    const Ints lengths = ReadLengths(in, axis_count);
    for (int axis = -axis_count; axis < -1; ++axis) {
      z = TransformComplex(in, FitLength(in, z, axis, lengths[axis_count + axis]), axis, true);
    }
    return FromHalfSpectrum(in, z, lengths.back());
  };
}

}  // namespace

Complex HalfSpectrum(NodeImporter& in, Expr x, int64_t length) {
  if (HasFastTransform(length)) {
    Value* spectrum = in.Emit(ops::Rfft2D{}, {in.ExpandDims(x, -2), in.IntVector({1, length})});
    return SplitComplex(in(in.Squeeze(spectrum, {-2})));
  }
  x = FitLength(in, x, -1, length);
  return {TimesWaves(in, x, length / 2 + 1, length, false, std::vector<double>(length, 1)),
          TimesWaves(in, x, length / 2 + 1, length, true, std::vector<double>(length, -1))};
}

Operations FourierOperations() {
  constexpr std::string_view kLengths =
      "Known lengths. One that is no power of two becomes a matrix product.";
  return {
      {"RFFT", 2, AsRealTransform(1), kLengths},
      {"RFFT2D", 2, AsRealTransform(2), kLengths},
      {"RFFT3D", 2, AsRealTransform(3), kLengths},
      {"IRFFT", 2, AsInverseRealTransform(1), kLengths},
      {"IRFFT2D", 2, AsInverseRealTransform(2), kLengths},
      {"IRFFT3D", 2, AsInverseRealTransform(3), kLengths},
      {"FFT", 1, AsComplexTransform(1, false), kLengths},
      {"FFT2D", 1, AsComplexTransform(2, false), kLengths},
      {"FFT3D", 1, AsComplexTransform(3, false), kLengths},
      {"IFFT", 1, AsComplexTransform(1, true), kLengths},
      {"IFFT2D", 1, AsComplexTransform(2, true), kLengths},
      {"IFFT3D", 1, AsComplexTransform(3, true), kLengths},
  };
}

}  // namespace flatlite::importer
