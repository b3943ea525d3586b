#include "support/stable_hash.h"

#include <gtest/gtest.h>

namespace flatlite {
namespace {

// The values that xxHash publishes for XXH64.
TEST(StableHash, IsTheSameEverywhere) {
  EXPECT_EQ(StableHash(""), 0xEF46DB3751D8E999);
  EXPECT_EQ(StableHash("abc"), 0x44BC2CF5AD770999);
}

}  // namespace
}  // namespace flatlite
