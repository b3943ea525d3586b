#include "tests/cli/commands.h"

namespace flatlite::testing {
namespace {

const std::string& OpaqueFile() {
  static const std::string path = TestData("fuzz/tflite/custom_operator_with_state");
  return path;
}

TEST_F(Commands, AFileWithAnOpaqueOperatorIsInspectedAndCopied) {
  EXPECT_THAT(Succeed({"inspect", OpaqueFile()}), HasSubstr("1  CUSTOM:Mine"));
  Succeed({"convert", OpaqueFile(), "-o", "m.tflite", "--strip"});
  EXPECT_THAT(Succeed({"inspect", "m.tflite"}), HasSubstr("1  CUSTOM:Mine"));
  ExpectFailure({"bench", "m.tflite"}, 3, "cannot run: CUSTOM:Mine");
}

TEST_F(Commands, AFileWithAnOpaqueOperatorIsNotChanged) {
  const std::pair<const char*, const char*> cases[] = {
      {"--quantize=float16", "quantize"},
      {"--target=micro", "fit to another target"},
      {"--unroll", "rewrite"},
      {"--state-as-io", "rewrite"},
      {"--batch-size=1", "give other shapes"},
      {"--input-shape=input_0=1,4", "give other shapes"},
      {"--emit-c=m.c", "register in C"},
      {"--max-arena=1000", "plan an arena for"},
      {"--verify", "run"}};
  for (const auto& [flag, action] : cases) {
    ExpectFailure({"convert", OpaqueFile(), "-o", "m.tflite", flag}, 3,
                  Cat("cannot ", action, ": CUSTOM:Mine"));
  }
  EXPECT_THAT(Listing(), ElementsAre());
}

}  // namespace
}  // namespace flatlite::testing
