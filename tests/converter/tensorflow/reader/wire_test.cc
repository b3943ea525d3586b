#include "converter/tensorflow/reader/wire.h"

#include <gtest/gtest.h>

namespace flatlite {
namespace {

TEST(SplitMessage, KeepsStringsAndSkipsNumbers) {
  // 1: 300, 2: "hi", 3: a fixed32, 17: "".
  const auto fields =
      SplitMessage(std::string_view("\x08\xac\x02\x12\x02hi\x1dwxyz\x8a\x01\0", 15));
  ASSERT_TRUE(fields && fields->size() == 2);
  EXPECT_EQ(fields->front().number, 2);
  EXPECT_EQ(fields->front().content, "hi");
  EXPECT_EQ(fields->front().encoded, "\x12\x02hi");
  EXPECT_EQ(fields->back().number, 17);
  EXPECT_EQ(fields->back().content, "");
}

TEST(SplitMessage, RefusesWhatIsCutShortOrHasNoNumber) {
  for (const char* message : {"\x12\x03hi", "\x12", "\x08\xac", "\x1dwxy", "\x02\x02hi", "\x0f",
                              "\x12\xff\xff\xff\xff\x0fhi", "\x12\x82\x80\x80\x80\x10hi"}) {
    EXPECT_FALSE(SplitMessage(message)) << ::testing::PrintToString(message);
  }
}

}  // namespace
}  // namespace flatlite
