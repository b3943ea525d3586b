#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace flatlite {

// A thread with the stack of a Linux program, which limits::kCallDepth is chosen for. std::thread
// would get 128 KiB with musl, 512 KiB on macOS and 1 MiB on Windows.
class Thread {
 public:
  // Null where the system refuses another thread.
  static std::unique_ptr<Thread> Start(std::function<void()> work);

  // Waits for the work to end.
  virtual ~Thread() = default;

 protected:
  static constexpr size_t kStackBytes = size_t{8} << 20;
};

}  // namespace flatlite
