// `flatlite modes`, and the options of int4.
#include "tests/cli/commands.h"

namespace flatlite::testing {
namespace {

class Modes : public Commands {
 protected:
  static Arguments OfFashion(std::string command, Arguments flags = {}) {
    flags.insert(flags.begin(), {std::move(command), TestData("fashion_cnn/model"), "--calibration",
                                 TestData("fashion_cnn/calibration.npy"), "--max-samples", "40"});
    return flags;
  }
};

TEST_F(Modes, GiveTheFiguresOfEachConversionAndLeaveNoFile) {
  const Json result = ResultOf(OfFashion("modes"));
  EXPECT_THAT(Listing(), ::testing::IsEmpty());
  ASSERT_EQ(result["trials"].size(), 8);
  for (const Json& trial : result["trials"]) {
    if (trial["quantize"] != "dynamic" && trial["block_size"].is_null()) continue;
    Arguments flags{"-o", "m.tflite", "--quantize", trial["quantize"]};
    if (!trial["block_size"].is_null()) flags.insert(flags.end(), {"--block-size", "32"});
    const Json converted = ResultOf(OfFashion("convert", flags));
    EXPECT_EQ(trial["bytes"], Content("m.tflite").size());
    EXPECT_EQ(trial["sqnr"], converted["accuracy"]["outputs"][0]["judged_sqnr"]);
    EXPECT_GT(trial["seconds"], 0);
  }
  const Json& chosen = result["trials"][result["recommended"].get<size_t>()];
  EXPECT_GE(chosen["sqnr"], 20);
  EXPECT_NE(chosen["quantize"], "int16x8");
  EXPECT_LT(2 * chosen["bytes"].get<int>(), result["trials"][0]["bytes"]);
}

TEST_F(Modes, ListOnlyThoseOfTheTargetAndFallBackToFloat) {
  const std::string table = Succeed(OfFashion("modes", {"--target", "micro", "--min-sqnr", "150"}));
  EXPECT_THAT(table, HasSubstr("int8 gives no file"));
  EXPECT_THAT(table, Not(HasSubstr("int4")));
  EXPECT_THAT(table, HasSubstr("recommended: --quantize none"));
}

TEST_F(Modes, RefuseOptionsThatCannotBeMet) {
  ExpectFailure({"modes", TestData("fashion_cnn/model")}, 2, "--calibration");
  ExpectFailure(OfFashion("modes", {"--block-size", "7"}), 2, "multiple of 32");
  ExpectFailure(ConvertCnn({"--quantize", "dynamic", "--block-size", "32"}), 2,
                "need --quantize int4");
  ExpectFailure(ConvertCnn({"--quantize", "int8", "--int8-weights", "*"}), 2,
                "need --quantize int4");
  ExpectFailure(ConvertCnn({"--quantize", "int4", "--block-size", "48"}), 2, "multiple of 32");
  ExpectFailure(ConvertCnn({"--quantize", "int4", "--min-runtime", "2.18"}), 2,
                "needs release 2.19");
  ExpectFailure(ConvertCnn({"--quantize", "int4", "--target", "micro"}), 2, "use --quantize int8");
}

}  // namespace
}  // namespace flatlite::testing
