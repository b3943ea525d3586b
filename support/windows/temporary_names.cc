#include "support/temporary_names.h"

#include <mutex>
#include <set>

#include "support/windows/win32.h"

namespace flatlite {
namespace {

struct TemporaryNames {
  std::mutex mutex;
  std::set<std::string> paths;
};

// Never destroyed, since Ctrl-C is handled on a thread of its own, which may run during exit.
TemporaryNames& TheTemporaryNames() {
  static auto* const names = new TemporaryNames;
  return *names;
}

BOOL WINAPI RemoveTemporaryFiles(DWORD /*event*/) {
  // It stays locked, so that the other threads make no new file before the process ends.
  TheTemporaryNames().mutex.lock();
  for (const std::string& path : TheTemporaryNames().paths) win32::Remove(path);
  return FALSE;  // The system's handler then ends the process.
}

}  // namespace

void RememberTemporaryName(const std::string& path) {
  const std::lock_guard lock(TheTemporaryNames().mutex);
  TheTemporaryNames().paths.insert(path);
}

void ForgetTemporaryName(const std::string& path) {
  const std::lock_guard lock(TheTemporaryNames().mutex);
  TheTemporaryNames().paths.erase(path);
}

std::unique_lock<std::mutex> win32::HoldOffCtrlC() {
  return std::unique_lock(TheTemporaryNames().mutex);
}

void RemoveTemporaryFilesOnSignals() { SetConsoleCtrlHandler(RemoveTemporaryFiles, TRUE); }

}  // namespace flatlite
