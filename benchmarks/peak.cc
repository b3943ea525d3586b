// Loops that do nothing but keep the multipliers busy.
#include "benchmarks/peak.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <vector>

// Arrays of vectors need a size that is known while compiling.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/peak.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace flatlite::benchmarks::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kChains = 12;
constexpr int kRounds = 20'000;

// Each returns how many operations it has done.
double MultiplyFloats() {
  const hn::ScalableTag<float> tag;
  hn::Vec<decltype(tag)> sums[kChains];
#pragma GCC unroll 12
  for (int i = 0; i < kChains; ++i) sums[i] = hn::Set(tag, static_cast<float>(i));
  const auto half = hn::Set(tag, 0.5F);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (int i = 0; i < kChains; ++i) sums[i] = hn::MulAdd(sums[i], half, half);
  }
#pragma GCC unroll 12
  for (int i = 0; i < kChains; ++i) benchmark::DoNotOptimize(hn::GetLane(sums[i]));
  return 2.0 * kRounds * kChains * hn::Lanes(tag);
}

double MultiplyShorts() {
#if HWY_TARGET == HWY_SCALAR
  return 0;
#else
  const hn::ScalableTag<int32_t> tag;
  const hn::ScalableTag<int16_t> shorts;
  hn::Vec<decltype(tag)> sums[kChains];
  hn::Vec<decltype(tag)> rests[kChains];
#pragma GCC unroll 12
  for (int i = 0; i < kChains; ++i) sums[i] = rests[i] = hn::Set(tag, i + 1);
  const auto factor = hn::Set(shorts, 3);
  for (int round = 0; round < kRounds; ++round) {
    // Each product is of a changing number, so that it cannot be moved out of the loop.
#pragma GCC unroll 12
    for (int i = 0; i < kChains; ++i) {
      sums[i] = hn::ReorderWidenMulAccumulate(tag, hn::BitCast(shorts, sums[i]), factor, sums[i],
                                              rests[i]);
    }
  }
#pragma GCC unroll 12
  for (int i = 0; i < kChains; ++i) {
    benchmark::DoNotOptimize(hn::GetLane(hn::RearrangeToOddPlusEven(sums[i], rests[i])));
  }
  return 2.0 * kRounds * kChains * hn::Lanes(shorts);
#endif
}

}  // namespace flatlite::benchmarks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flatlite::benchmarks {
namespace {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyShorts);

// The best of many short tries, since whatever else runs can only slow one down.
template <class Work>
double BestRate(Work work) {
  double best = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    const double done = work();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, done / seconds.count());
  }
  return best;
}

}  // namespace

Peak MeasurePeak() {
  const std::vector<char> from(128 << 10, 1);
  std::vector<char> to(from.size());
  return {BestRate([] { return HWY_DYNAMIC_DISPATCH(MultiplyFloats)(); }),
          BestRate([] { return HWY_DYNAMIC_DISPATCH(MultiplyShorts)(); }), BestRate([&] {
            std::memcpy(to.data(), from.data(), from.size());
            benchmark::DoNotOptimize(to.data());
            return 2.0 * from.size();
          })};
}

}  // namespace flatlite::benchmarks
#endif
