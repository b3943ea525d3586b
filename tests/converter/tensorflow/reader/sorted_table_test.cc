#include "converter/tensorflow/reader/sorted_table.h"

#include <gtest/gtest.h>

#include "converter/tensorflow/reader/crc32c.h"
#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using namespace std::string_literals;

std::string FourBytes(uint32_t number) { return {reinterpret_cast<const char*>(&number), 4}; }

std::string WithTrailer(const std::string& block, char compression) {
  return block + compression + FourBytes(Crc32c(block + compression).Masked());
}

// A table of one data block, which is shorter than 120 bytes.
std::string TableAround(const std::string& block, char compression) {
  const std::string data = WithTrailer(block, compression);
  const std::string index = "\0\1\2z\0"s + static_cast<char>(block.size()) + FourBytes(0);
  std::string footer = "\0\0"s + static_cast<char>(data.size()) + static_cast<char>(index.size());
  footer.resize(40);
  return data + WithTrailer(index, 0) + footer + FourBytes(0x8b80fb57) + FourBytes(0xdb477524);
}

TEST(SortedTable, ReadsSharedPrefixesPlainOrCompressed) {
  const std::string block = "\0\3\1keyA\2\1\1nB"s + FourBytes(0);
  const SortedTable expected{{"key", "A"}, {"ken", "B"}};
  EXPECT_EQ(Must(ReadSortedTable(TableAround(block, 0))), expected);
  // In Snappy's format: the length, and then one literal.
  const std::string literal{static_cast<char>(block.size()),
                            static_cast<char>(4 * block.size() - 4)};
  EXPECT_EQ(Must(ReadSortedTable(TableAround(literal + block, 1))), expected);
}

TEST(SortedTable, RefusesMalformedBlocks) {
  const auto read = [](const std::string& block, char compression) {
    return ReadSortedTable(TableAround(block, compression)).status();
  };
  ExpectError(read("\5\1\1kA"s + FourBytes(0), 0), kDamaged, "malformed");
  ExpectError(read("\0\1\7kA"s + FourBytes(0), 0), kDamaged, "cut short");
  ExpectError(read(FourBytes(9), 0), kDamaged, "too short");
  ExpectError(read("\xff\xff\xff\x7f", 1), kDamaged, "past the limit");
  ExpectError(read(FourBytes(0), 2), kDamaged, "unknown way");
}

}  // namespace
}  // namespace flatlite::testing
