// Steps through MLIR's bytecode.
#pragma once

#include <cstdint>
#include <string_view>

namespace flatlite::stablehlo {

// After the first failure, every read gives no bytes or zero.
class Cursor {
 public:
  struct Flagged {
    uint64_t value = 0;
    bool flag = false;
  };

  struct Section {
    int id = 0;
    std::string_view bytes;
  };

  // Sections are aligned from the start of the file.
  explicit Cursor(std::string_view bytes, const char* file_start = nullptr)
      : rest_(bytes), file_start_(file_start) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  void Fail();

  uint8_t Byte();
  std::string_view Bytes(uint64_t count);
  uint64_t Varint();
  int64_t Signed();
  Flagged WithFlag();
  std::string_view Blob() { return Bytes(Varint()); }
  Section NextSection();

  // Reads a count of items of at least one byte each, and checks that the file has room for them.
  int Count() { return CheckedCount(Varint()); }
  int CheckedCount(uint64_t count);
  // Reads an index into a table of that size.
  int Index(size_t size) { return CheckedIndex(Varint(), size); }
  int CheckedIndex(uint64_t index, size_t size);

 private:
  std::string_view rest_;
  const char* file_start_;
  bool ok_ = true;
};

}  // namespace flatlite::stablehlo
