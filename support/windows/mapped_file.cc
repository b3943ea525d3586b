#include "support/mapped_file.h"

#include <utility>

#include "support/input_watch.h"
#include "support/status.h"
#include "support/windows/win32.h"

namespace flatlite {
namespace {

FileVersion VersionOf(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION facts{};
  FILE_BASIC_INFO times{};
  GetFileInformationByHandle(file, &facts);
  GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
  // The time of the last change of status gives away a copy that puts the other time back.
  return {facts.dwVolumeSerialNumber, facts.nFileIndexHigh, facts.nFileIndexLow,
          facts.nFileSizeHigh,        facts.nFileSizeLow,   times.LastWriteTime.QuadPart,
          times.ChangeTime.QuadPart};
}

}  // namespace

std::optional<FileVersion> VersionOfFile(const std::string& path) {
  const win32::Handle file = win32::Open(path, FILE_READ_ATTRIBUTES);
  if (!file) return std::nullopt;
  return VersionOf(file.get());
}

// Windows lets no program shorten a file that is mapped.
void StartCatchingLostPages() {}
void StopCatchingLostPages() {}

absl::StatusOr<std::shared_ptr<const MappedFile>> MappedFile::Open(const std::string& path) {
  const auto unreadable = [&](std::string_view why) {
    return Damaged("cannot read ", Printable(path), ": ", why);
  };
  const std::shared_ptr<void> file = win32::Open(path, GENERIC_READ);
  if (!file) return unreadable(win32::Describe(GetLastError()));
  if (const auto why = win32::WhyNotRegular(file.get()); !why.empty()) return unreadable(why);
  if (InputWatch* watch = InputWatch::Current()) watch->NoteVersion(path, VersionOf(file.get()));
  LARGE_INTEGER size{};
  if (!GetFileSizeEx(file.get(), &size)) return unreadable(win32::Describe(GetLastError()));
  const auto bytes = static_cast<size_t>(size.QuadPart);
  void* data = nullptr;
  if (bytes > 0) {
    const win32::Handle mapping(
        CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
    if (mapping) data = MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, bytes);
    if (data == nullptr) return unreadable(win32::Describe(GetLastError()));
  }
  // The handle outlives the view, so that a file that was removed meanwhile can go when it closes.
  return std::shared_ptr<const MappedFile>(new MappedFile(data, bytes),
                                           [file](const MappedFile* mapped) { delete mapped; });
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) UnmapViewOfFile(data_);
}

void MappedFile::Release(std::span<const std::byte> part) const {
  // Unlocking pages that are not locked takes them out of the working set.
  if (!part.empty()) VirtualUnlock(const_cast<std::byte*>(part.data()), part.size());
}

}  // namespace flatlite
