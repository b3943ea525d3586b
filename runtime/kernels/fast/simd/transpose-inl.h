// Copying and transposing.
#if defined(FL_SIMD_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_TRANSPOSE_INL_H
#undef FL_SIMD_TRANSPOSE_INL_H
#else
#define FL_SIMD_TRANSPOSE_INL_H
#endif

#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

inline void CopyRows(const void* from, int64_t from_stride, int64_t rows, int64_t bytes, void* to,
                     int64_t to_stride) {
  const hn::ScalableTag<uint8_t> tag;
  constexpr int kBytes = hn::MaxLanes(hn::ScalableTag<uint8_t>());
  for (int64_t row = 0; row < rows; ++row) {
    const uint8_t* source = static_cast<const uint8_t*>(from) + row * from_stride;
    uint8_t* target = static_cast<uint8_t*>(to) + row * to_stride;
    if (bytes < kBytes) {
      CopyFew<kBytes>(source, bytes, target);
    } else if (bytes > 32 * kBytes) {
      std::memcpy(target, source, bytes);
    } else {
      CoverWithSteps<kBytes>(bytes, [&](int64_t i) FL_INLINE_LAMBDA {
        hn::StoreU(hn::LoadU(tag, source + i), tag, target + i);
      });
    }
  }
}

// Transposes a square of 16 bytes a row. Each round of interleaving moves one bit of the index.
template <class T>
HWY_INLINE void TransposeSquare(const T* from, int64_t from_stride, T* to, int64_t to_stride) {
  constexpr int kSide = 16 / sizeof(T);
  const hn::Full128<T> tag;
  hn::Vec<hn::Full128<T>> rows[kSide];
  FL_UNROLL
  for (int i = 0; i < kSide; ++i) rows[i] = hn::LoadU(tag, from + i * from_stride);
  FL_UNROLL
  for (int round = 0; round < (kSide == 4 ? 2 : 4); ++round) {
    hn::Vec<hn::Full128<T>> mixed[kSide];
    FL_UNROLL
    for (int i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, rows[i], rows[i + kSide / 2]);
    }
    FL_UNROLL
    for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
  FL_UNROLL
  for (int i = 0; i < kSide; ++i) hn::StoreU(rows[i], tag, to + i * to_stride);
}

template <class T>
void TransposeElements(const void* from, int64_t from_stride, int64_t rows, int64_t columns,
                       void* to, int64_t to_stride) {
  constexpr int64_t kSide = 16 / sizeof(T);
  const auto* source = static_cast<const T*>(from);
  auto* target = static_cast<T*>(to);
  // A strip of rows fills whole cache lines of the result. Last squares overlap those before.
  constexpr int64_t kStrip = 4 * kSide;
  for (int64_t strip = 0; strip < rows; strip += kStrip) {
    const int64_t end = std::min(strip + kStrip, rows);
    if (rows < kSide || columns < kSide) {
      for (int64_t c = 0; c < columns; ++c) {
        for (int64_t r = strip; r < end; ++r) {
          std::memcpy(target + c * to_stride + r, source + r * from_stride + c, sizeof(T));
        }
      }
      continue;
    }
    for (int64_t column = 0; column < columns; column += kSide) {
      const int64_t c = std::min(column, columns - kSide);
      for (int64_t row = strip; row < end; row += kSide) {
        const int64_t r = std::min(row, rows - kSide);
        TransposeSquare(source + r * from_stride + c, from_stride, target + c * to_stride + r,
                        to_stride);
      }
    }
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
