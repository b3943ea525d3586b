#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "support/input_watch.h"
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

void OnBusError(int signal, siginfo_t* fault, void* /*context*/) {
  InputWatch* watch = InputWatch::Current();
  // SI_USER and SI_QUEUE are positive on macOS.
  const bool was_sent =
      fault->si_code <= 0 || fault->si_code == SI_USER || fault->si_code == SI_QUEUE;
  if (!was_sent && watch != nullptr && ReplaceWithZeros(static_cast<char*>(fault->si_addr))) {
    watch->NoteLostPages();
    return;
  }
  sigaction(signal, &TheProcess().earlier_handler, nullptr);
  if (was_sent) std::raise(signal);  // A fault comes again by itself.
}

FileVersion VersionOf(const struct stat& facts) {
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

}  // namespace

std::optional<FileVersion> VersionOfFile(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return std::nullopt;
  return VersionOf(facts);
}

void StartCatchingLostPages() {
  WatchedProcess& process = TheProcess();
  const std::lock_guard lock(process.mutex);
  if (process.watches++ > 0) return;
  struct sigaction handler {};
  handler.sa_sigaction = OnBusError;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &handler, &process.earlier_handler);
}

void StopCatchingLostPages() {
  WatchedProcess& process = TheProcess();
  const std::lock_guard lock(process.mutex);
  if (--process.watches == 0) sigaction(SIGBUS, &process.earlier_handler, nullptr);
}

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  const auto unreadable = [&](std::string_view why) {
    return Damaged("cannot read ", Printable(path), ": ", why);
  };
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return unreadable(std::strerror(errno));
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat facts {};
  if (fstat(descriptor, &facts) != 0) return unreadable(std::strerror(errno));
  if (S_ISDIR(facts.st_mode)) return unreadable("it is a folder");
  if (!S_ISREG(facts.st_mode)) return unreadable("it is not a regular file");
  const auto size = static_cast<size_t>(facts.st_size);
  void* data = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return unreadable(std::strerror(errno));
  std::shared_ptr<const MappedFile> file(new MappedFile(data, size));
  if (InputWatch* watch = InputWatch::Current()) {
    watch->NoteVersion(path, VersionOf(facts));
    const std::lock_guard lock(TheProcess().mutex);
    if (data != nullptr) TheProcess().mappings[static_cast<char*>(data)] = size;
  }
  return file;
}

MappedFile::~MappedFile() {
  if (data_ == nullptr) return;
  {
    const std::lock_guard lock(TheProcess().mutex);
    TheProcess().mappings.erase(static_cast<char*>(data_));
  }
  munmap(data_, size_);
}

void MappedFile::Release(std::span<const std::byte> part) const {
  if (part.empty()) return;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const auto offset = static_cast<size_t>(part.data() - bytes().data());
  const size_t start = offset / page * page;
  madvise(static_cast<char*>(data_) + start, offset + part.size() - start, MADV_DONTNEED);
}

}  // namespace flatlite
