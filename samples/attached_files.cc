#include "samples/attached_files.h"

#include <memory>

#include "samples/zip_io.h"
#include "support/status.h"
#include "tflite/attached_zip.h"

namespace flatlite {
namespace {

constexpr uint64_t kMostAttachedBytes = 64 << 20;

absl::Status ReadAttachedFile(unzFile zip, const std::string* only, uint64_t& room,
                              AttachedFiles& files) {
  unz_file_info64 info;
  FL_REQUIRE(unzGetCurrentFileInfo64(zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) == UNZ_OK,
             "the archive of files attached to the model is damaged");
  std::string name(info.size_filename, '\0');
  unzGetCurrentFileInfo64(zip, nullptr, name.data(), name.size(), nullptr, 0, nullptr, 0);
  if (only != nullptr && name != *only) return absl::OkStatus();
  if (info.uncompressed_size > room) {
    return Unsupported("the files attached to the model are past the limit of ",
                       FormatBytes(kMostAttachedBytes));
  }
  room -= info.uncompressed_size;
  std::string content(info.uncompressed_size, '\0');
  FL_REQUIRE(unzOpenCurrentFile(zip) == UNZ_OK &&
                 unzReadCurrentFile(zip, content.data(), content.size()) == std::ssize(content) &&
                 unzCloseCurrentFile(zip) == UNZ_OK,
             "the attached file ", Quoted(name), " is damaged");
  files[name] = std::move(content);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AttachedFiles> ReadAttachedFiles(std::span<const std::byte> model,
                                                const std::string* only) {
  StringSink archive;
  FL_RETURN_IF_ERROR(CopyAttachedZip(model, archive, 0).status());
  AttachedFiles files;
  MemoryCursor cursor{archive.content()};
  zlib_filefunc64_def io = ReadFrom(cursor);
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &io), unzClose);
  unz_global_info64 whole{};
  FL_REQUIRE(
      !archive.content().starts_with("PK\3\4") || unzGetGlobalInfo64(zip.get(), &whole) == UNZ_OK,
      "the archive of files attached to the model is damaged");
  uint64_t room = kMostAttachedBytes;
  for (uint64_t i = 0; i < whole.number_entry; ++i, unzGoToNextFile(zip.get())) {
    FL_RETURN_IF_ERROR(ReadAttachedFile(zip.get(), only, room, files));
  }
  return files;
}

absl::StatusOr<std::string> PackAttachedFiles(const AttachedFiles& files) {
  StringSink archive;
  SinkCursor cursor{.sink = &archive};
  zlib_filefunc64_def io = WriteTo(cursor);
  zipFile zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &io);
  bool written = zip != nullptr;
  for (const auto& [name, content] : files) {
    written = written && OpenMember(zip, name, content.size()) &&
              WriteToMember(zip, std::as_bytes(std::span(content))) &&
              zipCloseFileInZip(zip) == ZIP_OK;
  }
  if (zipClose(zip, nullptr) != ZIP_OK || !written)
    return InternalError("cannot pack the attached files");
  return std::move(archive.content());
}

}  // namespace flatlite
