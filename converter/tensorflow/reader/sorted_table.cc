#include "converter/tensorflow/reader/sorted_table.h"

#include <snappy.h>

#include <utility>
#include <vector>

#include "converter/tensorflow/reader/crc32c.h"
#include "converter/tensorflow/reader/wire.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr size_t kFooterSize = 48;
constexpr std::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kBlockTrailerSize = 5;  // How the block is compressed, and its checksum.
// Compression and shared key prefixes let a small file stand for a great deal.
constexpr uint64_t kMostExpansion = 256;

using BlockEntries = std::vector<std::pair<std::string, std::string>>;

class TableReader {
 public:
  explicit TableReader(std::string_view file)
      : file_(file), budget_(kMostExpansion * file.size()) {}

  // Takes a block's offset and size from the front of `handle`.
  absl::StatusOr<BlockEntries> ReadBlock(std::string_view& handle) {
    const std::optional<uint64_t> offset = TakeVarint(handle);
    const std::optional<uint64_t> size = TakeVarint(handle);
    std::string_view rest = file_;
    FL_REQUIRE(offset && size && TakeBytes(rest, *offset) && TakeBytes(rest, *size) &&
                   rest.size() >= kBlockTrailerSize,
               "a block lies outside the file");
    FL_RETURN_IF_ERROR(Spend(*size));
    FL_REQUIRE(Crc32c(file_.substr(*offset, *size + 1)).Masked() == Fixed32At(rest.substr(1)),
               "a block's checksum is wrong");
    const std::string_view block = file_.substr(*offset, *size);
    if (rest[0] == 0) return Decode(block);

    size_t plain_size = 0;
    FL_REQUIRE(
        rest[0] == 1 && snappy::GetUncompressedLength(block.data(), block.size(), &plain_size),
        "a block is compressed in an unknown way");
    FL_RETURN_IF_ERROR(Spend(plain_size));
    std::string plain;
    FL_REQUIRE(snappy::Uncompress(block.data(), block.size(), &plain),
               "a block does not decompress");
    return Decode(plain);
  }

 private:
  absl::Status Spend(uint64_t bytes) {
    FL_REQUIRE(bytes <= budget_, "it expands past the limit of ", kMostExpansion,
               " times its size");
    budget_ -= bytes;
    return absl::OkStatus();
  }

  absl::StatusOr<BlockEntries> Decode(std::string_view block) {
    FL_REQUIRE(block.size() >= 4, "a block is too short");
    const uint64_t restarts_size =
        4 * (uint64_t{Fixed32At(block.substr(block.size() - 4)).value_or(0)} + 1);
    FL_REQUIRE(restarts_size <= block.size(), "a block is too short");
    block.remove_suffix(restarts_size);

    BlockEntries entries;
    std::string key;
    while (!block.empty()) {
      const std::optional<uint64_t> shared = TakeVarint(block);
      const std::optional<uint64_t> suffix_size = TakeVarint(block);
      const std::optional<uint64_t> value_size = TakeVarint(block);
      FL_REQUIRE(shared && suffix_size && value_size && *shared <= key.size(),
                 "an entry is malformed");
      const auto suffix = TakeBytes(block, *suffix_size);
      const auto value = TakeBytes(block, *value_size);
      FL_REQUIRE(suffix && value, "an entry is cut short");
      FL_RETURN_IF_ERROR(Spend(*shared + sizeof(BlockEntries::value_type)));
      key.resize(*shared);
      key += *suffix;
      entries.emplace_back(key, *value);
    }
    return entries;
  }

  std::string_view file_;
  uint64_t budget_;
};

}  // namespace

absl::StatusOr<SortedTable> ReadSortedTable(std::string_view file) {
  FL_REQUIRE(file.size() >= kFooterSize && file.ends_with(kTableMagic),
             "it is truncated, or is not a checkpoint index");
  std::string_view footer = file.substr(file.size() - kFooterSize);
  // The first block that it locates holds nothing that a checkpoint uses.
  FL_REQUIRE(TakeVarint(footer) && TakeVarint(footer), "its footer is malformed");

  TableReader reader(file);
  FL_ASSIGN_OR_RETURN(const BlockEntries blocks, reader.ReadBlock(footer));
  SortedTable table;
  for (const auto& block : blocks) {
    std::string_view handle = block.second;
    FL_ASSIGN_OR_RETURN(BlockEntries entries, reader.ReadBlock(handle));
    for (auto& entry : entries) table.insert(table.end(), std::move(entry));
  }
  return table;
}

}  // namespace flatlite
