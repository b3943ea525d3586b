#include "support/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace flatlite {
namespace {

constexpr int kMaxThreads = 256;

// A layer takes microseconds, less than waking a thread does, so waiting starts with a short spin.
template <class Predicate>
bool SpinUntil(Predicate done) {
  for (int spin = 0; spin < 4000; ++spin) {
    if (done()) return true;
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#endif
  }
  return done();
}

}  // namespace

int AvailableThreads() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

class ThreadPool::Workers {
 public:
  using Task = absl::FunctionRef<void(int64_t, int)>;

  explicit Workers(int count) {
    try {
      for (int thread = 1; thread <= count; ++thread) {
        threads_.emplace_back([this, thread] { Serve(thread); });
      }
    } catch (const std::system_error&) {
      // Where the system refuses more threads, the ones that there are do the work.
    }
  }

  ~Workers() {
    Start(nullptr, 0);
    for (std::thread& thread : threads_) thread.join();
  }

  void Run(int64_t count, Task task) {
    Start(&task, count);
    Drain(0);
    Await(finished_, [this] { return busy_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void Start(const Task* task, int64_t count) {
    const std::lock_guard lock(mutex_);
    task_ = task;
    count_ = count;
    next_ = 0;
    busy_ = static_cast<int>(threads_.size());
    ++round_;
    started_.notify_all();
  }

  template <class Predicate>
  void Await(std::condition_variable& signal, Predicate done) {
    if (SpinUntil(done)) return;
    std::unique_lock lock(mutex_);
    signal.wait(lock, done);
  }

  void Serve(int thread) {
    for (uint64_t seen = 0;; ++seen) {
      Await(started_, [&] { return round_ != seen; });
      if (task_ == nullptr) return;
      Drain(thread);
      if (--busy_ == 0) {
        const std::lock_guard lock(mutex_);
        finished_.notify_one();
      }
    }
  }

  void Drain(int thread) {
    try {
      for (int64_t index = next_++; index < count_; index = next_++) (*task_)(index, thread);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      next_ = count_;
    }
  }

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  const Task* task_ = nullptr;  // Null ends the threads.
  int64_t count_ = 0;
  std::atomic<int64_t> next_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<uint64_t> round_ = 0;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

ThreadPool::ThreadPool(int threads)
    : size_(std::min(threads > 0 ? threads : AvailableThreads(), kMaxThreads)) {
  if (size_ > 1) workers_ = std::make_unique<Workers>(size_ - 1);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::ParallelFor(int64_t count, absl::FunctionRef<void(int64_t, int)> task) {
  if (workers_ != nullptr && count > 1) return workers_->Run(count, task);
  for (int64_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace flatlite
