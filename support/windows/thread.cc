#include "support/thread.h"

#include <process.h>

#include <utility>

#include "support/windows/win32.h"

namespace flatlite {
namespace {

struct WindowsThread final : Thread {
  ~WindowsThread() override {
    if (handle) WaitForSingleObject(handle.get(), INFINITE);
  }

  static unsigned __stdcall Run(void* self) noexcept {
    static_cast<WindowsThread*>(self)->work();
    return 0;
  }

  std::function<void()> work;
  win32::Handle handle;
};

}  // namespace

std::unique_ptr<Thread> Thread::Start(std::function<void()> work) {
  auto thread = std::make_unique<WindowsThread>();
  thread->work = std::move(work);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives a handle as an integer.
  thread->handle.reset(reinterpret_cast<HANDLE>(
      _beginthreadex(nullptr, static_cast<unsigned>(kStackBytes), WindowsThread::Run, thread.get(),
                     STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr)));
  if (!thread->handle) return nullptr;
  return thread;
}

}  // namespace flatlite
