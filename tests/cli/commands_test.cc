#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "samples/npz_writer.h"
#include "tests/cli/program.h"

namespace flatlite::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

class Commands : public ProgramTest {
 protected:
  static Arguments ConvertCnn(Arguments flags = {}) {
    flags.insert(flags.begin(), {"convert", TestModel("keras3_export"), "-o", "m.tflite"});
    return flags;
  }

  static Arguments QuantizeCnn(Arguments flags = {}) {
    flags.insert(flags.begin(), {"--quantize", "int8", "--calibration", Recording("keras3_export")});
    return ConvertCnn(flags);
  }

  Json Document(Arguments arguments) const {
    arguments.emplace_back("--json");
    return Json::parse(Flatlite(arguments).out);
  }

  Json ResultOf(const Arguments& arguments) const {
    const Json document = Document(arguments);
    EXPECT_EQ(document["ok"], true) << document["error"].dump();
    return document["result"];
  }

  void WriteArrays(const std::string& name, const std::vector<std::pair<std::string, Tensor>>& tensors) const {
    std::vector<NamedArray> arrays;
    for (const auto& [key, tensor] : tensors) arrays.push_back({key, tensor.dims(), {tensor}});
    StringSink sink;
    Must(WriteNpz(arrays, sink));
    Write(name, sink.content());
  }
};

TEST_F(Commands, WrongUsageIsExplained) {
  const std::pair<Arguments, std::string> cases[] = {
      {{}, "a subcommand is missing"},
      {{"covert"}, "'covert' is not a subcommand"},
      {{"convert"}, "MODEL is missing"},
      {{"convert", "model"}, "-o OUT.tflite is missing"},
      {ConvertCnn({"--fast"}), "--fast"},
      {ConvertCnn({"--quantize", "int4"}), "--quantize: 'int4' is not one of none, float16"},
      {ConvertCnn({"--quantize", "int8"}), "--calibration"},
      {ConvertCnn({"--batch-size", "0"}), "--batch-size"},
      {ConvertCnn({"--input-shape", "1,12,12,3"}), "NAME=1,224,224,3"},
      {ConvertCnn({"--input-shape", "image=1x12"}), "is not a shape"},
      {ConvertCnn({"--max-size", "1,5MB"}), "is not a size"},
      {ConvertCnn({"--signature", "predict"}), "serving_default"},
      {ConvertCnn({"--expect-sqnr", "3"}), "need --expect"},
      {ConvertCnn({"--report", "./m.tflite"}), "named for two outputs"},
      {QuantizeCnn({"--keep-float", "nowhere"}), "nowhere"},
      {QuantizeCnn({"--calibration", Recording("keras3_export")}), "given twice"},
      {ConvertCnn({"--keras_model_file", "m.h5"}), "model.export"},
      {ConvertCnn({"--inference_type=UINT8"}), "--io-type"},
      {ConvertCnn({"--saved_model_dir", "other"}), "only one"},
  };
  for (const auto& [arguments, words] : cases) ExpectFailure(arguments, 2, words);
  EXPECT_THAT(Listing(), ElementsAre());
}

TEST_F(Commands, EveryOptionIsInTheManual) {
  const std::string manual = FileContent(FLATLITE_DOCS "/commands.md") + FileContent(FLATLITE_DOCS "/samples.md");
  int options = 0;
  for (const char* command : {"convert", "build", "inspect", "run", "compare", "bench"}) {
    std::istringstream help(Succeed({command, "--help"}));
    for (std::string word; help >> word;) {
      if (!word.starts_with("--")) continue;
      EXPECT_TRUE(manual.find(word) != std::string::npos) << word;
      ++options;
    }
  }
  EXPECT_GT(options, 50);
}

TEST_F(Commands, RefusalListsAllOperationsAndLeavesTheOutput) {
  Write("m.tflite", "earlier");
  const Json document = Document({"convert", TestModel("unsupported"), "-o", "m.tflite"});
  EXPECT_EQ(document["version"], 1);
  const Json& error = document["error"];
  EXPECT_EQ(error["kind"], "unsupported");
  EXPECT_EQ(error["exit_code"], 3);
  EXPECT_EQ(error["operations"][0]["operation"], "StringLower");
  EXPECT_THAT(error["operations"][0]["first_layer"].get<std::string>(), HasSubstr("to_lower"));
  EXPECT_EQ(error["operations"][1]["operation"], "StringLength");
  EXPECT_EQ(error["convertible_signatures"], Json::array({"matches"}));
  EXPECT_EQ(Content("m.tflite"), "earlier");
  EXPECT_THAT(Listing(), ElementsAre("m.tflite"));
}

TEST_F(Commands, EveryKindOfErrorIsJsonToo) {
  EXPECT_EQ(Document({"convert", "--nonsense"})["error"]["kind"], "wrong_usage");
  EXPECT_EQ(Document({"inspect", "missing\xff"})["error"]["kind"], "bad_input");
}

TEST_F(Commands, OutputThatIsAnInputIsRefused) {
  Copy(TestModel("keras3_export"), "model");
  Copy(Recording("keras3_export"), "data.npz");
  Succeed(ConvertCnn());
  Shell("ln -s m.tflite link");
  const std::string before = Content("m.tflite") + Content("data.npz") + Content("model/variables/variables.index");
  const Arguments cases[] = {
      {"convert", "m.tflite", "-o", "./m.tflite"},
      {"convert", "link", "-o", "m.tflite"},
      {"convert", "model", "-o", "model/variables/variables.index"},
      {"convert", "model", "-o", "n.tflite", "--depfile", "model/saved_model.pb"},
      {"convert", "model", "-o", "data.npz", "--quantize", "int8", "--calibration", "serving_default=data.npz"},
      {"convert", "model", "-o", "n.tflite", "--summary", "m.tflite"},
      {"run", "m.tflite", "--input", "data.npz", "-o", "data.npz"},
      {"run", "m.tflite", "--input", ".", "-o", "data.npz"},
  };
  for (const Arguments& arguments : cases) ExpectFailure(arguments, 2, "input");
  EXPECT_TRUE(before == Content("m.tflite") + Content("data.npz") + Content("model/variables/variables.index"));
}

TEST_F(Commands, FailedWriteLeavesTheEarlierFile) {
  Write("m.tflite", "earlier");
  const Finished finished =
      Shell(R"(ulimit -f 8; "$0" "$@")", {"convert", TestModel("fashion_cnn"), "-o", "m.tflite"});
  EXPECT_EQ(finished.exit_code, 1) << finished.err;
  EXPECT_EQ(Content("m.tflite"), "earlier");
  EXPECT_THAT(Listing(), ElementsAre("m.tflite"));
}

TEST_F(Commands, BudgetsHoldToTheByte) {
  const Json file = ResultOf(ConvertCnn({"--max-arena", "1MiB"}))["file"];
  const int64_t size = file["bytes"];
  const int64_t arena = file["arena_bytes"];
  EXPECT_EQ(size, Content("m.tflite").size());
  EXPECT_GE(arena, 6 * 6 * 8 * 4);
  Succeed(ConvertCnn({"--max-size", Cat(size), "--max-arena", Cat(arena)}));

  Write("m.tflite", "earlier");
  const Json error = Document(ConvertCnn({"--max-size", Cat(size - 1), "--max-arena", Cat(arena - 1), "--emit-c", "m"}))["error"];
  EXPECT_EQ(error["exit_code"], 4);
  EXPECT_EQ(error["budgets"][0]["actual"], size);
  EXPECT_EQ(error["budgets"][1]["budget"], "max_arena");
  EXPECT_EQ(Content("m.tflite"), "earlier");
  EXPECT_THAT(Listing(), ElementsAre("m.tflite"));

  EXPECT_EQ(Document(ConvertCnn({"--max-size", "1.5kB"}))["error"]["budgets"][0]["limit"], 1500);
  EXPECT_EQ(Document(ConvertCnn({"--max-size", "1 KiB"}))["error"]["budgets"][0]["limit"], 1024);
  ExpectFailure({"convert", TestModel("keras2_gru"), "-o", "m.tflite", "--max-arena", "1M"}, 2, "--input-shape");
  ExpectFailure(QuantizeCnn({"--min-sqnr", "90", "--integer-only"}), 4, "dB");
}

TEST_F(Commands, ExpectChecksTheRecordedOutputs) {
  const std::string recording = Recording("two_signatures");
  const auto convert = [](Arguments flags) {
    flags.insert(flags.begin(), {"convert", TestModel("two_signatures"), "-o", "m.tflite", "--expect"});
    return flags;
  };
  EXPECT_EQ(ResultOf(convert({recording}))["expectation"]["outputs"].size(), 2);

  const Tensor x = ReadArray(recording, "x");
  Tensor scores = ReadArray(recording, "scores");
  Tensor best = ReadArray(recording, "best");
  WriteArrays("outputs.npz", {{"scores", scores}});
  ExpectFailure(convert({"outputs.npz"}), 2, "--expect-input");
  ExpectFailure(convert({"outputs.npz", "--expect-input", recording}), 0, "no array for 'best'");

  scores.mutable_data<float>()[7] += 0.02;
  best.mutable_data<int64_t>()[3] += 1;
  WriteArrays("scores.npz", {{"x", x}, {"scores", scores}});
  WriteArrays("best.npz", {{"x", x}, {"best", best}});
  WriteArrays("inputs.npz", {{"x", x}});
  ExpectFailure(convert({"scores.npz"}), 4, "the output 'scores' differs");
  Succeed(convert({"scores.npz", "--expect-sqnr", "30"}));
  ExpectFailure(convert({"best.npz"}), 4, "1 of 16 differ");
  ExpectFailure(convert({"inputs.npz"}), 2, "Name each array after its output");
}

TEST_F(Commands, SignatureIsSplitOffOnlyWhereItNamesOne) {
  Copy(Recording("two_signatures"), "size=16.npz");
  Arguments convert{"convert", TestModel("two_signatures"), "-o", "m.tflite", "--quantize", "int8",
                    "--max-samples", "5", "--calibration", "size=16.npz", "--calibration", "embed=size=16.npz"};
  const Json result = ResultOf(convert);
  EXPECT_EQ(result["calibration_samples"], 10);
  EXPECT_EQ(result["files_read"].back(), "size=16.npz");
  convert.back() = "embd=size=16.npz";
  ExpectFailure(convert, 2, "embed");
}

TEST_F(Commands, LastMatchingRuleWins) {
  const auto in_float = [&](const Arguments& rules) { return ResultOf(QuantizeCnn(rules))["in_float"].size(); };
  EXPECT_EQ(in_float({"--keep-float", "scores*", "--quantize-layer", "*"}), 0);
  EXPECT_EQ(in_float({"--quantize-layer", "*", "--keep-float", "scores*"}), 1);
}

TEST_F(Commands, TfliteConvertFlagsGiveTheSameFile) {
  Succeed(ConvertCnn({"--quantize", "float16", "--input-shape", "image=2,12,12,3"}));
  const Finished finished = Flatlite({"convert", "--saved_model_dir=" + TestModel("keras3_export"),
       "--output_file=old.tflite", "--saved_model_tag_set=serve", "--saved_model_signature_key=serving_default",
       "--input_arrays=image", "--input_shapes=2,12,12,3", "--post_training_quantize", "--quantize_to_float16",
       "--experimental_new_converter=True"});
  EXPECT_THAT(finished.err, HasSubstr("warning: --experimental_new_converter has no effect"));
  EXPECT_TRUE(Content("m.tflite") == Content("old.tflite"));
}

TEST_F(Commands, StripDropsLayerNames) {
  Succeed(ConvertCnn());
  EXPECT_NE(Content("m.tflite").find("pool"), std::string::npos);
  Succeed(ConvertCnn({"--strip", "--expect", Recording("keras3_export")}));
  EXPECT_EQ(Content("m.tflite").find("pool"), std::string::npos);
}

TEST_F(Commands, EmittedCCompilesToTheModelAndItsFacts) {
  const Json result = ResultOf(QuantizeCnn({"--target", "micro", "--io-type", "int8", "--emit-c", "wake-word"}));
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
    const Finished finished = Shell(R"(c++ -Wall -Werror main.cc -x "$1" wake-word.c && ./a.out)", {language});
    ASSERT_EQ(finished.exit_code, 0) << finished.err;
    EXPECT_TRUE(finished.out == Content("m.tflite"));
    const Json facts = Json::parse(finished.err);
    const Json& input = result["file"]["signatures"][0]["inputs"][0]["quantization"];
    EXPECT_EQ(facts, Json::array({0, 1, 12, input["zero_point"], facts[4], result["micro_arena_bytes"]}));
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
  Succeed({"convert", "model", "-o", "<b>|.tflite", "--report", "r.html", "--emit-c", "m", "--summary", "s.md"});
  EXPECT_THAT(Content("r.html"), HasSubstr("&#60;i&#62;*/|"));
  EXPECT_THAT(Content("r.html"), Not(HasSubstr("<b>")));
  EXPECT_THAT(Content("m.h"), HasSubstr("#define M_INPUT_I_INDEX 0"));
  EXPECT_THAT(Content("s.md"), HasSubstr(R"(| \<b\>\|.tflite | converted |)"));
}

TEST_F(Commands, ReportSaysWhatStayedInFloat) {
  const Json result = ResultOf(QuantizeCnn({"--keep-float", "scores*", "--report", "r.html"}));
  const std::string page = Content("r.html");
  EXPECT_THAT(page, HasSubstr("<code>" + result["in_float"][0]["name"].get<std::string>()));
  for (const char* heading : {"Size by layer", "Error by layer", "Left in float", "Memory plan"}) {
    EXPECT_THAT(page, HasSubstr(heading));
  }
  EXPECT_THAT(page, Not(HasSubstr("http:")));
}

TEST_F(Commands, InspectShowsWhatConvertWouldWrite) {
  const Json source = ResultOf({"inspect", TestModel("keras3_export")});
  EXPECT_EQ(source["saved_model"]["signatures"][0]["inputs"][0]["shape"], Json::array({-1, 12, 12, 3}));
  Succeed(ConvertCnn());
  const Json file = ResultOf({"inspect", "m.tflite"})["file"];
  EXPECT_EQ(file["bytes"], Content("m.tflite").size());
  EXPECT_EQ(source["file"]["bytes"], file["bytes"]);
  EXPECT_EQ(source["file"]["operators"], file["operators"]);
  EXPECT_THAT(Succeed({"inspect", "m.tflite"}), HasSubstr("1  DEPTHWISE_CONV_2D"));
  EXPECT_THAT(Succeed({"inspect", TestModel("unsupported")}), HasSubstr("it does not convert"));
}

TEST_F(Commands, RunReadsCsvAndBoundsLoops) {
  Succeed({"convert", TestModel("branch_in_loop"), "-o", "m.tflite"});
  Write("rows.csv", "a;b;c;d\r\n0,1;0;0;0\r\n0,8;0;0;0\r\n");
  Succeed({"run", "m.tflite", "--input", "rows.csv", "-o", "out.npz"});
  EXPECT_EQ(ReadArray(Path("out.npz"), "rounds").ToInts(), (Ints{1, 4}));
  EXPECT_EQ(ReadArray(Path("out.npz"), "y").dims(), (Ints{2, 4}));
  const Finished bounded = Flatlite({"run", "m.tflite", "--input", "rows.csv", "-o", "out.npz", "--max-loop-iterations", "2"});
  EXPECT_NE(bounded.exit_code, 0);
  EXPECT_THAT(bounded.err, HasSubstr("line 3 of 'rows.csv'"));
  ExpectFailure({"run", "m.tflite", "-o", "out.npz"}, 2, "--input is needed");
}

TEST_F(Commands, CompareTellsFloatFromInt8) {
  const Arguments compare{"compare", TestModel("keras3_export"), "m.tflite", "--input", Recording("keras3_export")};
  Succeed(ConvertCnn());
  EXPECT_GT(ResultOf(compare)["outputs"][0]["sqnr"], 100);
  Succeed(QuantizeCnn({"--io-type", "int8"}));
  const Json result = ResultOf(compare);
  EXPECT_EQ(result["samples"], 16);
  EXPECT_GT(result["outputs"][0]["sqnr"], 25);
  EXPECT_LT(result["outputs"][0]["sqnr"], 60);
  EXPECT_GE(result["layers"].size(), 3);
}

TEST_F(Commands, BenchProfilesEveryOperator) {
  const Json file = ResultOf(ConvertCnn())["file"];
  const Json result = ResultOf({"bench", "m.tflite", "--runs", "3"});
  EXPECT_EQ(result["runs"], 3);
  EXPECT_EQ(result["inputs"][0]["shape"], Json::array({1, 12, 12, 3}));
  EXPECT_EQ(result["layers"].size(), file["layers"].size());
  EXPECT_LE(result["min_seconds"], result["median_seconds"]);
  EXPECT_GT(result["arena_bytes"], 0);
}

constexpr std::string_view kTwoModels = R"(
[defaults]
quantize = "float16"

[[models]]
model = "cnn"
output = "out/cnn.tflite"
quantize = "int8"
calibration = "data.npz"
input_shape = { image = [1, 12, 12, 3] }
keep-float = ["scores*"]

[[models]]
model = "dense"
output = "out/dense.tflite"
)";

class Build : public Commands {
 protected:
  void SetUp() override {
    Copy(TestModel("keras3_export"), "project/cnn");
    Copy(Recording("keras3_export"), "project/data.npz");
    Copy(TestModel("nested_calls"), "project/dense/1");
    Write("project/flatlite.toml", std::string(kTwoModels));
  }

  std::string Statuses(Arguments flags = {}) const {
    flags.insert(flags.begin(), {"build", "project/flatlite.toml"});
    const Json document = Document(flags);
    std::vector<std::string> statuses;
    for (const Json& model : document["result"]["models"]) statuses.push_back(model["status"]);
    return Join(statuses);
  }
};

TEST_F(Build, KeysMeanWhatFlagsDo) {
  Succeed({"build", "project"});
  Succeed(QuantizeCnn({"--input-shape", "image=1,12,12,3", "--keep-float", "scores*"}));
  EXPECT_TRUE(Content("project/out/cnn.tflite") == Content("m.tflite"));
  Succeed({"convert", TestModel("nested_calls"), "-o", "m.tflite", "--quantize", "float16"});
  EXPECT_TRUE(Content("project/out/dense.tflite") == Content("m.tflite"));
}

TEST_F(Build, ConvertsOnlyWhatChanged) {
  EXPECT_EQ(Statuses(), "converted, converted");
  Copy(TestModel("keras3_export"), "project/cnn");  // Newer, but the same.
  EXPECT_EQ(Statuses(), "up_to_date, up_to_date");
  EXPECT_EQ(Statuses({"--force"}), "converted, converted");
  Copy(Recording("keras2_save"), "project/data.npz");
  EXPECT_EQ(Statuses(), "converted, up_to_date");
  Copy(TestModel("text_format"), "project/dense/2");
  EXPECT_EQ(Statuses(), "up_to_date, converted");
  Write("project/flatlite.toml", Cat(kTwoModels, "strip = true\n"));
  EXPECT_EQ(Statuses(), "up_to_date, converted");
  Write("project/out/cnn.tflite", "damaged");
  EXPECT_EQ(Statuses(), "converted, up_to_date");
}

TEST_F(Build, GoesOnPastFailuresAndReportsAll) {
  Write("project/flatlite.toml", Cat("[[models]]\nmodel = 'cnn'\noutput = 'small.tflite'\nmax-size = 100\n",
                                     "[[models]]\nmodel = 'gone'\noutput = 'gone.tflite'\n", kTwoModels));
  Write("summary.md", "An earlier step.\n");
  ExpectFailure({"build", "project", "--summary", "summary.md"}, 4, "2 of 4 models failed");
  EXPECT_EQ(Statuses(), "failed, failed, up_to_date, up_to_date");
  for (const char* words : {"An earlier step.", "| small.tflite | **failed** |", "| out/dense.tflite | converted |", "over --max-size 100"}) {
    EXPECT_THAT(Content("summary.md"), HasSubstr(words));
  }
}

TEST_F(Build, ManifestFromWindowsIsRead) {
  std::string text = "\xef\xbb\xbf";
  for (const char c : kTwoModels) text += c == '\n' ? "\r\n" : Cat(c);
  Write("project/flatlite.toml", text);
  EXPECT_EQ(Statuses(), "converted, converted");
}

TEST_F(Build, FaultsNameTheirLineBeforeAnyWork) {
  const std::pair<std::string, std::string> cases[] = {
      {"max-siz = 1", "line 16: unknown key 'max-siz'"},
      {"quantize = 'int4'", "line 16: quantize: 'int4' is not one of"},
      {"min-sqnr = 30,5", "line 16"},
      {"batch-size = [1, 2]", "line 16: batch-size"},
      {R"(report = "out\new.html")", "Write paths with /"},
      {R"(report = "out\page.html")", "Write paths with /"},
      {"[[models]]\nmodel = 'cnn'", "needs a model and an output"},
      {"[[models]]\nmodel = 'cnn'\noutput = './out/cnn.tflite'", "also written by the table on line 5"},
      {"[[model]]", "unknown key 'model'"},
      {"report = 'flatlite.toml'", "names itself"},
  };
  for (const auto& [addition, words] : cases) {
    Write("project/flatlite.toml", Cat(kTwoModels, addition, '\n'));
    ExpectFailure({"build", "project"}, 2, words);
  }
  EXPECT_FALSE(Exists("project/out"));
  ExpectFailure({"build"}, 1, "flatlite.toml");
}

}  // namespace
}  // namespace flatlite::testing
