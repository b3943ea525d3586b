#include "support/output_file.h"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "absl/functional/function_ref.h"
#include "support/input_watch.h"
#include "support/paths.h"
#include "support/status.h"
#include "support/temporary_names.h"
#include "support/windows/win32.h"

namespace flatlite {
namespace {

absl::Status Unwritable(const std::string& path, std::string_view why) {
  return Damaged("cannot write ", Printable(path), ": ", why);
}

absl::Status Unwritable(const std::string& path, DWORD error = GetLastError()) {
  return Unwritable(path, win32::Describe(error));
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives a handle as an integer.
HANDLE HandleOf(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

// A killed process leaves its files behind, and Windows soon gives its number to another.
std::string NewTemporaryPath(const std::string& path) {
  static std::atomic<int> count;
  for (;;) {
    const std::string name = Cat(".flatlite-", GetCurrentProcessId(), '-', count++, ".tmp");
    std::string temporary = TextOf(PathOf(path).replace_filename(PathOf(name)));
    if (!Exists(temporary)) return temporary;
  }
}

// A link stays, and the file that it points at is replaced.
absl::StatusOr<std::string> PastLinks(const std::string& path) {
  const DWORD attributes = GetFileAttributesW(win32::Wide(path).c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) {
    return path;
  }
  const win32::Handle file = win32::Open(path, FILE_READ_ATTRIBUTES);
  if (!file) return Unwritable(path, "it is a link that leads to no file");
  constexpr DWORD kLongestPath = 1 << 15;
  std::wstring reached(kLongestPath, L'\0');
  reached.resize(GetFinalPathNameByHandleW(file.get(), reached.data(), kLongestPath, 0));
  if (reached.empty()) return Unwritable(path);
  constexpr std::wstring_view kOnServer = L"\\\\?\\UNC\\";
  constexpr std::wstring_view kOnDrive = L"\\\\?\\";
  return win32::Narrow(reached.starts_with(kOnServer) ? L"\\\\" + reached.substr(kOnServer.size())
                                                      : reached.substr(kOnDrive.size()));
}

// The descriptor of standard output or standard error if it writes to that file, or else -1.
int StandardStreamAt(const std::string& path) {
  const win32::Handle handle = win32::Open(path, FILE_READ_ATTRIBUTES);
  BY_HANDLE_FILE_INFORMATION file{};
  if (!handle || !GetFileInformationByHandle(handle.get(), &file)) return -1;
  for (const int descriptor : {_fileno(stdout), _fileno(stderr)}) {
    BY_HANDLE_FILE_INFORMATION stream{};
    if (descriptor < 0 || GetFileType(HandleOf(descriptor)) != FILE_TYPE_DISK) continue;
    if (GetFileInformationByHandle(HandleOf(descriptor), &stream) &&
        stream.dwVolumeSerialNumber == file.dwVolumeSerialNumber &&
        stream.nFileIndexHigh == file.nFileIndexHigh &&
        stream.nFileIndexLow == file.nFileIndexLow) {
      return descriptor;
    }
  }
  return -1;
}

absl::Status CheckReplaceable(const std::string& path) {
  const win32::Handle earlier = win32::Open(path, FILE_READ_ATTRIBUTES);
  if (!earlier) {
    // Anything else, such as a name with a ? in it, would only come to light after all the work.
    return GetLastError() == ERROR_FILE_NOT_FOUND ? absl::OkStatus() : Unwritable(path);
  }
  if (const auto why = win32::WhyNotRegular(earlier.get()); !why.empty()) {
    return Unwritable(path, why);
  }
  if ((GetFileAttributesW(win32::Wide(path).c_str()) & FILE_ATTRIBUTE_READONLY) != 0) {
    return Unwritable(path, "it is read-only");
  }
  if (StandardStreamAt(path) >= 0) {
    return Unwritable(path, "standard output or standard error goes there. Name another file");
  }
  return absl::OkStatus();
}

// Returns the error, if any.
DWORD Rename(const std::string& from, const std::string& to) {
  const bool done = MoveFileExW(win32::Wide(from).c_str(), win32::Wide(to).c_str(),
                                MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
  return done ? ERROR_SUCCESS : GetLastError();
}

bool MeansInUse(DWORD error) {
  return error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
}

// Virus scanners and indexers hold files for a moment, so this keeps trying for two seconds.
DWORD Patiently(absl::FunctionRef<DWORD()> attempt) {
  constexpr DWORD kLongestWaitMilliseconds = 1024;
  for (DWORD wait = 1;; wait *= 2) {
    const DWORD error = attempt();
    if (!MeansInUse(error) || wait > kLongestWaitMilliseconds) return error;
    Sleep(wait);
  }
}

absl::Status NotReplaced(const std::string& path, DWORD error) {
  if (!MeansInUse(error)) return Unwritable(path, error);
  return Unwritable(path, "another program has it open, or you may not replace it");
}

// Windows replaces no file that is open or mapped. It can be renamed, if its readers allow that.
absl::Status RenameOverOpenFile(const std::string& from, const std::string& to) {
  const auto uninterrupted = win32::HoldOffCtrlC();
  const std::string aside = NewTemporaryPath(to);
  if (const DWORD error = Patiently([&] { return Rename(to, aside); }))
    return NotReplaced(to, error);
  const DWORD error = Patiently([&] { return Rename(from, to); });
  if (error == ERROR_SUCCESS) {
    win32::Remove(aside);
    return absl::OkStatus();
  }
  if (Patiently([&] { return Rename(aside, to); }) == ERROR_SUCCESS) return NotReplaced(to, error);
  return Unwritable(to,
                    Cat(win32::Describe(error), ". The earlier file is now ", Printable(aside)));
}

// An output that was read back to check it is no input, and its pending path is about to go.
void ForgetReadingBack(const OutputFile& file) {
  if (InputWatch* watch = InputWatch::Current()) watch->Forget(file.pending_path());
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  if (path.empty()) return WrongUsage("the output path is empty");
  std::unique_ptr<OutputFile> file(new OutputFile);
  FL_ASSIGN_OR_RETURN(file->path_, PastLinks(path));
  FL_RETURN_IF_ERROR(CheckReplaceable(file->path_));
  file->temporary_path_ = NewTemporaryPath(file->path_);
  RememberTemporaryName(file->temporary_path_);
  win32::Handle handle = win32::Open(file->temporary_path_, GENERIC_READ | GENERIC_WRITE,
                                     CREATE_NEW, FILE_ATTRIBUTE_NORMAL);
  if (!handle) {
    const DWORD error = GetLastError();
    // A file of that name is another process's, and must not be removed.
    ForgetTemporaryName(std::exchange(file->temporary_path_, {}));
    return Unwritable(path, error);
  }
  file->descriptor_ = _open_osfhandle(reinterpret_cast<intptr_t>(handle.get()), _O_NOINHERIT);
  if (file->descriptor_ < 0) return Unwritable(path, "too many files are open");
  static_cast<void>(handle.release());
  return file;
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    ForgetReadingBack(*this);
    _close(descriptor_);
  }
  if (temporary_path_.empty()) return;
  win32::Remove(temporary_path_);
  ForgetTemporaryName(temporary_path_);
}

absl::Status OutputFile::WriteAt(uint64_t offset, std::span<const std::byte> bytes) {
  constexpr size_t kLargestWrite = 16 << 20;  // Some servers refuse more.
  while (!bytes.empty()) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    DWORD written = 0;
    if (!WriteFile(HandleOf(descriptor_), bytes.data(),
                   static_cast<DWORD>(std::min(bytes.size(), kLargestWrite)), &written, &place)) {
      return Unwritable(path_);
    }
    offset += written;
    bytes = bytes.subspan(written);
    size_ = std::max(size_, offset);
  }
  return absl::OkStatus();
}

std::string OutputFile::pending_path() const { return temporary_path_; }

absl::Status OutputFile::Seal() {
  if (descriptor_ < 0) return absl::OkStatus();
  ForgetReadingBack(*this);
  // Else a crash could leave the new name on an empty file. Not every file system can flush.
  if (!FlushFileBuffers(HandleOf(descriptor_)) && GetLastError() != ERROR_INVALID_FUNCTION) {
    return Unwritable(path_);
  }
  if (_close(std::exchange(descriptor_, -1)) != 0) return Unwritable(path_);
  // Found out now, it fails a set of outputs before any of them is replaced.
  const DWORD error = Patiently(
      [&]() -> DWORD { return win32::Open(path_, DELETE) ? ERROR_SUCCESS : GetLastError(); });
  return MeansInUse(error) ? NotReplaced(path_, error) : absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  FL_RETURN_IF_ERROR(Seal());
  DWORD error = Rename(temporary_path_, path_);
  if (error == ERROR_ACCESS_DENIED && Exists(path_) && !IsFolder(path_)) {
    FL_RETURN_IF_ERROR(RenameOverOpenFile(temporary_path_, path_));
  } else if (error != ERROR_SUCCESS) {
    error = Patiently([&] { return Rename(temporary_path_, path_); });
    if (error != ERROR_SUCCESS) return NotReplaced(path_, error);
  }
  ForgetTemporaryName(std::exchange(temporary_path_, {}));
  return absl::OkStatus();
}

std::FILE* OpenToAppend(const std::string& path) {
  const int stream = StandardStreamAt(path);
  return stream >= 0 ? _fdopen(_dup(stream), "wb") : _wfopen(win32::Wide(path).c_str(), L"ab");
}

}  // namespace flatlite
