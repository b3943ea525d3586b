// Kernels that treat each element of one operand by itself.
#include "runtime/kernels/reference/unary.h"

#include <array>
#include <cmath>
#include <numbers>
#include <type_traits>
#include <utility>

#include "graph/unit_circle.h"
#include "runtime/kernels/reference/arithmetic.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

using UnaryOp = ops::Unary;

template <class T>
using ElementFunction = T (*)(T);

template <class T>
T Negated(T x) {
  return static_cast<T>(-Wrapping<T>(x));
}

float Sine(float x) { return std::sin(x); }
float Cosine(float x) { return std::cos(x); }
double Sine(double x) { return PointAtAngle(x).sine; }
double Cosine(double x) { return PointAtAngle(x).cosine; }

// The C library computes in Wide. The last bit of its results differs between platforms, and
// rounding from double to float hides that.
template <class T, class Wide>
ElementFunction<T> FindFloatFunction(UnaryOp::Kind kind) {
  switch (kind) {
    case UnaryOp::kAbs: return [](T x) { return std::abs(x); };
    case UnaryOp::kExp: return [](T x) { return static_cast<T>(std::exp(Wide{x})); };
    case UnaryOp::kLog: return [](T x) { return static_cast<T>(std::log(Wide{x})); };
    case UnaryOp::kSin: return [](T x) { return static_cast<T>(Sine(Wide{x})); };
    case UnaryOp::kCos: return [](T x) { return static_cast<T>(Cosine(Wide{x})); };
    case UnaryOp::kSqrt: return [](T x) { return std::sqrt(x); };
    case UnaryOp::kRsqrt: return [](T x) { return 1 / std::sqrt(x); };
    case UnaryOp::kFloor: return [](T x) { return std::floor(x); };
    case UnaryOp::kCeil: return [](T x) { return std::ceil(x); };
    case UnaryOp::kRound: return [](T x) { return std::nearbyint(x); };
    case UnaryOp::kLogistic:
      return [](T x) { return 1 / (1 + static_cast<T>(std::exp(Wide{-x}))); };
    case UnaryOp::kTanh: return [](T x) { return static_cast<T>(std::tanh(Wide{x})); };
    case UnaryOp::kErf: return [](T x) { return static_cast<T>(std::erf(Wide{x})); };
    case UnaryOp::kErfc: return [](T x) { return static_cast<T>(std::erfc(Wide{x})); };
    case UnaryOp::kElu: return [](T x) { return x < 0 ? static_cast<T>(std::expm1(Wide{x})) : x; };
    case UnaryOp::kHardSwish: return [](T x) { return x * std::clamp<T>(x + 3, 0, 6) / 6; };
    case UnaryOp::kGelu:
      return [](T x) {
        return T{0.5} * x *
               static_cast<T>(std::erfc(Wide{x * static_cast<T>(-std::numbers::sqrt2 / 2)}));
      };
    case UnaryOp::kGeluTanh:
      return [](T x) {
        const auto slope = static_cast<T>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
        const Wide inner = slope * (x + static_cast<T>(0.044715) * x * x * x);
        return T{0.5} * x * (1 + static_cast<T>(std::tanh(inner)));
      };
    default: return nullptr;
  }
}

template <class T, class Wide = double>
ElementFunction<T> FindFunction(UnaryOp::Kind kind) {
  switch (kind) {
    case UnaryOp::kNeg: return Negated<T>;
    case UnaryOp::kSquare: return [](T x) -> T { return Wrapping<T>(x) * Wrapping<T>(x); };
    case UnaryOp::kSign:
      return [](T x) -> T { return x > 0 ? 1 : std::signbit(x) && x != 0 ? -1 : 0; };
    default: break;
  }
  if constexpr (std::is_floating_point_v<T>) {
    return FindFloatFunction<T, Wide>(kind);
  } else {
    if (kind != UnaryOp::kAbs) return nullptr;
    return [](T x) { return x > 0 ? x : Negated(x); };
  }
}

Kernel ComplexKernel(UnaryOp::Kind kind) {
  using Complex = std::array<float, 2>;
  switch (kind) {
    case UnaryOp::kReal: return MapKernel<Complex, float>([](Complex z) { return z[0]; });
    case UnaryOp::kImag: return MapKernel<Complex, float>([](Complex z) { return z[1]; });
    case UnaryOp::kComplexAbs:
      return MapKernel<Complex, float>(
          [](Complex z) { return std::hypot(double{z[0]}, double{z[1]}); });
    default: return nullptr;
  }
}

// Empty where there is none.
Kernel UnaryKernel(UnaryOp::Kind kind, const Call& call) {
  const DType dtype = call.input(0).dtype();
  if (kind == UnaryOp::kZerosLike) {
    return Infallible([](const Call& run) { FillWithZero(run.output()); });
  }
  if (IsQuantized(call.input(0))) {
    return AllPerTensor(call, 1) ? QuantizedUnaryKernel(kind, call) : nullptr;
  }
  if (dtype == DType::kC64) return ComplexKernel(kind);
  if (dtype == DType::kBool && kind == UnaryOp::kLogicalNot) {
    return MapKernel<uint8_t, bool>([](uint8_t x) { return x == 0; });
  }
  return VisitNumber(dtype, [&]<class T>(T) -> Kernel {
    const ElementFunction<T> function = FindFunction<T>(kind);
    return function != nullptr ? MapKernel<T>(function) : nullptr;
  });
}

}  // namespace

// In float throughout, as LiteRT fills its tables.
RealFunction FindRealFunction(ops::Unary::Kind kind) { return FindFunction<float, float>(kind); }

Prepared Prepare(const ops::Unary& op, Setup& setup) {
  Kernel kernel = UnaryKernel(op.kind, setup);
  if (!kernel) return NoKernel(setup);
  return kernel;
}

Prepared Prepare(const ops::Clamp& op, Setup& setup) {
  const Bounds bounds{op.lo, op.hi};
  if (AllPerTensor(setup, 1)) return QuantizedClampKernel(bounds, setup);
  const ClampRow clamp = FindClampRow(setup.input(0).dtype());
  if (clamp == nullptr || IsQuantized(setup.input(0))) return NoKernel(setup);
  return Infallible([clamp, bounds](const Call& call) {
    clamp(call.input(0).raw(), call.output().mutable_raw(), call.output().size(), bounds);
  });
}

Prepared Prepare(const ops::LeakyRelu& op, Setup& setup) {
  if (AllPerTensor(setup, 1)) return QuantizedLeakyReluKernel(op.alpha, setup);
  if (setup.input(0).dtype() != DType::kF32) return NoKernel(setup);
  return MapKernel<float>([alpha = op.alpha](float x) { return x > 0 ? x : x * alpha; });
}

}  // namespace flatlite::reference
