#include "tests/cli/commands.h"

#include <set>

namespace flatlite::testing {
namespace {

TEST_F(Commands, WrongUsageIsExplained) {
  const std::pair<Arguments, std::string> cases[] = {
      {{}, "a subcommand is missing"},
      {{"covert"}, "'covert' is not a subcommand"},
      {{"convert"}, "MODEL is missing"},
      {{"convert", "model"}, "-o OUT.tflite is missing"},
      {ConvertCnn({"--fast"}), "no option --fast. 'flatlite convert --help'"},
      {ConvertCnn({"--quantise=int8"}), "no option --quantise. Did you mean --quantize?"},
      {ConvertCnn({"more.tflite"}), "'more.tflite' is one argument too many"},
      {ConvertCnn({"-o", "n.tflite"}), "--output is given twice"},
      {{"bench", TestModel("keras3_export")}, "'flatlite convert' makes one"},
      {ConvertCnn({"--quantize", "int2"}), "--quantize: 'int2' is not one of none, float16"},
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

// Whole ones, so that "--expect-input" does not stand for "--expect".
std::set<std::string> FlagsIn(const std::string& text) {
  std::set<std::string> flags;
  for (size_t at = 0; (at = text.find("--", at)) != std::string::npos;) {
    const size_t end = text.find_first_not_of("-_0123456789abcdefghijklmnopqrstuvwxyz", at);
    flags.insert(text.substr(at, end - at));
    at = end;
  }
  return flags;
}

TEST_F(Commands, EveryOptionIsInTheManual) {
  const std::set<std::string> documented =
      FlagsIn(FileContent(FLATLITE_DOCS "/commands.md") + FileContent(FLATLITE_DOCS "/samples.md"));
  int options = 0;
  for (const char* command : {"convert", "build", "inspect", "run", "compare", "bench"}) {
    for (const std::string& flag : FlagsIn(Succeed({command, "--help"}))) {
      EXPECT_TRUE(documented.contains(flag)) << command << ' ' << flag;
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

TEST_F(Commands, BudgetsHoldToTheByte) {
  const Json file = ResultOf(ConvertCnn({"--max-arena", "1MiB"}))["file"];
  const int64_t size = file["bytes"];
  const int64_t arena = file["arena_bytes"];
  EXPECT_EQ(size, Content("m.tflite").size());
  EXPECT_GE(arena, 6 * 6 * 8 * 4);
  Succeed(ConvertCnn({"--max-size", Cat(size), "--max-arena", Cat(arena)}));

  Write("m.tflite", "earlier");
  const Json error = Document(ConvertCnn(
      {"--max-size", Cat(size - 1), "--max-arena", Cat(arena - 1), "--emit-c", "m"}))["error"];
  EXPECT_EQ(error["exit_code"], 4);
  EXPECT_EQ(error["budgets"][0]["actual"], size);
  EXPECT_EQ(error["budgets"][1]["budget"], "max_arena");
  EXPECT_EQ(Content("m.tflite"), "earlier");
  EXPECT_THAT(Listing(), ElementsAre("m.tflite"));

  EXPECT_EQ(Document(ConvertCnn({"--max-size", "1.5kB"}))["error"]["budgets"][0]["limit"], 1500);
  EXPECT_EQ(Document(ConvertCnn({"--max-size", "1 KiB"}))["error"]["budgets"][0]["limit"], 1024);
  ExpectFailure({"convert", TestModel("keras2_gru"), "-o", "m.tflite", "--max-arena", "1M"}, 2,
                "--input-shape");
  ExpectFailure(QuantizeCnn({"--min-sqnr", "90", "--integer-only"}), 4, "dB");
}

TEST_F(Commands, ExpectChecksTheRecordedOutputs) {
  const std::string recording = Recording("two_signatures");
  const auto convert = [](Arguments flags) {
    flags.insert(flags.begin(),
                 {"convert", TestModel("two_signatures"), "-o", "m.tflite", "--expect"});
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
  Arguments convert{"convert",
                    TestModel("two_signatures"),
                    "-o",
                    "m.tflite",
                    "--quantize",
                    "int8",
                    "--max-samples",
                    "5",
                    "--calibration",
                    "size=16.npz",
                    "--calibration",
                    "embed=size=16.npz"};
  const Json result = ResultOf(convert);
  EXPECT_EQ(result["calibration_samples"], 10);
  EXPECT_EQ(result["files_read"].back(), "size=16.npz");
  convert.back() = "embd=size=16.npz";
  ExpectFailure(convert, 2, "embed");
}

TEST_F(Commands, LastMatchingRuleWins) {
  const auto in_float = [&](const Arguments& rules) {
    return ResultOf(QuantizeCnn(rules))["in_float"].size();
  };
  EXPECT_EQ(in_float({"--keep-float", "scores*", "--quantize-layer", "*"}), 0);
  EXPECT_EQ(in_float({"--quantize-layer", "*", "--keep-float", "scores*"}), 1);
}

TEST_F(Commands, TfliteConvertFlagsGiveTheSameFile) {
  Succeed(ConvertCnn({"--quantize", "float16", "--input-shape", "image=2,12,12,3"}));
  const Finished finished = Flatlite(
      {"convert", "--saved_model_dir=" + TestModel("keras3_export"), "--output_file=old.tflite",
       "--saved_model_tag_set=serve", "--saved_model_signature_key=serving_default",
       "--input_arrays=image", "--input_shapes=2,12,12,3", "--post_training_quantize",
       "--quantize_to_float16", "--experimental_new_converter=True"});
  EXPECT_THAT(finished.err, HasSubstr("warning: --experimental_new_converter has no effect"));
  EXPECT_TRUE(Content("m.tflite") == Content("old.tflite"));
}

TEST_F(Commands, TfliteConvertNeedsNoSubcommandAndKeepsItsSpellings) {
  Succeed(ConvertCnn(
      {"--quantize", "dynamic", "--signature", "serving_default", "--signature", "serve"}));
  Succeed({"--saved_model_dir", TestModel("keras3_export"), "--allow_custom_ops", "False",
           "--saved_model_signature_key=serving_default,serve", "--inference_input_type=float",
           "--inference_type=uint8", "--quantize_weights", "--drop_control_dependency",
           "--custom_opdefs=", "-o", "old.tflite"});
  EXPECT_TRUE(Content("m.tflite") == Content("old.tflite"));
  ExpectFailure({"--output_file=x.tflite"}, 2, "MODEL is missing");
  ExpectFailure(ConvertCnn({"--quantize_to_float16"}), 0, "tflite_convert ignores it");
}

TEST_F(Commands, KerasFileAsModelNamesTheFlag) {
  Write("model.h5", "\x89HDF\r\n\x1a\n");
  ExpectFailure({"convert", "model.h5", "-o", "m.tflite"}, 1, "--keras_model_file");
}

TEST_F(Commands, OptionsWithoutEffectAreWarnedOf) {
  ExpectFailure(ConvertCnn({"--calibration", Recording("keras3_export")}), 0,
                "--calibration has no effect");
  ExpectFailure(ConvertCnn({"--effort", "max"}), 0, "--effort has no effect");
  ExpectFailure(ConvertCnn({"--max-samples", "3"}), 0, "--max-samples has no effect");
  ExpectFailure({"run", "m.tflite", "--input", Recording("keras3_export"), "-o", "out.csv"}, 0,
                "will be an .npz archive");
  const std::string warning = "warning: the --image options have no effect";
  ExpectFailure(QuantizeCnn({"--image-std", "255"}), 0, warning);
  ExpectFailure({"run", "m.tflite", "--input", Recording("keras3_export"), "-o", "out.npz",
                 "--image-mean", "1"},
                0, warning);
  ExpectFailure({"inspect", "m.tflite", "--batch-size", "2"}, 0, "no effect on a .tflite file");
}

TEST_F(Commands, InspectShowsWhatConvertWouldWrite) {
  const Json source = ResultOf({"inspect", TestModel("keras3_export")});
  EXPECT_EQ(source["saved_model"]["signatures"][0]["inputs"][0]["shape"],
            Json::array({-1, 12, 12, 3}));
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
  const Finished bounded = Flatlite(
      {"run", "m.tflite", "--input", "rows.csv", "-o", "out.npz", "--max-loop-iterations", "2"});
  EXPECT_NE(bounded.exit_code, 0);
  EXPECT_THAT(bounded.err, HasSubstr("line 3 of 'rows.csv'"));
  ExpectFailure({"run", "m.tflite", "-o", "out.npz"}, 2, "--input is needed");
}

TEST_F(Commands, CompareTellsFloatFromInt8) {
  const Arguments compare{"compare", TestModel("keras3_export"), "m.tflite", "--input",
                          Recording("keras3_export")};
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

}  // namespace
}  // namespace flatlite::testing
