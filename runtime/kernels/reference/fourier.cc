// The Fourier transform of real matrices, computed in float64.
#include <algorithm>
#include <complex>
#include <cstdint>
#include <span>
#include <utility>

#include "graph/unit_circle.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

using WideComplex = std::complex<double>;

// The library's product fuses multiplications and additions on some processors.
WideComplex ComplexProduct(WideComplex a, WideComplex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// In place, on `count` elements that lie `stride` apart. `roots` are the powers of a root of unity
// over half a turn, at least count / 2 of them.
void Transform(WideComplex* x, int64_t count, int64_t stride, std::span<const WideComplex> roots) {
  for (int64_t i = 1, reversed = 0; i < count; ++i) {
    int64_t bit = count / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) std::swap(x[i * stride], x[reversed * stride]);
  }
  for (int64_t half = 1; half < count; half *= 2) {
    const size_t root_step = roots.size() / half;
    for (int64_t first = 0; first < count; first += 2 * half) {
      for (int64_t i = 0; i < half; ++i) {
        WideComplex& even = x[(first + i) * stride];
        WideComplex& odd = x[(first + i + half) * stride];
        const WideComplex turned = ComplexProduct(odd, roots[i * root_step]);
        odd = even - turned;
        even += turned;
      }
    }
  }
}

void TransformMatrices(int64_t height, int64_t width, const Call& call) {
  const Tensor& x = call.input(0);
  const int64_t kept = call.output().dim(-1);
  const std::span matrix(reinterpret_cast<WideComplex*>(call.scratch()), height * width);
  const std::span roots(matrix.data() + matrix.size(), std::max(height, width) / 2);
  for (int64_t i = 0; i < std::ssize(roots); ++i) {
    const CirclePoint point = PointOnCircle(i, 2 * std::ssize(roots));
    roots[i] = {point.cosine, -point.sine};
  }
  auto* y = call.output().mutable_data<std::complex<float>>();
  for (int64_t batch = 0; batch < CountOf(x, 0, x.rank() - 2); ++batch) {
    std::fill(matrix.begin(), matrix.end(), 0);
    for (int64_t row = 0; row < std::min(height, x.dim(-2)); ++row) {
      std::copy_n(x.data<float>() + (batch * x.dim(-2) + row) * x.dim(-1),
                  std::min(width, x.dim(-1)), &matrix[row * width]);
      Transform(&matrix[row * width], width, 1, roots);
    }
    for (int64_t column = 0; column < kept; ++column) {
      Transform(&matrix[column], height, width, roots);
    }
    for (int64_t row = 0; row < height; ++row) {
      for (const WideComplex z : matrix.subspan(row * width, kept)) *y++ = std::complex<float>(z);
    }
  }
}

}  // namespace

Prepared Prepare(const ops::Rfft2D&, Setup& setup) {
  const int64_t height = setup.output().dim(-2);
  const int64_t width = std::max<int64_t>(2 * (setup.output().dim(-1) - 1), 1);
  setup.ReserveScratch((height * width + std::max(height, width) / 2) * sizeof(WideComplex));
  return Infallible([=](const Call& call) { TransformMatrices(height, width, call); });
}

}  // namespace flatlite::reference
