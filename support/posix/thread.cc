#include "support/thread.h"

#include <pthread.h>

#include <utility>

namespace flatlite {
namespace {

struct PosixThread final : Thread {
  ~PosixThread() override {
    if (started) pthread_join(id, nullptr);
  }

  static void* Run(void* self) noexcept {
    static_cast<PosixThread*>(self)->work();
    return nullptr;
  }

  std::function<void()> work;
  pthread_t id{};
  bool started = false;
};

}  // namespace

std::unique_ptr<Thread> Thread::Start(std::function<void()> work) {
  auto thread = std::make_unique<PosixThread>();
  thread->work = std::move(work);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  thread->started = pthread_create(&thread->id, &attributes, PosixThread::Run, thread.get()) == 0;
  pthread_attr_destroy(&attributes);
  if (!thread->started) return nullptr;
  return thread;
}

}  // namespace flatlite
