#include "samples/array_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "samples/npy.h"
#include "samples/zip_io.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr std::string_view kMemberSuffix = ".npy";

bool NamesAnArray(std::string_view member) {
  return member.ends_with(kMemberSuffix) && !member.starts_with("__MACOSX/");
}

absl::Status DamagedArchive() { return Damaged("the archive is truncated or damaged"); }

// Adds the archive's current member, if it is an array.
absl::Status AddMember(unzFile zip, const std::shared_ptr<const MappedFile>& file,
                       ArrayFile& arrays) {
  unz_file_info64 info;
  if (unzGetCurrentFileInfo64(zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    return DamagedArchive();
  }
  std::string name(info.size_filename, '\0');
  unzGetCurrentFileInfo64(zip, nullptr, name.data(), name.size(), nullptr, 0, nullptr, 0);
  if (!NamesAnArray(name)) return absl::OkStatus();

  const bool deflated = info.compression_method == Z_DEFLATED;
  FL_REQUIRE((info.flag & 1) == 0, Quoted(name), " is encrypted");
  FL_REQUIRE(deflated || info.compression_method == 0, Quoted(name),
             " is compressed by a method other than deflate. Save it with numpy.savez");
  if (unzOpenCurrentFile2(zip, nullptr, nullptr, /*raw=*/1) != UNZ_OK) return DamagedArchive();
  const uint64_t offset = unzGetCurrentFileZStreamPos64(zip);
  unzCloseCurrentFile(zip);
  const std::span<const std::byte> bytes = file->bytes();
  if (offset > bytes.size() || info.compressed_size > bytes.size() - offset ||
      (!deflated && info.compressed_size != info.uncompressed_size)) {
    return DamagedArchive();
  }
  // The size bounds the number of samples, before any of them is read.
  constexpr uint64_t kMostDeflation = 1032;
  FL_REQUIRE(info.uncompressed_size / kMostDeflation <= info.compressed_size, Quoted(name),
             " claims more bytes than it can hold: the archive is damaged");
  name.resize(name.size() - kMemberSuffix.size());
  FL_REQUIRE(!arrays.contains(name), "it holds more than one array named ", Quoted(name));
  arrays[name] = {.file = file,
                  .stored = bytes.subspan(offset, info.compressed_size),
                  .size = info.uncompressed_size,
                  .deflated = deflated,
                  .crc = static_cast<uint32_t>(info.crc)};
  return absl::OkStatus();
}

// An archive is read from its end, so of several in one file only the last would be seen.
bool HidesFirstArray(std::string_view bytes, const ArrayFile& arrays) {
  constexpr size_t kNameAt = 30;  // In a member's header, after the sizes of its name and extras.
  std::array<uint16_t, 2> sizes{};
  if (bytes.size() < kNameAt) return false;
  std::memcpy(sizes.data(), &bytes[kNameAt - sizeof(sizes)], sizeof(sizes));
  return NamesAnArray(bytes.substr(kNameAt, sizes[0])) &&
         std::ranges::none_of(arrays, [&](const auto& entry) {
           const StoredBytes& array = entry.second;
           return array.stored.data() - array.file->bytes().data() == kNameAt + sizes[0] + sizes[1];
         });
}

}  // namespace

bool LooksLikeArrayFile(std::string_view bytes) {
  return LooksLikeNpy(bytes) || bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

absl::StatusOr<ArrayFile> ListArrays(const std::shared_ptr<const MappedFile>& file) {
  FL_REQUIRE(LooksLikeArrayFile(file->text()), "it is not an .npy or .npz file");
  if (LooksLikeNpy(file->text())) return ArrayFile{{"", StoredBytes::WholeFile(file)}};
  ArrayFile arrays;
  if (file->text().starts_with("PK\5\6")) return arrays;  // Without members.

  MemoryCursor cursor{file->text()};
  zlib_filefunc64_def io = ReadFrom(cursor);
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &io), unzClose);
  if (!zip) return DamagedArchive();
  int result = unzGoToFirstFile(zip.get());
  for (; result == UNZ_OK; result = unzGoToNextFile(zip.get())) {
    FL_RETURN_IF_ERROR(AddMember(zip.get(), file, arrays));
  }
  // minizip takes a count of 65535 for unknown, and reads on until the directory ends.
  unz_global_info64 whole;
  unzGetGlobalInfo64(zip.get(), &whole);
  if (result != UNZ_END_OF_LIST_OF_FILE && arrays.size() < whole.number_entry) {
    return DamagedArchive();
  }
  FL_REQUIRE(!arrays.empty(),
             "it is an archive without NumPy arrays. Unpack it, or save a spreadsheet as CSV");
  FL_REQUIRE(!HidesFirstArray(file->text(), arrays), "it holds several archives, one after ",
             "another. Join their arrays with numpy.concatenate, and save them once");
  return arrays;
}

}  // namespace flatlite
