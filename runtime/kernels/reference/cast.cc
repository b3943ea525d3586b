// Converts between any two element types, by way of the widest type of the source's kind.
#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"

namespace flatlite::reference {
namespace {

template <class From, class To, class Convert>
void ConvertEach(const void* from, void* to, int64_t count, Convert convert) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<To*>(to)[i] = convert(static_cast<const From*>(from)[i]);
  }
}

using ComplexParts = std::array<float, 2>;

// Wide is double, int64_t or uint64_t.
template <class Wide>
void Narrow(const Wide* from, DType dtype, void* to, int64_t count) {
  switch (dtype) {
    case DType::kF16:
      return ConvertEach<Wide, uint16_t>(from, to, count,
                                         [](Wide x) { return FloatToHalf(static_cast<float>(x)); });
    case DType::kBF16:
      return ConvertEach<Wide, uint16_t>(
          from, to, count, [](Wide x) { return FloatToBFloat16(static_cast<float>(x)); });
    case DType::kBool:
      return ConvertEach<Wide, bool>(from, to, count, [](Wide x) { return x != 0; });
    case DType::kC64:
      return ConvertEach<Wide, ComplexParts>(from, to, count, [](Wide x) {
        return ComplexParts{static_cast<float>(x), 0};
      });
    default: break;
  }
  VisitNumber(dtype, [&]<class To>(To) {
    ConvertEach<Wide, To>(from, to, count, [](Wide x) {
      if constexpr (std::is_floating_point_v<Wide> && std::is_integral_v<To>) {
        return SaturatingCast<To>(x);
      } else {
        return static_cast<To>(x);
      }
    });
    return true;
  });
}

template <class From, class Widen>
void ConvertInBlocks(const void* from, DType to_type, void* to, int64_t count, Widen widen) {
  using Wide = decltype(widen(From{}));
  constexpr int64_t kBlock = 256;
  std::array<Wide, kBlock> wide;
  for (int64_t done = 0; done < count; done += kBlock) {
    const int64_t size = std::min(kBlock, count - done);
    ConvertEach<From, Wide>(static_cast<const From*>(from) + done, wide.data(), size, widen);
    Narrow(wide.data(), to_type, static_cast<std::byte*>(to) + done * SizeOf(to_type), size);
  }
}

}  // namespace

void ConvertElements(DType from_type, const void* from, DType to_type, void* to, int64_t count) {
  if (from_type == to_type) return CopyBytes(to, from, ByteSize(to_type, count));
  switch (from_type) {
    case DType::kF16:
      return ConvertInBlocks<uint16_t>(from, to_type, to, count,
                                       [](uint16_t x) { return double{HalfToFloat(x)}; });
    case DType::kBF16:
      return ConvertInBlocks<uint16_t>(from, to_type, to, count,
                                       [](uint16_t x) { return double{BFloat16ToFloat(x)}; });
    case DType::kBool:
      return ConvertInBlocks<uint8_t>(from, to_type, to, count,
                                      [](uint8_t x) { return int64_t{x != 0}; });
    case DType::kC64:
      return ConvertInBlocks<ComplexParts>(from, to_type, to, count,
                                           [](ComplexParts x) { return double{x[0]}; });
    default: break;
  }
  VisitNumber(from_type, [&]<class From>(From) {
    using Integer = std::conditional_t<std::is_same_v<From, uint64_t>, uint64_t, int64_t>;
    using Wide = std::conditional_t<std::is_integral_v<From>, Integer, double>;
    ConvertInBlocks<From>(from, to_type, to, count, [](From x) { return Wide{x}; });
    return true;
  });
}

Prepared Prepare(const ops::Cast&, Setup&) {
  return Infallible([](const Call& call) {
    const Tensor& x = call.input(0);
    Tensor& y = call.output();
    ConvertElements(x.dtype(), x.raw(), y.dtype(), y.mutable_raw(), y.size());
  });
}

}  // namespace flatlite::reference
