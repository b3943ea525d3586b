#include "runtime/kernels/reference/arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "runtime/kernels/reference/elements.h"

namespace flatlite::reference {
namespace {

using BinaryOp = ops::Binary;

// Compilers make vector code of loops of a fixed length, even at -O2.
constexpr int kRowBlock = 8;

// Returns how many elements it has done.
template <int kAStride, int kBStride, class Function>
int64_t CombineBlocks(const float* a, const float* b, float* result, int64_t count) {
  int64_t done = 0;
  for (; done + kRowBlock <= count; done += kRowBlock) {
    std::array<float, kRowBlock> block;
    for (int i = 0; i < kRowBlock; ++i) {
      block[i] = Function{}(a[(done + i) * kAStride], b[(done + i) * kBStride]);
    }
    std::memcpy(result + done, block.data(), sizeof(block));
  }
  return done;
}

template <class T, class Function, bool kInBlocks>
void CombineRow(const RowOperands& operands) {
  using Result = decltype(Function{}(T{}, T{}));
  const RowOperands row = operands;
  const auto* a = reinterpret_cast<const T*>(row.a);
  const auto* b = reinterpret_cast<const T*>(row.b);
  auto* result = reinterpret_cast<Result*>(row.result);
  int64_t i = 0;
  if constexpr (kInBlocks) {
    if (row.a_stride == 1) {
      i = row.b_stride == 1 ? CombineBlocks<1, 1, Function>(a, b, result, row.count)
                            : CombineBlocks<1, 0, Function>(a, b, result, row.count);
    } else if (row.b_stride == 1) {
      i = CombineBlocks<0, 1, Function>(a, b, result, row.count);
    }
  }
  for (; i < row.count; ++i) result[i] = Function{}(a[i * row.a_stride], b[i * row.b_stride]);
}

template <class T, class Function>
BinaryRow RowOf(Function) {
  return CombineRow<T, Function, false>;
}

// For the few operators that are both common and cheap.
template <class T, class Function>
BinaryRow VectorRowOf(Function) {
  return CombineRow<T, Function, std::is_same_v<T, float>>;
}

template <class T>
BinaryRow FindFloatRow(BinaryOp::Kind kind) {
  switch (kind) {
    case BinaryOp::kDiv: return VectorRowOf<T>([](T a, T b) { return a / b; });
    case BinaryOp::kFloorDiv:
      return RowOf<T>([](T a, T b) -> T { return std::floor(double{a} / b); });
    case BinaryOp::kFloorMod:
      return RowOf<T>([](T a, T b) {
        const T rest = std::fmod(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
      });
    // In double, since the last bit of a float result differs between platforms.
    case BinaryOp::kPow:
      return RowOf<T>([](T a, T b) -> T { return std::pow(double{a}, double{b}); });
    case BinaryOp::kAtan2:
      return RowOf<T>([](T a, T b) -> T { return std::atan2(double{a}, double{b}); });
    case BinaryOp::kPrelu: return RowOf<T>([](T x, T alpha) { return x >= 0 ? x : x * alpha; });
    default: return nullptr;
  }
}

// The lowest number over -1 overflows, and traps on x86.
template <class T>
T Quotient(T a, T b) {
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return static_cast<T>(-Wrapping<T>(a));
  return static_cast<T>(a / b);
}

template <class T>
T Remainder(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(Quotient(a, b)) * Wrapping<T>(b));
}

// Whether truncating a / b rounds up.
template <class T>
bool TruncatesUp(T a, T b) {
  return Remainder(a, b) != 0 && (a > 0) != (b > 0);
}

template <class T>
T IntegerPower(T base, T exponent) {
  uint64_t power = 1;
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits /= 2, square *= square) {
    if (bits % 2 != 0) power *= square;
  }
  return static_cast<T>(power);
}

template <class T>
BinaryRow FindIntegerRow(BinaryOp::Kind kind) {
  switch (kind) {
    case BinaryOp::kDiv: return RowOf<T>([](T a, T b) { return Quotient(a, b); });
    case BinaryOp::kFloorDiv:
      return RowOf<T>([](T a, T b) -> T { return Quotient(a, b) - (TruncatesUp(a, b) ? 1 : 0); });
    case BinaryOp::kFloorMod:
      return RowOf<T>([](T a, T b) -> T { return Remainder(a, b) + (TruncatesUp(a, b) ? b : 0); });
    case BinaryOp::kPow: return RowOf<T>([](T a, T b) { return IntegerPower(a, b); });
    case BinaryOp::kBitwiseXor: return RowOf<T>([](T a, T b) -> T { return a ^ b; });
    case BinaryOp::kRightShift:
      return RowOf<T>([](T a, T b) -> T { return a >> std::clamp<T>(b, 0, 8 * sizeof(T) - 1); });
    default: return nullptr;
  }
}

template <class T>
BinaryRow FindNumberRow(BinaryOp::Kind kind) {
  using W = Wrapping<T>;
  switch (kind) {
    case BinaryOp::kAdd: return VectorRowOf<T>([](T a, T b) -> T { return W(a) + W(b); });
    case BinaryOp::kSub: return VectorRowOf<T>([](T a, T b) -> T { return W(a) - W(b); });
    case BinaryOp::kMul: return VectorRowOf<T>([](T a, T b) -> T { return W(a) * W(b); });
    case BinaryOp::kSquaredDifference:
      return VectorRowOf<T>([](T a, T b) -> T { return (W(a) - W(b)) * (W(a) - W(b)); });
    case BinaryOp::kMaximum:
      return RowOf<T>([](T a, T b) { return std::isnan(b) ? b : std::max(a, b); });
    case BinaryOp::kMinimum:
      return RowOf<T>([](T a, T b) { return std::isnan(b) ? b : std::min(a, b); });
    case BinaryOp::kEqual: return RowOf<T>([](T a, T b) { return a == b; });
    case BinaryOp::kNotEqual: return RowOf<T>([](T a, T b) { return a != b; });
    case BinaryOp::kLess: return RowOf<T>([](T a, T b) { return a < b; });
    case BinaryOp::kLessEqual: return RowOf<T>([](T a, T b) { return a <= b; });
    case BinaryOp::kGreater: return RowOf<T>([](T a, T b) { return a > b; });
    case BinaryOp::kGreaterEqual: return RowOf<T>([](T a, T b) { return a >= b; });
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    return FindIntegerRow<T>(kind);
  } else {
    return FindFloatRow<T>(kind);
  }
}

// Reads bytes, since a file's booleans may hold any.
BinaryRow FindBoolRow(BinaryOp::Kind kind) {
  using T = uint8_t;
  switch (kind) {
    case BinaryOp::kEqual: return RowOf<T>([](T a, T b) { return (a != 0) == (b != 0); });
    case BinaryOp::kNotEqual: return RowOf<T>([](T a, T b) { return (a != 0) != (b != 0); });
    case BinaryOp::kLogicalAnd: return RowOf<T>([](T a, T b) { return a != 0 && b != 0; });
    case BinaryOp::kLogicalOr: return RowOf<T>([](T a, T b) { return a != 0 || b != 0; });
    default: return nullptr;
  }
}

BinaryRow FindComplexRow(BinaryOp::Kind kind) {
  using T = std::array<float, 2>;
  switch (kind) {
    case BinaryOp::kAdd: return RowOf<T>([](T a, T b) { return T{a[0] + b[0], a[1] + b[1]}; });
    case BinaryOp::kSub: return RowOf<T>([](T a, T b) { return T{a[0] - b[0], a[1] - b[1]}; });
    case BinaryOp::kMul:
      return RowOf<T>([](T a, T b) {
        return T{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
      });
    default: return nullptr;
  }
}

template <class T>
T BoundAs(float bound) {
  if constexpr (std::is_integral_v<T>) {
    return SaturatingCast<T>(bound);
  } else {
    return bound;
  }
}

template <class T>
void ClampElements(const std::byte* from, std::byte* to, int64_t count, Bounds bounds) {
  const T lo = BoundAs<T>(bounds.lo);
  const T hi = BoundAs<T>(bounds.hi);
  const auto* x = reinterpret_cast<const T*>(from);
  auto* y = reinterpret_cast<T*>(to);
  for (int64_t i = 0; i < count; ++i) y[i] = std::min(std::max(x[i], lo), hi);
}

}  // namespace

BinaryRow FindBinaryRow(ops::Binary::Kind kind, DType dtype) {
  if (dtype == DType::kBool) return FindBoolRow(kind);
  if (dtype == DType::kC64) return FindComplexRow(kind);
  return VisitNumber(dtype, [&]<class T>(T) { return FindNumberRow<T>(kind); });
}

ClampRow FindClampRow(DType dtype) {
  return VisitNumber(dtype, []<class T>(T) { return &ClampElements<T>; });
}

}  // namespace flatlite::reference
