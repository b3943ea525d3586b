// The files that the program writes, and what it leaves alone.
#include "tests/cli/commands.h"

namespace flatlite::testing {
namespace {

TEST_F(Commands, OutputThatIsAnInputIsRefused) {
  Copy(TestModel("keras3_export"), "model");
  Copy(Recording("keras3_export"), "data.npz");
  Succeed(ConvertCnn());
  Shell("ln -s m.tflite link");
  const std::string before =
      Content("m.tflite") + Content("data.npz") + Content("model/variables/variables.index");
  const Arguments cases[] = {
      {"convert", "m.tflite", "-o", "./m.tflite"},
      {"convert", "link", "-o", "m.tflite"},
      {"convert", "model", "-o", "model/variables/variables.index"},
      {"convert", "model", "-o", "n.tflite", "--depfile", "model/saved_model.pb"},
      {"convert", "model", "-o", "data.npz", "--quantize", "int8", "--calibration",
       "serving_default=data.npz"},
      {"convert", "model", "-o", "n.tflite", "--summary", "m.tflite"},
      {"run", "m.tflite", "--input", "data.npz", "-o", "data.npz"},
      {"run", "m.tflite", "--input", ".", "-o", "data.npz"},
  };
  for (const Arguments& arguments : cases) ExpectFailure(arguments, 2, "input");
  EXPECT_TRUE(before == Content("m.tflite") + Content("data.npz") +
                            Content("model/variables/variables.index"));
}

TEST_F(Commands, FailedWriteLeavesTheEarlierFile) {
  Write("m.tflite", "earlier");
  Write("out.npz", "earlier");
  Succeed({"convert", TestModel("fashion_cnn"), "-o", "good.tflite"});
  const Arguments cases[] = {
      {"convert", TestModel("fashion_cnn"), "-o", "m.tflite"},
      ConvertCnn({"--emit-c", "m"}),  // The model fits, and its C source does not.
      {"run", "good.tflite", "--input", TestData("fashion_cnn/test.npz"), "-o", "out.npz"}};
  for (const Arguments& arguments : cases) {
    const Finished finished = Shell(R"(ulimit -f 12; "$0" "$@")", arguments);
    EXPECT_EQ(finished.exit_code, 1);
    EXPECT_THAT(finished.err, HasSubstr("cannot write"));
    EXPECT_EQ(Content("m.tflite") + Content("out.npz"), "earlierearlier");
    EXPECT_THAT(Listing(), ElementsAre("good.tflite", "m.tflite", "out.npz"));
  }
}

TEST_F(Commands, FullStandardOutputIsAnError) {
  const Finished finished =
      Shell(R"("$0" "$@" >/dev/full)", {"inspect", TestModel("keras3_export")});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.err, HasSubstr("standard output"));
}

TEST_F(Commands, StripDropsLayerNames) {
  Succeed(ConvertCnn());
  EXPECT_NE(Content("m.tflite").find("pool"), std::string::npos);
  Succeed(ConvertCnn({"--strip", "--expect", Recording("keras3_export")}));
  EXPECT_EQ(Content("m.tflite").find("pool"), std::string::npos);
}

TEST_F(Commands, EmittedCCompilesToTheModelAndItsFacts) {
  const Json result =
      ResultOf(QuantizeCnn({"--target", "micro", "--io-type", "int8", "--emit-c", "wake-word"}));
  Write("main.cc", R"(
#include <stdint.h>
#include <stdio.h>
#include "wake-word.h"
int main() {
  const int shape[WAKE_WORD_INPUT_IMAGE_RANK] = WAKE_WORD_INPUT_IMAGE_SHAPE;
  fprintf(stderr, "[%d, %d, %d, %d, %.9g, %d]", int(uintptr_t(wake_word_data) % 16), shape[0], shape[1],
          WAKE_WORD_INPUT_IMAGE_ZERO_POINT, WAKE_WORD_INPUT_IMAGE_SCALE, WAKE_WORD_ARENA_SIZE);
  return fwrite(wake_word_data, WAKE_WORD_SIZE, 1, stdout) != 1;
})");
  for (const char* language : {"c", "c++"}) {
    const Finished finished =
        Shell(R"(c++ -Wall -Werror main.cc -x "$1" wake-word.c && ./a.out)", {language});
    ASSERT_EQ(finished.exit_code, 0) << finished.err;
    EXPECT_TRUE(finished.out == Content("m.tflite"));
    const Json facts = Json::parse(finished.err);
    const Json& input = result["file"]["signatures"][0]["inputs"][0]["quantization"];
    EXPECT_EQ(facts,
              Json::array({0, 1, 12, input["zero_point"], facts[4], result["micro_arena_bytes"]}));
    EXPECT_EQ(facts[4].get<float>(), input["scale"].get<float>());
  }
  EXPECT_THAT(Content("wake-word.h"), HasSubstr("(resolver).AddDepthwiseConv2D();"));
}

TEST_F(Commands, DepfileListsWhatWasRead) {
  Copy(TestModel("vocabulary"), "my model");
  Succeed({"convert", "my model", "-o", "m.tflite", "--depfile", "m.d"});
  EXPECT_THAT(Content("m.d"), HasSubstr("/m.tflite: \\\n"));
  EXPECT_THAT(Content("m.d"), HasSubstr("/my\\ model/saved_model.pb"));
  EXPECT_THAT(Content("m.d"), HasSubstr("/my\\ model/assets/colours.txt"));
}

TEST_F(Commands, NamesStayTextInWhatIsGenerated) {
  std::string graph = FileContent(TestModel("text_format") + "/saved_model.pbtxt");
  const std::string name = "<i>*/|";
  graph.replace(graph.find("key: \"x\""), 8, "key: \"" + name + '"');
  Write("model/saved_model.pbtxt", graph);
  Succeed({"convert", "model", "-o", "<b>|.tflite", "--report", "r.html", "--emit-c", "m",
           "--summary", "s.md"});
  EXPECT_THAT(Content("r.html"), HasSubstr("&#60;i&#62;*/<wbr>|"));
  EXPECT_THAT(Content("r.html"), Not(HasSubstr("<b>")));
  EXPECT_THAT(Content("m.h"), HasSubstr("#define M_INPUT_I_INDEX 0"));
  EXPECT_THAT(Content("s.md"), HasSubstr(R"(| \<b\>\|.tflite | converted |)"));
}

TEST_F(Commands, ReportSaysWhatStayedInFloat) {
  Succeed(QuantizeCnn({"--keep-float", "scores*", "--report", "r.html"}));
  const std::string page = Content("r.html");
  EXPECT_THAT(page, ::testing::ContainsRegex("scores[^\n]*a rule keeps it in float"));
  for (const char* heading : {"Size by layer", "Error by layer", "Left in float", "Memory plan"}) {
    EXPECT_THAT(page, HasSubstr(heading));
  }
  EXPECT_THAT(page, Not(HasSubstr("http:")));
}

}  // namespace
}  // namespace flatlite::testing
