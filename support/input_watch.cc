#include "support/input_watch.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

// The handler may lock this: it answers only a read of a mapped file, which no holder makes.
struct WatchedProcess {
  std::mutex mutex;
  std::map<char*, size_t> mappings;
  int watches = 0;
  struct sigaction earlier_handler {};
  size_t page_bytes = sysconf(_SC_PAGESIZE);
};

// Never destroyed, since a static object may hold a mapping.
WatchedProcess& TheProcess() {
  static auto* const process = new WatchedProcess;
  return *process;
}

// From that page to the mapping's end. False if the address is in none of ours.
bool ReplaceWithZeros(char* address) {
  WatchedProcess& process = TheProcess();
  const std::lock_guard lock(process.mutex);
  const auto after = process.mappings.upper_bound(address);
  if (after == process.mappings.begin()) return false;
  const auto [start, size] = *std::prev(after);
  const size_t offset = (address - start) / process.page_bytes * process.page_bytes;
  return offset < size && mmap(start + offset, size - offset, PROT_READ,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

}  // namespace

InputWatch::InputWatch() : outer_(std::exchange(Current(), this)) {
  WatchedProcess& process = TheProcess();
  const std::lock_guard lock(process.mutex);
  if (process.watches++ > 0) return;
  struct sigaction handler {};
  handler.sa_sigaction = OnBusError;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &handler, &process.earlier_handler);
}

InputWatch::~InputWatch() {
  Current() = outer_;
  WatchedProcess& process = TheProcess();
  const std::lock_guard lock(process.mutex);
  if (--process.watches == 0) sigaction(SIGBUS, &process.earlier_handler, nullptr);
}

InputWatch*& InputWatch::Current() {
  thread_local InputWatch* current = nullptr;
  return current;
}

void InputWatch::OnBusError(int signal, siginfo_t* fault, void* /*context*/) {
  const bool was_sent = fault->si_code <= 0;
  if (!was_sent && Current() != nullptr && ReplaceWithZeros(static_cast<char*>(fault->si_addr))) {
    Current()->lost_pages_ = true;
    return;
  }
  sigaction(signal, &TheProcess().earlier_handler, nullptr);
  if (was_sent) std::raise(signal);  // A fault comes again by itself.
}

InputWatch::Version InputWatch::VersionOf(const struct stat& facts) {
  // The time of the last change of status gives away a copy that puts the other time back.
#ifdef __APPLE__
  const timespec written = facts.st_mtimespec;
  const timespec changed = facts.st_ctimespec;
#else
  const timespec written = facts.st_mtim;
  const timespec changed = facts.st_ctim;
#endif
  return {static_cast<int64_t>(facts.st_dev),
          static_cast<int64_t>(facts.st_ino),
          facts.st_size,
          written.tv_sec,
          written.tv_nsec,
          changed.tv_sec,
          changed.tv_nsec};
}

void InputWatch::NoteMapping(const std::string& path, const struct stat& facts, void* data) {
  if (InputWatch* watch = Current()) {
    const std::lock_guard lock(watch->mutex_);
    const auto noted = watch->versions_.try_emplace(path, VersionOf(facts)).first;
    // It counts even if a link is pointed back before the check.
    if (noted->second != VersionOf(facts)) noted->second = {};
    const std::lock_guard process_lock(TheProcess().mutex);
    if (data != nullptr) TheProcess().mappings[static_cast<char*>(data)] = facts.st_size;
  }
}

void InputWatch::ForgetMapping(void* data) {
  const std::lock_guard lock(TheProcess().mutex);
  TheProcess().mappings.erase(static_cast<char*>(data));
}

absl::Status InputWatch::Check() const {
  const std::lock_guard lock(mutex_);
  for (const auto& [path, version] : versions_) {
    struct stat facts {};
    FL_REQUIRE(stat(path.c_str(), &facts) == 0 && VersionOf(facts) == version, Quoted(path),
               " changed while it was being read. Try again once nothing writes to it");
  }
  FL_REQUIRE(!lost_pages_, "an input could not be read to its end: its disk or server failed");
  return absl::OkStatus();
}

void InputWatch::Forget(const std::string& path) {
  const std::lock_guard lock(mutex_);
  versions_.erase(path);
}

void InputWatch::Clear() {
  const std::lock_guard lock(mutex_);
  versions_.clear();
}

absl::Status CheckInputsUnchanged() {
  return InputWatch::Current() != nullptr ? InputWatch::Current()->Check() : absl::OkStatus();
}

}  // namespace flatlite
