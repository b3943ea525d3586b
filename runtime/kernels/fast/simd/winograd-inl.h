// The three transforms of winograd.cc. Each is one step along the columns and then along the rows.
#if defined(FL_SIMD_WINOGRAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_WINOGRAD_INL_H
#undef FL_SIMD_WINOGRAD_INL_H
#else
#define FL_SIMD_WINOGRAD_INL_H
#endif

#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// Takes a square of load(i) to a square of store(i, v). step(from, to) takes one line of it.
template <int kFrom, int kTo, class Load, class Step, class Store>
HWY_INLINE void TransformSquare(Load load, const Step& step, Store store) {
  using Vec = decltype(load(0));
  Vec columns[kFrom][kTo];
  FL_UNROLL
  for (int x = 0; x < kFrom; ++x) {
    Vec column[kFrom];
    FL_UNROLL
    for (int y = 0; y < kFrom; ++y) column[y] = load(y * kFrom + x);
    step(column, columns[x]);
  }
  FL_UNROLL
  for (int y = 0; y < kTo; ++y) {
    Vec row[kFrom];
    Vec result[kTo];
    FL_UNROLL
    for (int x = 0; x < kFrom; ++x) row[x] = columns[x][y];
    step(row, result);
    FL_UNROLL
    for (int x = 0; x < kTo; ++x) store(y * kTo + x, result[x]);
  }
}

struct WinogradInputStep {
  template <class Vec>
  HWY_INLINE void operator()(const Vec* d, Vec* to) const {
    to[0] = hn::Sub(d[0], d[2]);
    to[1] = hn::Add(d[1], d[2]);
    to[2] = hn::Sub(d[2], d[1]);
    to[3] = hn::Sub(d[1], d[3]);
  }
};

struct WinogradOutputStep {
  template <class Vec>
  HWY_INLINE void operator()(const Vec* m, Vec* to) const {
    to[0] = hn::Add(hn::Add(m[1], m[2]), m[0]);
    to[1] = hn::Sub(hn::Sub(m[1], m[2]), m[3]);
  }
};

// The `store` of a square of sixteen terms.
template <class T>
struct TermStorer {
  HWY_INLINE void operator()(int /*term*/, hn::Vec<hn::ScalableTag<T>> v) {
    hn::StoreU(v, hn::ScalableTag<T>(), Advance(terms, stride));
  }

  T* terms;
  int64_t stride;
};

// Likewise its `load`.
template <class T>
struct TermLoader {
  HWY_INLINE hn::Vec<hn::ScalableTag<T>> operator()(int term) {
    return hn::LoadU(hn::ScalableTag<T>(), Advance(rows[term / 4], stride));
  }

  const T* terms;
  int64_t stride;
  const T* rows[4] = {terms, terms + 4 * stride, terms + 8 * stride, terms + 12 * stride};
};

inline void WinogradFilter(const float* taps, int64_t count, float* terms, int64_t term_stride) {
  const auto step = [](const FloatVec* g, FloatVec* to) FL_INLINE_LAMBDA {
    const FloatVec ends = hn::Add(g[0], g[2]);
    to[0] = g[0];
    to[1] = hn::Mul(hn::Add(ends, g[1]), Splat(0.5F));
    to[2] = hn::Mul(hn::Sub(ends, g[1]), Splat(0.5F));
    to[3] = g[2];
  };
  CoverWithSteps<kLanes>(count, [&](int64_t at) FL_INLINE_LAMBDA {
    TransformSquare<3, 4>([&](int i)
                              FL_INLINE_LAMBDA { return hn::LoadU(kF32, taps + i * count + at); },
                          step, TermStorer<float>{terms + at, term_stride});
  });
}

inline void WinogradInput(const std::array<const float*, 16>& pixels, int64_t channels,
                          float* terms, int64_t term_stride) {
  const WinogradInputStep step;
  CoverWithSteps<kLanes>(channels, [&](int64_t at) FL_INLINE_LAMBDA {
    TransformSquare<4, 4>([&](int i) FL_INLINE_LAMBDA { return hn::LoadU(kF32, pixels[i] + at); },
                          step, TermStorer<float>{terms + at, term_stride});
  });
}

inline void WinogradOutput(const float* terms, int64_t term_stride, int64_t channels,
                           const float* bias, Bounds bounds, const std::array<float*, 4>& pixels) {
  const WinogradOutputStep step;
  for (int64_t at = 0; at < channels; at += kLanes) {
    const int64_t left = channels - at;
    const FloatVec offset = bias != nullptr ? LoadUpTo(kF32, bias + at, left) : hn::Zero(kF32);
    TransformSquare<4, 2>(
        TermLoader<float>{terms + at, term_stride}, step, [&](int i, FloatVec v) FL_INLINE_LAMBDA {
          if (pixels[i] != nullptr)
            StoreUpTo(Bounded(hn::Add(v, offset), bounds), kF32, pixels[i] + at, left);
        });
  }
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
