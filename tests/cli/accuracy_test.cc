// What the commands say of a quantized model's accuracy, and what they do when it is poor.
#include <algorithm>

#include "tests/cli/commands.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

class Accuracy : public Commands {
 protected:
  static Arguments QuantizeFashion(Arguments flags) {
    flags.insert(flags.begin(), {"convert", TestData("fashion_cnn/model"), "-o", "m.tflite",
                                 "--calibration", TestData("fashion_cnn/calibration.npy")});
    return flags;
  }

  static std::string Labelled() { return TestData("fashion_cnn/test.npz"); }

  // A float file that adds 3000 and takes it away again, and samples for it.
  Arguments QuantizeFragile(Arguments flags) const {
    StringSink file;
    Must(WriteTflite(ModelOf(R"(
        x = input f32[1,8]
        w = constant f32[8,8] random
        raised = add(tanh(fully_connected(x, w)), 3000.0)
        lowered = sub(clamp(raised) lo=0, 3000.0)
        return tanh(lowered))"),
                     file, {}));
    Write("fragile.tflite", file.content());
    WriteArrays("x.npz", {{"x", RandomTensor(DType::kF32, {2400, 8}, 1)}});
    flags.insert(flags.begin(), {"convert", "fragile.tflite", "-o", "m.tflite", "--quantize",
                                 "int8", "--calibration", "x.npz"});
    return flags;
  }
};

TEST_F(Accuracy, SummarySaysWhatWasFedAndWhatWasMended) {
  const std::string summary = Succeed(QuantizeFragile({"--summary", "s.md"}));
  EXPECT_THAT(summary, HasSubstr("calibrated on 512 of 2,400 samples"));
  EXPECT_THAT(summary, ::testing::ContainsRegex("x +-(1|0.99[0-9]*) to (1|0.99[0-9]*)\n"));
  EXPECT_THAT(summary, ::testing::ContainsRegex("top-1 agreement [0-9]+ of 128"));
  for (const std::string& text : {summary, Content("s.md")}) {
    EXPECT_THAT(text,
                ::testing::ContainsRegex(
                    "mended from .* in float.*; most of the error arose at '(raised|lowered)'"));
  }
}

TEST_F(Accuracy, BuildLineNamesARepair) {
  QuantizeFragile({});
  Write("flatlite.toml",
        "[[models]]\nmodel = 'fragile.tflite'\noutput = 'm.tflite'\n"
        "quantize = 'int8'\ncalibration = 'x.npz'\n");
  EXPECT_THAT(Succeed({"build"}), HasSubstr("mended from"));
}

TEST_F(Accuracy, NoiseIsNotWrittenButItsReportIs) {
  const Json error = Document(QuantizeFragile({"--integer-only", "--report", "r.html"}))["error"];
  EXPECT_EQ(error["exit_code"], 4);
  EXPECT_EQ(error["budgets"][0]["budget"], "min_sqnr");
  EXPECT_FALSE(Exists("m.tflite"));
  EXPECT_THAT(Content("r.html"), HasSubstr("The file was not written"));
  Succeed(QuantizeFragile({"--integer-only", "--min-sqnr=-100"}));
}

TEST_F(Accuracy, VerifyMeasuresTheFileAsWritten) {
  const Json result = ResultOf(QuantizeFragile({"--verify", "--min-sqnr=-100"}));
  EXPECT_LT(result["verification"]["outputs"][0]["sqnr"], 15);
}

TEST_F(Accuracy, EveryModeIsMeasuredOnSamples) {
  for (const char* mode : {"float16", "weights", "dynamic"}) {
    const Json output = ResultOf(QuantizeFashion({"--quantize", mode}))["accuracy"]["outputs"][0];
    EXPECT_GT(output["sqnr"], 30) << mode;
    EXPECT_LT(output["sqnr"], 100) << mode;
  }
  EXPECT_EQ(Flatlite(ConvertCnn({"--quantize", "dynamic", "--min-sqnr", "20"})).exit_code, 2);
}

// The labels are float's own classes, so each disagreement is a point lost.
TEST_F(Accuracy, LabelsGiveTopOneAndABudget) {
  QuantizeFragile({});
  const Tensor x = RandomTensor(DType::kF32, {100, 8}, 2);
  WriteArrays("v.npz", {{"x", x}});
  Succeed({"run", "fragile.tflite", "--input", "v.npz", "-o", "scores.npz"});
  const Tensor scores = ReadArray(Path("scores.npz"), "output_0");
  Ints best;
  for (int row = 0; row < 100; ++row) {
    const float* numbers = scores.data<float>() + 8 * row;
    best.push_back(std::max_element(numbers, numbers + 8) - numbers);
  }
  WriteArrays("v.npz", {{"x", x}, {"labels", Tensor::OfInts(DType::kI64, {100}, best)}});
  const Arguments noise =
      QuantizeFragile({"--min-sqnr=-100", "--validation", "v.npz", "--report", "r.html"});
  const Json output = ResultOf(noise)["accuracy"]["outputs"][0];
  EXPECT_EQ(output["labels"]["rows"], 100);
  EXPECT_EQ(output["labels"]["expected_right"], 100);
  EXPECT_LT(output["labels"]["actual_right"], 30);
  EXPECT_EQ(output["labels"]["worst_classes"].size(), 5);
  EXPECT_THAT(Content("r.html"), HasSubstr("Suffering most"));
  EXPECT_THAT(Succeed({"compare", "fragile.tflite", "m.tflite", "--input", "v.npz"}),
              ::testing::ContainsRegex("class [0-7] falls from"));

  Arguments with_budget = noise;
  with_budget.insert(with_budget.end(), {"--max-accuracy-drop", "5"});
  const Json error = Document(with_budget)["error"];
  EXPECT_EQ(error["budgets"][0]["budget"], "max_accuracy_drop");
  EXPECT_THAT(error["message"].get<std::string>(), HasSubstr("Try --min-sqnr"));
  Succeed(QuantizeFashion(
      {"--quantize", "int8", "--validation", Labelled(), "--max-accuracy-drop", "2"}));
}

TEST_F(Accuracy, ABudgetOfTopOneNeedsLabels) {
  WriteArrays("unlabelled.npz", {{"x", RandomTensor(DType::kF32, {16, 8}, 2)}});
  const Json error = Document(
      QuantizeFragile({"--validation", "unlabelled.npz", "--max-accuracy-drop", "1"}))["error"];
  EXPECT_EQ(error["exit_code"], 2);
  EXPECT_THAT(error["message"].get<std::string>(), HasSubstr("labels"));
}

TEST_F(Accuracy, IsNotValidatedOnTheCalibrationFile) {
  const Json error = Document(QuantizeFragile({"--validation", "./x.npz"}))["error"];
  EXPECT_THAT(error["message"].get<std::string>(), HasSubstr("other samples than --calibration"));
}

}  // namespace
}  // namespace flatlite::testing
