// Steps through MLIR's bytecode.
#pragma once

#include <cstdint>
#include <string_view>

namespace flatlite::stablehlo {

// The first failure sticks: from then on there are no bytes, and every number is zero.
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

  // Of items that each take a byte at least, so that no count asks for more than the file holds.
  int Count() { return CheckedCount(Varint()); }
  int CheckedCount(uint64_t count);
  // Into a table of that size.
  int Index(size_t size) { return CheckedIndex(Varint(), size); }
  int CheckedIndex(uint64_t index, size_t size);

 private:
  std::string_view rest_;
  const char* file_start_;
  bool ok_ = true;
};

}  // namespace flatlite::stablehlo
