#include "converter/tensorflow/reader/crc32c.h"

#include <gtest/gtest.h>

namespace flatlite::testing {
namespace {

TEST(Crc32c, GivesTheCheckValueWholeOrInParts) {
  constexpr uint32_t kMasked = 0xc78ab0e5;  // 0xe3069283, rotated right by 15, plus 0xa282ead8.
  EXPECT_EQ(Crc32c("123456789").Masked(), kMasked);
  Crc32c parts("12345");
  parts.Add("6789");
  EXPECT_EQ(parts.Masked(), kMasked);
}

}  // namespace
}  // namespace flatlite::testing
