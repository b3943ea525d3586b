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
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "support/input_watch.h"
#include "support/paths.h"
#include "support/status.h"
#include "support/temporary_names.h"

namespace flatlite {
namespace {

namespace fs = std::filesystem;

absl::Status Unwritable(const std::string& path, std::string_view why = std::strerror(errno)) {
  return Damaged("cannot write ", Printable(path), ": ", why);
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

// A link stays, and the file that it points at is replaced or made.
absl::StatusOr<std::string> PastLinks(const std::string& path) {
  constexpr int kMostLinks = 40;
  fs::path reached = path;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code error;
    const std::string folder = fs::canonical(FolderOf(reached.native()), error);
    if (folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"))) {
      return Unwritable(path, "it is an open stream, whose file would be replaced. Name a file");
    }
    if (!fs::is_symlink(reached, error)) return reached.string();
    reached = reached.parent_path() / fs::read_symlink(reached, error);
    if (error) return Unwritable(path, error.message());
  }
  return Unwritable(path, std::strerror(ELOOP));
}

// An output that was read back to check it is no input, and its pending path is about to go.
void ForgetReadingBack(const OutputFile& file) {
  if (InputWatch* watch = InputWatch::Current()) watch->Forget(file.pending_path());
}

bool SyncFile(int descriptor) {
#ifdef F_FULLFSYNC
  // On macOS, fsync leaves the bytes in the drive's cache. Not every file system has this.
  if (fcntl(descriptor, F_FULLFSYNC) == 0) return true;
#endif
  return fsync(descriptor) == 0;
}

// Makes a rename last through a crash. Where that cannot be done, the earlier file is still whole.
void SyncFolder(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

// The descriptor of standard output or standard error if it writes to that file, or else -1.
int StandardStreamAt(const std::string& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return -1;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream {};
    if (fstat(descriptor, &stream) != 0) continue;
    if (stream.st_dev == file.st_dev && stream.st_ino == file.st_ino) return descriptor;
  }
  return -1;
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  if (path.empty()) return WrongUsage("the output path is empty");
  std::unique_ptr<OutputFile> file(new OutputFile);
  FL_ASSIGN_OR_RETURN(file->path_, PastLinks(path));
  struct stat earlier {};
  const bool replaces = stat(path.c_str(), &earlier) == 0;
  if (replaces) {
    if (S_ISDIR(earlier.st_mode)) return Unwritable(path, "it is a folder");
    if (!S_ISREG(earlier.st_mode)) return Unwritable(path, "it is not a regular file");
    if (StandardStreamAt(path) >= 0) {
      return Unwritable(path, "standard output or standard error goes there. Name another file");
    }
  }
  file->descriptor_ = OpenNamelessFile(FolderOf(file->path_));
  if (file->descriptor_ < 0) {
    file->temporary_path_ = NewTemporaryPath(file->path_);
    RememberTemporaryName(file->temporary_path_);
    file->descriptor_ =
        open(file->temporary_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor_ < 0) {
      absl::Status failure = Unwritable(path);
      // A file of that name is another process's, and must not be removed.
      ForgetTemporaryName(std::exchange(file->temporary_path_, {}));
      return failure;
    }
  }
  if (replaces) fchmod(file->descriptor_, earlier.st_mode & 0777);
  return file;
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    ForgetReadingBack(*this);
    close(descriptor_);
  }
  if (temporary_path_.empty()) return;
  unlink(temporary_path_.c_str());
  ForgetTemporaryName(temporary_path_);
}

absl::Status OutputFile::WriteAt(uint64_t offset, std::span<const std::byte> bytes) {
  constexpr size_t kLargestWrite = 1 << 30;  // macOS refuses 2 GiB.
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), std::min(bytes.size(), kLargestWrite),
                                   static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return Unwritable(path_);
    offset += written;
    bytes = bytes.subspan(written);
    size_ = std::max(size_, offset);
  }
#ifdef SYNC_FILE_RANGE_WRITE
  // The disk starts on what is there, so that Seal has less to wait for.
  constexpr uint64_t kStep = 2 << 20;
  if (const uint64_t whole = size_ / kStep * kStep; whole > sent_to_disk_) {
    sync_file_range(descriptor_, static_cast<off_t>(sent_to_disk_),
                    static_cast<off_t>(whole - sent_to_disk_), SYNC_FILE_RANGE_WRITE);
    sent_to_disk_ = whole;
  }
#endif
  return absl::OkStatus();
}

std::string OutputFile::pending_path() const {
  return temporary_path_.empty() ? DescriptorPath(descriptor_) : temporary_path_;
}

absl::Status OutputFile::Seal() {
  if (descriptor_ < 0) return absl::OkStatus();
  ForgetReadingBack(*this);
  // Else a crash could leave the new name on an empty file. EINVAL: this file system cannot sync.
  if (!SyncFile(descriptor_) && errno != EINVAL) return Unwritable(path_);

  // Signals wait until the temporary name is remembered.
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
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  FL_RETURN_IF_ERROR(Seal());
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) return Unwritable(path_);
  ForgetTemporaryName(std::exchange(temporary_path_, {}));
  SyncFolder(FolderOf(path_));
  return absl::OkStatus();
}

std::FILE* OpenToAppend(const std::string& path) {
  const int stream = StandardStreamAt(path);
  return stream >= 0 ? fdopen(dup(stream), "w") : std::fopen(path.c_str(), "ab");
}

}  // namespace flatlite
