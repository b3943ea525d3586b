#include "support/output_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "support/status.h"
#include "support/temporary_names.h"

namespace flatlite {
namespace {

namespace fs = std::filesystem;

absl::Status Unwritable(const std::string& path, std::string_view why = std::strerror(errno)) {
  return Damaged("cannot write ", Printable(path), ": ", why);
}

std::string FolderOf(const std::string& path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string NewTemporaryPath(const std::string& path) {
  static std::atomic<int> count;
  return Cat(FolderOf(path), "/.flatlite-", getpid(), '-', count++, ".tmp");
}

std::string DescriptorPath(int descriptor) { return Cat("/proc/self/fd/", descriptor); }

// -1 where the system or the file system has none, or where /proc is not there to name it later.
int OpenNamelessFile([[maybe_unused]] const std::string& folder) {
#ifdef O_TMPFILE
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(DescriptorPath(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
#endif
  return -1;
}

}  // namespace

absl::Status StringSink::WriteAt(uint64_t offset, std::span<const std::byte> bytes) {
  content_.resize(std::max<size_t>(content_.size(), offset + bytes.size()));
  if (!bytes.empty()) std::memcpy(content_.data() + offset, bytes.data(), bytes.size());
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  if (path.empty()) return WrongUsage("the output path is empty");
  std::unique_ptr<OutputFile> file(new OutputFile);
  file->path_ = path;
  struct stat earlier {};
  const bool replaces = stat(path.c_str(), &earlier) == 0;
  if (replaces) {
    if (S_ISDIR(earlier.st_mode)) return Unwritable(path, "it is a folder");
    if (!S_ISREG(earlier.st_mode)) return Unwritable(path, "it is not a regular file");
    std::error_code error;
    // A link stays, and the file that it points at is replaced.
    if (fs::is_symlink(path, error)) file->path_ = fs::canonical(path, error).string();
    if (error) return Unwritable(path, error.message());
  }
  file->descriptor_ = OpenNamelessFile(FolderOf(file->path_));
  if (file->descriptor_ < 0) {
    file->temporary_path_ = NewTemporaryPath(file->path_);
    RememberTemporaryName(file->temporary_path_);
    file->descriptor_ =
        open(file->temporary_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor_ < 0) return Unwritable(path);
  }
  if (replaces) fchmod(file->descriptor_, earlier.st_mode & 0777);
  return file;
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (temporary_path_.empty()) return;
  unlink(temporary_path_.c_str());
  ForgetTemporaryName(temporary_path_);
}

absl::Status OutputFile::WriteAt(uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return Unwritable(path_);
    offset += written;
    bytes = bytes.subspan(written);
    size_ = std::max(size_, offset);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Append(std::string_view bytes) {
  return WriteAt(size_, std::as_bytes(std::span(bytes)));
}

std::string OutputFile::pending_path() const {
  return temporary_path_.empty() ? DescriptorPath(descriptor_) : temporary_path_;
}

absl::Status OutputFile::Commit() {
  // Signals wait while the file has its temporary name.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  const absl::Cleanup unblock = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };

  if (temporary_path_.empty()) {
    const std::string temporary = NewTemporaryPath(path_);
    if (linkat(AT_FDCWD, pending_path().c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW)) {
      return Unwritable(path_);
    }
    temporary_path_ = temporary;
    RememberTemporaryName(temporary);
  }
  // Some network file systems report a full disk only on closing.
  if (close(std::exchange(descriptor_, -1)) != 0) return Unwritable(path_);
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) return Unwritable(path_);
  ForgetTemporaryName(std::exchange(temporary_path_, {}));
  return absl::OkStatus();
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view content) {
  FL_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
  FL_RETURN_IF_ERROR(file->Append(content));
  return file->Commit();
}

}  // namespace flatlite
