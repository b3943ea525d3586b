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

TEST_F(Commands, LogsAreNeverReplaced) {
  for (const char* path : {"/dev/stdout", "/dev/fd/3", "log"}) {
    Write("log", "earlier\n");
    const Finished finished = Shell(R"("$0" "$@" >>log 3>>log)", ConvertCnn({"--report", path}));
    EXPECT_EQ(finished.exit_code, 1);
    EXPECT_THAT(finished.err, HasSubstr(path));
    EXPECT_EQ(Content("log"), "earlier\n");
  }
  const std::string printed = Succeed(ConvertCnn({"--summary", "/dev/stdout"}));
  EXPECT_THAT(printed, ::testing::ContainsRegex("^### flatlite.*converted.*wrote m.tflite"));
}

TEST_F(Commands, SummaryFailsBeforeTheOutputIsReplaced) {
  Copy(TestModel("vocabulary"), "model");
  Write("m.tflite", "earlier");
  Write("flatlite.toml", "[[models]]\nmodel = 'model'\noutput = 'm.tflite'\n");
  const std::string asset = "model/assets/colours.txt";
  const std::string colours = Content(asset);
  for (const Arguments& command : {Arguments{"convert", "model", "-o", "m.tflite"}, {"build"}}) {
    for (const auto& [path, exit_code] :
         {std::pair{"/dev/full", 1}, {"no/s.md", 1}, {"model", 2}, {asset.c_str(), 2}}) {
      Arguments arguments = command;
      arguments.insert(arguments.end(), {"--summary", path});
      ExpectFailure(arguments, exit_code, "--summary");
      EXPECT_EQ(Content("m.tflite") + Content(asset), "earlier" + colours);
    }
  }
}

TEST_F(Commands, DepfileListsWhatWasRead) {
  Copy(TestModel("vocabulary"), "my model");
  Succeed({"convert", "my model", "-o", "m.tflite", "--depfile", "m.d"});
  EXPECT_TRUE(Content("m.d").starts_with("m.tflite: \\\n  my\\ model/assets/colours.txt \\\n"));
  Succeed({"convert", "my model", "-o", Path("m.tflite"), "--depfile", "m.d"});
  EXPECT_THAT(Content("m.d"), HasSubstr("/m.tflite: \\\n"));
  EXPECT_THAT(Content("m.d"), HasSubstr("/my\\ model/saved_model.pb"));
}

TEST_F(Commands, DepfileTellsMakeAndNinjaWhenToConvert) {
  const std::string command = R"("$$FLATLITE" convert "$$MODEL" -o m.tflite --depfile m.d)";
  Write("Makefile", "m.tflite:\n\t" + command + "\n-include m.d\n");
  Write("build.ninja",
        "rule convert\n  command = " + command + "\n  depfile = m.d\nbuild m.tflite: convert\n");
  for (const std::string model :
       {"plain", "a b#c$d (1)", "lr=0.01", "a;b|c", "R&D's \"x\"/y", "50%:[1]*?", "a\\b\nc"}) {
    for (const char* tool : {"make", "ninja"}) {
      SCOPED_TRACE(model + ' ' + tool);
      const auto converts = [&] {
        const Finished finished = Shell(R"(MAKEFLAGS= FLATLITE="$0" MODEL="$1" $2)", {model, tool});
        EXPECT_EQ(finished.exit_code, 0) << finished.out << finished.err;
        return finished.out.find("wrote m.tflite") != std::string::npos;
      };
      Shell("rm -f m.tflite m.d");
      Copy(TestModel("text_format"), model);
      EXPECT_TRUE(converts());
      EXPECT_FALSE(converts());
      Shell(R"(touch -t 209901010000 "$1/saved_model.pbtxt")", {model});
      EXPECT_TRUE(converts());
      Shell(R"(rm -r "$1")", {model});
      Copy(TestModel("nested_calls"), model);  // The text file is gone.
      EXPECT_TRUE(converts());
      Shell(R"(rm -r "$1")", {model});
    }
  }
}

TEST_F(Commands, ControlCharactersAreSpelledOut) {
  const std::string name = "a\u009b2J\u202e\u202c";
  const Finished finished = Flatlite({"convert", TestModel("nested_calls"), "-o", name, "--summary",
                                      "s.md", "--calibration", name + "gone"});
  const std::string json = Succeed({"convert", TestModel("nested_calls"), "-o", name, "--json"});
  EXPECT_EQ(Json::parse(json)["result"]["output"], name);
  for (const std::string& text : {finished.err, Content("s.md"), json}) {
    EXPECT_THAT(text, HasSubstr("u202e"));
    EXPECT_THAT(text, Not(HasSubstr("\u009b")));
  }
}

TEST_F(Commands, HiddenFlagsAreNamedInErrors) {
  ExpectFailure(ConvertCnn({"--inference_type", "INT8"}), 2, "error: --inference_type: only FLOAT");
  ExpectFailure(ConvertCnn({"--mean_values"}), 2, "error: --mean_values");
  EXPECT_THAT(Succeed({"convert", "--help"}), Not(HasSubstr("--mean_values")));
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
