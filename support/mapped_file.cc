#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "support/input_watch.h"
#include "support/status.h"

namespace flatlite {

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
  InputWatch::NoteMapping(path, facts, data);
  return file;
}

MappedFile::~MappedFile() {
  if (data_ == nullptr) return;
  InputWatch::ForgetMapping(data_);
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
