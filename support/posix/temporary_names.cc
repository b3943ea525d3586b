#include "support/temporary_names.h"

#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <mutex>

namespace flatlite {
namespace {

// A signal handler may neither lock nor follow a pointer that another thread could free.
struct TemporaryName {
  std::atomic<bool> in_use;
  char path[PATH_MAX];
};

// One command has at most six files open.
TemporaryName temporary_names[8];
std::mutex temporary_names_mutex;

void RemoveTemporaryFilesAndEnd(int signal) {
  for (const TemporaryName& name : temporary_names) {
    if (name.in_use) unlink(name.path);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void RememberTemporaryName(const std::string& path) {
  const std::lock_guard lock(temporary_names_mutex);
  for (TemporaryName& name : temporary_names) {
    if (name.in_use) continue;
    name.path[path.copy(name.path, sizeof(name.path) - 1)] = '\0';
    name.in_use = true;
    return;
  }
}

void ForgetTemporaryName(const std::string& path) {
  const std::lock_guard lock(temporary_names_mutex);
  for (TemporaryName& name : temporary_names) {
    if (name.in_use && path == name.path) name.in_use = false;
  }
}

void RemoveTemporaryFilesOnSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXCPU}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(signal, RemoveTemporaryFilesAndEnd) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace flatlite
