// Folds over pixels and along rows.
#if defined(FL_SIMD_REDUCTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_SIMD_REDUCTION_INL_H
#undef FL_SIMD_REDUCTION_INL_H
#else
#define FL_SIMD_REDUCTION_INL_H
#endif

#include <limits>

#include "runtime/kernels/fast/simd/math-inl.h"
#include "runtime/kernels/fast/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::fast::HWY_NAMESPACE {

// Folds kCount vectors of channels over a patch. A Folder has a Start(), Next(so_far, pointer,
// count) and Finish(so_far, channel, count), and works on kStep channels.
template <int kCount, class T, class Folder>
HWY_INLINE void FoldChannels(const Patch& patch, int64_t channel, const Folder& folder) {
  const int64_t count = kCount == 1 ? patch.channels : Folder::kStep;
  decltype(folder.Start()) folded[kCount];
  FL_UNROLL
  for (int i = 0; i < kCount; ++i) folded[i] = folder.Start();
  for (int64_t row = 0; row < patch.rows; ++row) {
    const T* pixel = static_cast<const T*>(patch.first) + row * patch.row_stride + channel;
    for (int64_t column = 0; column < patch.columns; ++column, pixel += patch.channels) {
      FL_UNROLL
      for (int i = 0; i < kCount; ++i) {
        folded[i] = folder.Next(folded[i], pixel + i * Folder::kStep, count);
      }
    }
  }
  FL_UNROLL
  for (int i = 0; i < kCount; ++i) {
    folder.Finish(folded[i], channel + i * Folder::kStep, count);
  }
}

template <class T, class Folder>
HWY_INLINE void FoldAllChannels(const Patch& whole, const Folder& folder) {
  constexpr int64_t kStep = Folder::kStep;
  const Patch patch = whole;
  int64_t channel = 0;
  for (; channel + 4 * kStep <= patch.channels; channel += 4 * kStep) {
    FoldChannels<4, T>(patch, channel, folder);
  }
  for (; channel < patch.channels; channel += kStep) {
    FoldChannels<1, T>(patch, std::clamp<int64_t>(patch.channels - kStep, 0, channel), folder);
  }
}

template <Fold kFold>
constexpr float kFoldStart = kFold == Fold::kSum   ? 0
                             : kFold == Fold::kMax ? -kInfinity
                             : kFold == Fold::kMin ? kInfinity
                                                   : std::numeric_limits<float>::lowest();

template <Fold kFold>
HWY_INLINE FloatVec Folded(FloatVec so_far, FloatVec x) {
  if (kFold == Fold::kSum) return hn::Add(so_far, x);
  if (kFold == Fold::kMaxNumber) return AtLeast(so_far, x);
  const FloatVec best = kFold == Fold::kMax ? AtLeast(so_far, x) : AtMost(so_far, x);
  return hn::IfThenElse(hn::Eq(x, x), best, x);
}

template <Fold kFold>
struct FloatFolder {
  static constexpr int kStep = kLanes;
  float divisor;
  Bounds bounds;
  float* to;

  HWY_INLINE FloatVec Start() const { return Splat(kFoldStart<kFold>); }
  HWY_INLINE FloatVec Next(FloatVec so_far, const float* x, int64_t count) const {
    return Folded<kFold>(so_far, LoadUpTo(kF32, x, count));
  }
  HWY_INLINE void Finish(FloatVec folded, int64_t channel, int64_t count) const {
    if (kFold == Fold::kSum) folded = hn::Div(folded, Splat(divisor));
    StoreUpTo(Bounded(folded, bounds), kF32, to + channel, count);
  }
};

inline void FoldPatch(Fold fold, const Patch& patch, float divisor, Bounds bounds, float* to) {
  switch (fold) {
    case Fold::kSum:
      return FoldAllChannels<float>(patch, FloatFolder<Fold::kSum>{divisor, bounds, to});
    case Fold::kMax:
      return FoldAllChannels<float>(patch, FloatFolder<Fold::kMax>{divisor, bounds, to});
    case Fold::kMaxNumber:
      return FoldAllChannels<float>(patch, FloatFolder<Fold::kMaxNumber>{divisor, bounds, to});
    case Fold::kMin:
      return FoldAllChannels<float>(patch, FloatFolder<Fold::kMin>{divisor, bounds, to});
  }
}

struct Int8MaxFolder {
  static constexpr int kStep = kPanel;
  OutputStage clamp;
  int8_t* to;

  HWY_INLINE PanelBytes Start() const { return hn::Set(kPanelI8, static_cast<int8_t>(clamp.lo)); }
  HWY_INLINE PanelBytes Next(PanelBytes so_far, const int8_t* x, int64_t count) const {
    return hn::Max(so_far, LoadUpTo(kPanelI8, x, count));
  }
  HWY_INLINE void Finish(PanelBytes folded, int64_t channel, int64_t count) const {
    StoreUpTo(hn::Min(folded, hn::Set(kPanelI8, static_cast<int8_t>(clamp.hi))), kPanelI8,
              to + channel, count);
  }
};

inline void MaxPatchInt8(const Patch& patch, const OutputStage& clamp, int8_t* to) {
  FoldAllChannels<int8_t>(patch, Int8MaxFolder{clamp, to});
}

struct Int8SumFolder {
  static constexpr int kStep = kLanes;
  int32_t* to;

  HWY_INLINE IntVec Start() const { return hn::Zero(kI32); }
  HWY_INLINE IntVec Next(IntVec so_far, const int8_t* x, int64_t count) const {
    return hn::Add(so_far, hn::PromoteTo(kI32, LoadUpTo(hn::Rebind<int8_t, IntTag>(), x, count)));
  }
  HWY_INLINE void Finish(IntVec folded, int64_t channel, int64_t count) const {
    StoreUpTo(folded, kI32, to + channel, count);
  }
};

inline void SumPatchInt8(const Patch& patch, int32_t* sums) {
  FoldAllChannels<int8_t>(patch, Int8SumFolder{sums});
}

inline void SumRowsInt8(const int8_t* from, int64_t rows, int64_t columns, int32_t* sums) {
  for (int64_t row = 0; row < rows; ++row, from += columns) {
    IntVec lanes = hn::Zero(kI32);
    int64_t i = 0;
    for (; i + kLanes <= columns; i += kLanes) lanes = hn::Add(lanes, LoadWidened(from + i));
    int64_t sum = hn::GetLane(hn::SumOfLanes(kI32, lanes));
    for (; i < columns; ++i) sum += from[i];
    sums[row] = static_cast<int32_t>(sum);
  }
}

template <Fold kFold>
HWY_INLINE float FoldRow(const float* row, int64_t count) {
  FloatVec lanes = Splat(kFoldStart<kFold>);
  FloatVec others = lanes;
  int64_t i = 0;
  for (; i + kPanel <= count; i += kPanel) {
    lanes = Folded<kFold>(lanes, hn::LoadU(kF32, row + i));
    others = Folded<kFold>(others, hn::LoadU(kF32, row + i + kLanes));
  }
  for (; i < count; i += kLanes) {
    lanes = Folded<kFold>(lanes, LoadUpTo(kF32, row + i, count - i, kFoldStart<kFold>));
  }
  lanes = Folded<kFold>(lanes, others);
  if (kFold == Fold::kSum || !hn::AllTrue(kF32, hn::Eq(lanes, lanes))) {
    return hn::GetLane(hn::SumOfLanes(kF32, lanes));
  }
  return hn::GetLane(kFold == Fold::kMin ? hn::MinOfLanes(kF32, lanes)
                                         : hn::MaxOfLanes(kF32, lanes));
}

inline void FoldRows(Fold fold, const float* from, int64_t rows, int64_t columns, float divisor,
                     float* to) {
  for (int64_t row = 0; row < rows; ++row, from += columns) {
    switch (fold) {
      case Fold::kSum: to[row] = FoldRow<Fold::kSum>(from, columns) / divisor; break;
      case Fold::kMax: to[row] = FoldRow<Fold::kMax>(from, columns); break;
      case Fold::kMaxNumber: to[row] = FoldRow<Fold::kMaxNumber>(from, columns); break;
      case Fold::kMin: to[row] = FoldRow<Fold::kMin>(from, columns); break;
    }
  }
}

// `beta` must be positive. Each pass takes several rows, since a single row is bound by latency.
inline void SoftmaxFloats(const float* from, int64_t rows, int64_t columns, float beta, float* to) {
  constexpr int64_t kRowsAtOnce = 8;
  float per_row[kRowsAtOnce];
  for (int64_t first = 0; first < rows; first += kRowsAtOnce) {
    const int64_t count = std::min(kRowsAtOnce, rows - first);
    FoldRows(Fold::kMaxNumber, from + first * columns, count, columns, 1, per_row);
    for (int64_t row = 0; row < count; ++row) {
      const int64_t start = (first + row) * columns;
      const FloatVec largest = Splat(per_row[row]);
      MapInSteps<kLanes>(
          from + start, columns, to + start, [&](const float* x, float* y) FL_INLINE_LAMBDA {
            hn::StoreU(ExpOfNegative(hn::Mul(hn::Sub(hn::LoadU(kF32, x), largest), Splat(beta))),
                       kF32, y);
          });
    }
    FoldRows(Fold::kSum, to + first * columns, count, columns, 1, per_row);
    for (int64_t row = 0; row < count; ++row) {
      float* y = to + (first + row) * columns;
      const FloatVec scale = Splat(1 / per_row[row]);
      for (int64_t i = 0; i < columns; i += kLanes) {
        StoreUpTo(hn::Mul(LoadUpTo(kF32, y + i, columns - i), scale), kF32, y + i, columns - i);
      }
    }
  }
}

inline int64_t ExponentialsInt8(const int8_t* from, int64_t count, const int32_t* table,
                                int32_t* to) {
  const int64_t whole = count / kLanes * kLanes;
  IntVec lanes = hn::Set(kI32, INT8_MIN);
  for (int64_t i = 0; i < whole; i += kLanes) lanes = hn::Max(lanes, LoadWidened(from + i));
  int32_t largest = hn::GetLane(hn::MaxOfLanes(kI32, lanes));
  for (int64_t i = whole; i < count; ++i) largest = std::max<int32_t>(largest, from[i]);

  int64_t sum = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) {
    const auto exponential = static_cast<uint32_t>(table[int64_t{largest} - from[i]]);
    to[i] = static_cast<int32_t>(exponential);
    sum += (exponential + (1 << 11)) >> 12;
  }
  return sum;
}

}  // namespace flatlite::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
