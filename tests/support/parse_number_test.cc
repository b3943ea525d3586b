#include "support/parse_number.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

namespace flatlite {
namespace {

TEST(ParseNumber, ReadsDecimalReals) {
  double number = 0;
  EXPECT_TRUE(ParseNumber("-1.25e2", number));
  EXPECT_EQ(number, -125);
  EXPECT_TRUE(ParseNumber("0.1", number));
  EXPECT_EQ(number, 0.1);
  EXPECT_TRUE(ParseNumber("-inf", number));
  EXPECT_EQ(number, -INFINITY);
}

TEST(ParseNumber, RefusesWhatIsNotWhollyADecimalReal) {
  double number = 0;
  for (const char* text : {"", " 1", "1 ", "+1", "1,5", "1e", "0x10", "-0X1p3", "1e999"}) {
    EXPECT_FALSE(ParseNumber(text, number)) << text;
  }
}

TEST(ParseNumber, RefusesAnIntegerThatDoesNotFit) {
  int8_t number = 0;
  EXPECT_TRUE(ParseNumber("-128", number));
  EXPECT_EQ(number, -128);
  EXPECT_FALSE(ParseNumber("128", number));
  EXPECT_FALSE(ParseNumber("1.0", number));
}

}  // namespace
}  // namespace flatlite
