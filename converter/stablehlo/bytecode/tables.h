// What a module's operations refer to by number: names, types, attributes and properties.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/stablehlo/bytecode/cursor.h"
#include "graph/type.h"

namespace flatlite::stablehlo {

struct DeclaredType {
  // A foreign type is of another dialect, and passes only between sharding hints.
  enum Kind : uint8_t { kTensor, kToken, kTuple, kForeign, kUnknown };

  // A tensor of real numbers that holds integers.
  struct Levels {
    Quantization parameters;
    int64_t lowest = 0;
    int64_t highest = 0;
  };

  Kind kind = kUnknown;
  DType dtype = DType::kF32;  // As stored. Int4 takes a byte.
  bool has_four_bits = false;
  Shape shape;
  std::shared_ptr<const Levels> levels;
  std::string_view problem = "a damaged type";  // What an unknown one is.
};

// One level of an attribute. Nested attributes are indices into the table.
struct Attribute {
  enum Kind : uint8_t {
    kOther,
    kList,
    kDictionary,
    kInteger,
    kFloat,
    kString,
    kTensor,
    kNamedPlace,
    kPlaces
  };

  Kind kind = kOther;
  int64_t integer = 0;  // Also a boolean, or a value of an enumeration.
  double real = 0;
  std::string_view bytes;  // A string's, or a tensor's.
  int type = 0;            // A tensor's.
  std::vector<int> items;  // A dictionary has each name before its value.
};

struct OperationName {
  std::string_view dialect;
  std::string_view name;  // With its version, as "add_v1".
};

// Types and attributes are decoded when first asked for: most are source locations that nothing
// reads. The bytes must stay alive.
class Tables {
 public:
  // Checks the file's header, and finds its sections.
  static absl::StatusOr<Tables> Read(std::string_view file);

  uint64_t version() const { return version_; }
  std::string_view producer() const { return producer_; }
  Cursor CursorOver(std::string_view bytes) const { return Cursor(bytes, file_start_); }
  std::string_view operations_section() const { return operations_; }
  const std::vector<OperationName>& names() const { return names_; }
  const std::vector<std::string_view>& properties() const { return properties_; }
  size_t attribute_count() const { return attributes_.size(); }
  size_t type_count() const { return types_.size(); }

  // Anything that is out of range, or does not decode, is kUnknown or kOther.
  const DeclaredType& TypeAt(int index);
  const Attribute& AttributeAt(int index);

  // An index into the table of attributes, or -1 if the name is missing or this is no dictionary.
  int FindInDictionary(int dictionary, std::string_view name);

 private:
  struct Entry {
    std::string_view dialect;  // Empty for one that is stored as text.
    std::string_view bytes;
  };

  bool ReadStrings(std::string_view section);
  bool ReadDialects(std::string_view section);
  bool ReadEntries(std::string_view sizes, std::string_view bodies);
  bool ReadProperties(std::string_view section);
  DeclaredType DecodeType(int index, int depth) const;
  DeclaredType DecodeLevels(Cursor& in, bool per_axis, int depth) const;
  Attribute DecodeAttribute(const Entry& entry) const;
  void DecodeNumber(Cursor& in, Attribute& attribute) const;

  const char* file_start_ = nullptr;
  uint64_t version_ = 0;
  std::string_view producer_;
  std::string_view operations_;
  std::vector<std::string_view> strings_;
  std::vector<std::string_view> dialects_;
  std::vector<OperationName> names_;
  std::vector<Entry> attributes_;
  std::vector<Entry> types_;
  std::vector<std::string_view> properties_;
  std::map<int, DeclaredType> decoded_types_;
  std::map<int, Attribute> decoded_attributes_;
};

}  // namespace flatlite::stablehlo
