// Loops that do nothing but keep the multipliers busy.
#include "benchmarks/peak.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <vector>

#include "runtime/kernels/fast/routines.h"
#include "runtime/kernels/fast/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/peak.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

#if HWY_TARGET & FL_SIMD_TARGETS
#include "runtime/kernels/fast/simd/dot-inl.h"
#endif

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

#if !(HWY_TARGET & FL_SIMD_TARGETS)
double MultiplyBytes(bool /*in_fours*/) { return 0; }
#else
namespace simd = fast::HWY_NAMESPACE;

template <class Dot>
double MultiplyGroups() {
  simd::IntVec sums[kChains];
  simd::IntVec rests[kChains];
#pragma GCC unroll 12
  for (int i = 0; i < kChains; ++i) sums[i] = rests[i] = hn::Set(simd::kI32, i + 1);
  const auto weights = hn::Set(hn::ScalableTag<typename Dot::Staged>(), 3);
  for (int round = 0; round < kRounds; ++round) {
    // Each product is of a changing number, so that it cannot be moved out of the loop.
#pragma GCC unroll 12
    for (int i = 0; i < kChains; ++i) Dot::Multiply(sums[i], weights, sums[i], rests[i]);
  }
#pragma GCC unroll 12
  for (int i = 0; i < kChains; ++i)
    benchmark::DoNotOptimize(hn::GetLane(Dot::Total(sums[i], rests[i])));
  return 2.0 * kRounds * kChains * simd::kLanes * Dot::kGroup;
}

double MultiplyBytes([[maybe_unused]] bool in_fours) {
#if FL_HAVE_QUAD_DOT
  if (in_fours) return MultiplyGroups<simd::QuadDot>();
#endif
  return MultiplyGroups<simd::PairDot>();
}
#endif

}  // namespace flatlite::benchmarks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flatlite::benchmarks {
namespace {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyBytes);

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
  const auto routines = fast::AvailableRoutines();
  const bool in_fours = !routines.empty() && routines[0]->depth_group == 4;
  const std::vector<char> from(128 << 10, 1);
  std::vector<char> to(from.size());
  return {BestRate([] { return HWY_DYNAMIC_DISPATCH(MultiplyFloats)(); }),
          BestRate([&] { return HWY_DYNAMIC_DISPATCH(MultiplyBytes)(in_fours); }), BestRate([&] {
            std::memcpy(to.data(), from.data(), from.size());
            benchmark::DoNotOptimize(to.data());
            return 2.0 * from.size();
          })};
}

}  // namespace flatlite::benchmarks
#endif
