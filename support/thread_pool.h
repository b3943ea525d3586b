#pragma once

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"

namespace flatlite {

// The processors that this process may use.
int AvailableThreads();

class ThreadPool {
 public:
  // The calling thread counts as one of them. Zero means all that are available.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  int size() const { return size_; }

  // Runs task(index, thread) for each index below `count`, with `thread` below size(), and waits.
  // Allocates nothing. A task must not use the same pool. An exception reaches the caller.
  void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t index, int thread)> task);

 private:
  class Workers;

  int size_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace flatlite
