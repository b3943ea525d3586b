#include "tflite/attached_zip.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/status.h"

namespace flatlite {
namespace {

// An archive is its members, a directory with an entry for each, and an end record.
constexpr std::string_view kMemberMark = "PK\x03\x04";
constexpr std::string_view kEntryMark = "PK\x01\x02";
constexpr std::string_view kEndMark = "PK\x05\x06";
constexpr std::string_view kZip64LocatorMark = "PK\x06\x07";
constexpr size_t kZip64LocatorBytes = 20;

constexpr size_t kEntryBytes = 46;
constexpr size_t kEntryTextSizesAt = 28;  // Of its name, extra field and comment.
constexpr size_t kEntryOffsetAt = 42;

constexpr size_t kEndBytes = 22;
constexpr size_t kEndDirectorySizeAt = 12;
constexpr size_t kEndOffsetAt = 16;
constexpr size_t kEndCommentSizeAt = 20;

template <class Field>
Field ZipField(std::string_view bytes, size_t at) {
  Field field = 0;
  std::memcpy(&field, bytes.data() + at, sizeof field);
  return field;
}

struct ZipLayout {
  size_t start = 0;
  size_t directory = 0;
  // Added to a stored offset to get a position in the file. Not zero if the archive was simply
  // concatenated to the model.
  int64_t base = 0;
  std::vector<size_t> offset_fields;
};

// Empty unless the end record leads to a directory, and that to members.
std::optional<ZipLayout> LayoutOfZip(std::string_view file, size_t end) {
  const auto directory_bytes = ZipField<uint32_t>(file, end + kEndDirectorySizeAt);
  if (directory_bytes > end) return std::nullopt;
  const size_t directory = end - directory_bytes;
  const int64_t base =
      static_cast<int64_t>(directory) - ZipField<uint32_t>(file, end + kEndOffsetAt);
  ZipLayout layout{directory, directory, base, {end + kEndOffsetAt}};
  size_t entry = directory;
  while (entry + kEntryBytes <= end && file.substr(entry).starts_with(kEntryMark)) {
    const size_t member = base + ZipField<uint32_t>(file, entry + kEntryOffsetAt);
    if (member >= directory || !file.substr(member).starts_with(kMemberMark)) return std::nullopt;
    layout.start = std::min(layout.start, member);
    layout.offset_fields.push_back(entry + kEntryOffsetAt);
    const size_t sizes = entry + kEntryTextSizesAt;
    entry += kEntryBytes;
    for (const size_t at : {sizes, sizes + 2, sizes + 4}) entry += ZipField<uint16_t>(file, at);
  }
  if (entry != end) return std::nullopt;
  return layout;
}

absl::StatusOr<std::optional<ZipLayout>> FindZip(std::string_view file) {
  constexpr size_t kReach = kEndBytes + UINT16_MAX;
  for (size_t back = kEndBytes; back <= std::min(file.size(), kReach); ++back) {
    const size_t end = file.size() - back;
    if (!file.substr(end).starts_with(kEndMark)) continue;
    // Weights may hold the mark by chance, but hardly with the right size of a comment too.
    const bool ends_the_file =
        kEndBytes + ZipField<uint16_t>(file, end + kEndCommentSizeAt) == back;
    std::optional<ZipLayout> layout = LayoutOfZip(file, end);
    if (layout && (ends_the_file || layout->start < end)) return layout;
    if (end >= kZip64LocatorBytes &&
        file.substr(end - kZip64LocatorBytes).starts_with(kZip64LocatorMark)) {
      return Unsupported(
          "the files attached to the model are in a ZIP64 archive, which flatlite "
          "cannot carry over");
    }
    FL_REQUIRE(!ends_the_file, "the zip archive of files attached to the model is damaged");
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<uint64_t> CopyAttachedZip(std::span<const std::byte> file, ByteSink& sink,
                                         uint64_t position) {
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  FL_ASSIGN_OR_RETURN(const std::optional<ZipLayout> zip, FindZip(text));
  if (!zip) return position;
  const uint64_t directory_position = position + (zip->directory - zip->start);
  if (directory_position >= UINT32_MAX) {
    return Unsupported("the files attached to the model cannot follow one of 4 GiB or more");
  }
  // Offsets count from the new file's start, as when an archive is appended by a zip library.
  std::string directory(text.substr(zip->directory));
  for (const size_t at : zip->offset_fields) {
    const auto offset =
        static_cast<uint32_t>(zip->base + ZipField<uint32_t>(text, at) - zip->start + position);
    std::memcpy(&directory[at - zip->directory], &offset, sizeof offset);
  }
  FL_RETURN_IF_ERROR(sink.WriteAt(position, file.subspan(zip->start, zip->directory - zip->start)));
  FL_RETURN_IF_ERROR(sink.WriteAt(directory_position, std::as_bytes(std::span(directory))));
  return directory_position + directory.size();
}

}  // namespace flatlite
