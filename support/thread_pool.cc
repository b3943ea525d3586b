#include "support/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "support/input_watch.h"
#include "support/processor.h"
#include "support/thread.h"

namespace flatlite {
namespace {

constexpr int kMaxThreads = 256;

// A layer takes microseconds, less than waking a thread does, so waiting starts with a short spin.
template <class Predicate>
bool SpinUntil(Predicate done) {
  for (int spin = 0; spin < 4000; ++spin) {
    if (done()) return true;
    PauseInSpin();
  }
  return done();
}

}  // namespace

// Each thread starts on its own stretch of the indices, so that from one layer to the next it finds
// its part of an image in its own cache. Then it helps with the other stretches. The caller waits
// only for threads that have joined in, never for one that the system has yet to wake.
class ThreadPool::Workers {
 public:
  using Task = absl::FunctionRef<void(int64_t, int)>;

  explicit Workers(int count) : stretches_(count + 1) {
    threads_.reserve(count);
    for (int thread = 1; thread <= count; ++thread) {
      threads_.push_back(Thread::Start([this, thread] { Serve(thread); }));
      // Where the system refuses more threads, the ones that there are do the work.
      if (threads_.back() == nullptr) break;
    }
  }

  ~Workers() {
    ending_ = true;
    Announce();
    threads_.clear();
  }

  void Run(int64_t count, Task task) {
    const int64_t each = (count + std::ssize(stretches_) - 1) / std::ssize(stretches_);
    int64_t begin = 0;
    for (Stretch& stretch : stretches_) {
      stretch.next.store(begin, std::memory_order_relaxed);
      stretch.end = begin = std::min(begin + each, count);
    }
    watch_ = InputWatch::Current();
    task_ = &task;
    Announce();
    Drain(task, 0);
    task_ = nullptr;
    Await(finished_, [this] { return joined_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct alignas(64) Stretch {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  void Announce() {
    ++round_;
    Wake(started_);
  }

  void Wake(std::condition_variable& signal) {
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    signal.notify_all();
  }

  template <class Predicate>
  void Await(std::condition_variable& signal, Predicate done) {
    if (SpinUntil(done)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    signal.wait(lock, done);
    --sleepers_;
  }

  void Serve(int thread) {
    for (uint64_t seen = 0;;) {
      Await(started_, [&] { return round_ != seen; });
      seen = round_;
      if (ending_) return;
      ++joined_;
      if (const Task* task = task_) {
        InputWatch::Current() = watch_;
        Drain(*task, thread);
      }
      if (--joined_ == 0) Wake(finished_);
    }
  }

  void Drain(Task task, int thread) {
    try {
      for (size_t i = 0; i < stretches_.size(); ++i) {
        Stretch& stretch = stretches_[(thread + i) % stretches_.size()];
        while (stretch.next < stretch.end) {
          const int64_t index = stretch.next++;
          if (index < stretch.end) task(index, thread);
        }
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      for (Stretch& stretch : stretches_) stretch.next = stretch.end;
    }
  }

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  std::vector<Stretch> stretches_;
  std::atomic<const Task*> task_ = nullptr;  // Null once it is too late to join.
  InputWatch* watch_ = nullptr;              // The caller's.
  std::atomic<uint64_t> round_ = 0;
  std::atomic<int> joined_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> ending_ = false;
  std::exception_ptr failure_;
  std::vector<std::unique_ptr<Thread>> threads_;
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
