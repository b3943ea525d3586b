// How kernels divide their work among threads, and their scratch memory among its uses.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::fast {

inline constexpr int64_t kCacheLine = 64;

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

// Whether a padded or rearranged copy of `copy` elements is not much larger than its original.
// Larger cases go to the reference kernel, which needs no copy, so that no shape can exhaust
// memory.
inline bool InProportion(double copy, int64_t original) {
  return copy <= 8.0 * original + (1 << 22);
}

// Reserves more scratch memory, and returns where in Call::scratch() it starts.
inline size_t AddScratch(Setup& setup, int64_t bytes) {
  const size_t offset = setup.scratch_bytes();
  setup.ReserveScratch(offset + RoundUp(bytes, kCacheLine));
  return offset;
}

// Scratch memory of which each thread has its own.
class ThreadScratch {
 public:
  ThreadScratch() = default;
  ThreadScratch(Setup& setup, int64_t bytes)
      : stride_(RoundUp(bytes, kCacheLine)),
        offset_(AddScratch(setup, stride_ * setup.threads().size())) {}

  template <class T = std::byte>
  T* Get(const Call& call, int thread) const {
    return reinterpret_cast<T*>(call.scratch() + offset_ + stride_ * thread);
  }

 private:
  int64_t stride_ = 0;
  size_t offset_ = 0;
};

// Whether work of about this many cycles is worth waking other threads for.
inline bool WorthSharing(const ThreadPool& threads, double cycles) {
  return threads.size() > 1 && cycles >= 10'000;
}

// Calls task(index, thread) for each index below `count`. Unless they share, `thread` is 0.
inline void RunTasks(ThreadPool& threads, bool share, int64_t count,
                     absl::FunctionRef<void(int64_t, int)> task) {
  // Neighbouring tasks share inputs and cache lines, so a thread takes several at a time.
  const int64_t turns = share ? std::min<int64_t>(count, 4 * threads.size()) : 1;
  const auto take_turn = [&](int64_t turn, int thread) {
    const int64_t end = count * (turn + 1) / turns;
    for (int64_t index = count * turn / turns; index < end; ++index) task(index, thread);
  };
  share ? threads.ParallelFor(turns, take_turn) : take_turn(0, 0);
}

// Calls part(begin, end, thread) for ranges that cover [0, count), one for each thread if the
// whole takes enough cycles.
inline void SplitRange(ThreadPool& threads, int64_t count, double cycles,
                       absl::FunctionRef<void(int64_t, int64_t, int)> part) {
  if (!WorthSharing(threads, cycles) || count < 2) return part(0, count, 0);
  const int64_t each = CeilDiv(count, threads.size());
  threads.ParallelFor(CeilDiv(count, each), [&](int64_t index, int thread) {
    part(index * each, std::min(count, (index + 1) * each), thread);
  });
}

}  // namespace flatlite::fast
