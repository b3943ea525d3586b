#include "converter/stablehlo/bytecode/tables.h"

#include <algorithm>
#include <array>
#include <optional>

#include "support/status.h"

namespace flatlite::stablehlo {
namespace {

constexpr std::string_view kMagic = "ML\xEFR";
constexpr uint64_t kNewestBytecode = 6;

enum SectionId : uint8_t {
  kStrings = 0,
  kDialects = 1,
  kEntryBodies = 2,
  kEntrySizes = 3,
  kOperations = 4,
  kProperties = 8,
  kSectionCount
};

template <class T>
T ItemAt(Cursor& in, uint64_t index, const std::vector<T>& table) {
  const int checked = in.CheckedIndex(index, table.size());
  return in.ok() ? table[checked] : T{};
}

}  // namespace

absl::StatusOr<Tables> Tables::Read(std::string_view file) {
  if (!file.starts_with(kMagic)) {
    return Unsupported(
        "its module is not bytecode: export it with stablehlo.serialize_portable_artifact");
  }
  Tables tables;
  tables.file_start_ = file.data();
  Cursor in = tables.CursorOver(file.substr(kMagic.size()));
  tables.version_ = in.Varint();
  tables.producer_ = in.Bytes(in.rest().find('\0'));
  in.Byte();
  FL_REQUIRE(in.ok(), "its module is cut short");
  if (tables.version_ > kNewestBytecode) {
    return Unsupported("its module is in version ", tables.version_, " of MLIR's bytecode, from ",
                       Quoted(tables.producer_), ", and flatlite reads up to ", kNewestBytecode);
  }
  std::array<std::optional<std::string_view>, kSectionCount> sections;
  while (!in.rest().empty()) {
    const Cursor::Section section = in.NextSection();
    FL_REQUIRE(in.ok() && section.id < kSectionCount && !sections[section.id],
               "its module's sections are damaged");
    sections[section.id] = section.bytes;
  }
  const auto bytes_of = [&](SectionId id) { return sections[id].value_or(""); };
  tables.operations_ = bytes_of(kOperations);
  FL_REQUIRE(tables.ReadStrings(bytes_of(kStrings)) && tables.ReadDialects(bytes_of(kDialects)) &&
                 tables.ReadEntries(bytes_of(kEntrySizes), bytes_of(kEntryBodies)) &&
                 tables.ReadProperties(bytes_of(kProperties)),
             "its module's tables are damaged");
  return tables;
}

// The lengths are stored in reverse order, and include a null character.
bool Tables::ReadStrings(std::string_view section) {
  Cursor in(section);
  std::vector<uint64_t> lengths(in.Count());
  for (auto length = lengths.rbegin(); length != lengths.rend(); ++length) *length = in.Varint();
  for (const uint64_t length : lengths) {
    strings_.push_back(in.Bytes(length - 1));
    in.Byte();
  }
  return in.ok();
}

bool Tables::ReadDialects(std::string_view section) {
  Cursor in = CursorOver(section);
  for (int left = in.Count(); left > 0 && in.ok(); --left) {
    const Cursor::Flagged name = version_ >= 1 ? in.WithFlag() : Cursor::Flagged{in.Varint()};
    dialects_.push_back(ItemAt(in, name.value, strings_));
    if (name.flag) in.NextSection();  // The dialect's own version.
  }
  if (version_ >= 4) in.Varint();  // How many names follow.
  while (!in.rest().empty()) {
    const std::string_view dialect = ItemAt(in, in.Varint(), dialects_);
    for (int left = in.Count(); left > 0 && in.ok(); --left) {
      names_.push_back(
          {dialect, ItemAt(in, version_ >= 5 ? in.WithFlag().value : in.Varint(), strings_)});
    }
  }
  return in.ok();
}

bool Tables::ReadEntries(std::string_view sizes, std::string_view bodies) {
  Cursor in(sizes);
  Cursor body(bodies);
  const int attribute_count = in.Count();
  const int type_count = in.Count();
  for (const auto& [entries, count] :
       {std::pair(&attributes_, attribute_count), std::pair(&types_, type_count)}) {
    while (entries->size() < count && in.ok()) {
      const std::string_view dialect = ItemAt(in, in.Varint(), dialects_);
      for (int left = in.Count(); left > 0 && in.ok(); --left) {
        const Cursor::Flagged size = in.WithFlag();
        entries->push_back({size.flag ? dialect : "", body.Bytes(size.value)});
      }
    }
  }
  return in.ok() && body.ok();
}

bool Tables::ReadProperties(std::string_view section) {
  if (section.empty()) return true;
  Cursor in(section);
  for (int left = in.Count(); left > 0 && in.ok(); --left) properties_.push_back(in.Blob());
  return in.ok();
}

const DeclaredType& Tables::TypeAt(int index) {
  const auto [entry, is_new] = decoded_types_.try_emplace(index);
  if (is_new) entry->second = DecodeType(index, 0);
  return entry->second;
}

const Attribute& Tables::AttributeAt(int index) {
  const auto [entry, is_new] = decoded_attributes_.try_emplace(index);
  if (is_new && index >= 0 && index < attributes_.size())
    entry->second = DecodeAttribute(attributes_[index]);
  return entry->second;
}

int Tables::FindInDictionary(int dictionary, std::string_view name) {
  constexpr size_t kMostSearched = 256;
  const Attribute& pairs = AttributeAt(dictionary);
  for (size_t i = 0;
       pairs.kind == Attribute::kDictionary && i < std::min(pairs.items.size(), kMostSearched);
       i += 2) {
    if (AttributeAt(pairs.items[i]).bytes == name) return pairs.items[i + 1];
  }
  return -1;
}

}  // namespace flatlite::stablehlo
