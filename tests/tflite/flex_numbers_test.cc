#include "tflite/flex_numbers.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

// {"a": -2, "ab": 0.5, "c": true}, with values of four bytes.
const std::vector<uint8_t> kFlexMap{
    'a',  0,    'a',  'b',  0, 'c', 0,                    // The keys.
    3,    8,    7,    5,    0,                            // Their count and offsets.
    4,    0,    0,    0,    1, 0,   0, 0,    3, 0, 0, 0,  // Those offsets, their width, a count.
    0xFE, 0xFF, 0xFF, 0xFF, 0, 0,   0, 0x3F, 1, 0, 0, 0,  // The values.
    6,    14,   106,                                      // Their types.
    15,   38,   1};                                       // The root.

TEST(FlexNumbers, AreFoundByTheirWholeKey) {
  EXPECT_EQ(Must(FlexNumber(kFlexMap, "a")), -2);
  EXPECT_EQ(Must(FlexNumber(kFlexMap, "ab")), 0.5);
  EXPECT_EQ(Must(FlexNumber(kFlexMap, "c")), 1);
  EXPECT_EQ(Must(FlexNumber(kFlexMap, "abc")), std::nullopt);
}

TEST(FlexNumbers, AreRefusedWhereAnOffsetLeavesTheBytes) {
  for (size_t lost = 1; lost <= kFlexMap.size(); ++lost) {
    EXPECT_FALSE(FlexNumber(std::span(kFlexMap).subspan(lost), "absent").ok()) << lost;
  }
}

}  // namespace
}  // namespace flatlite::testing
