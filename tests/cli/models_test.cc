// Converts and runs each model in testdata/, against what TensorFlow computed for it.
#include <algorithm>
#include <filesystem>

#include "samples/array_file.h"
#include "tests/cli/program.h"

namespace flatlite::testing {
namespace {

std::vector<std::string> ConvertibleModels() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(TestData(""))) {
    const std::string name = entry.path().filename();
    if (std::filesystem::exists(Recording(name)) && name != "unsupported") names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

class Recorded : public ProgramTest {
 protected:
  void ExpectRecordedOutputs(const std::string& name, const std::string& signature,
                             const std::string& kernels) {
    const std::string recording = Recording(name, signature);
    Succeed({"run", "m.tflite", "--signature", signature, "--input", recording, "-o", "out.npz",
             "--kernels", kernels});
    const ArrayFile outputs = Must(ListArrays(Must(MappedFile::Open(Path("out.npz")))));
    ASSERT_FALSE(outputs.empty());
    for (const auto& entry : outputs) {
      SCOPED_TRACE(Cat(entry.first, " on the ", kernels, " kernels"));
      ExpectClose(ReadArray(Path("out.npz"), entry.first), ReadArray(recording, entry.first));
    }
  }
};

class EachModel : public Recorded, public ::testing::WithParamInterface<std::string> {};

TEST_P(EachModel, ComputesWhatTensorFlowDid) {
  Succeed({"convert", TestModel(GetParam()), "-o", "m.tflite", "--verify"});
  for (const char* kernels : {"fast", "reference"})
    ExpectRecordedOutputs(GetParam(), "serving_default", kernels);
}

TEST_P(EachModel, GivesTheSameBytesFromAnyPathOnAnyThreads) {
  Copy(TestModel(GetParam()), "mes modèles/7");
  Succeed({"convert", TestModel(GetParam()), "-o", "a.tflite", "--threads", "1"});
  Succeed({"convert", "mes modèles", "-o", "b.tflite", "--threads", "2"});
  EXPECT_TRUE(Content("a.tflite") == Content("b.tflite"));
}

INSTANTIATE_TEST_SUITE_P(TestData, EachModel, ::testing::ValuesIn(ConvertibleModels()),
                         [](const auto& test) { return test.param; });

TEST_F(Recorded, SecondSignatureIsInTheSameFile) {
  Succeed({"convert", TestModel("two_signatures"), "-o", "m.tflite"});
  ExpectRecordedOutputs("two_signatures", "embed", "fast");
}

TEST_F(Recorded, SupportedSignatureConvertsByItself) {
  Succeed({"convert", TestModel("unsupported"), "-o", "m.tflite", "--signature", "matches"});
  ExpectRecordedOutputs("unsupported", "matches", "fast");
}

TEST_F(Recorded, QuantizedModelsStayCloseToTensorFlow) {
  for (const char* name :
       {"keras3_export", "nested_calls", "two_signatures", "tf1_session", "keras3_lstm"}) {
    const std::string out = Succeed({"convert", TestModel(name), "-o", "m.tflite", "--quantize",
                                     "int8", "--calibration", Recording(name), "--expect",
                                     Recording(name), "--expect-sqnr", "25"});
    EXPECT_NE(out.find("against the recorded outputs, on 16 samples"), std::string::npos) << out;
  }
}

class FashionCnn : public ProgramTest {
 protected:
  void ConvertTo(const std::string& output, const std::string& mode, Arguments more = {}) {
    more.insert(more.begin(),
                {"convert", TestModel("fashion_cnn"), "-o", output, "--quantize", mode});
    if (mode.starts_with("int"))
      more.insert(more.end(), {"--calibration", TestData("fashion_cnn/calibration.npy")});
    Succeed(more);
  }

  Tensor Scores(const std::string& file, const std::string& kernels = "fast") {
    Succeed({"run", file, "--input", test_set_, "-o", "scores.npz", "--kernels", kernels});
    return ReadArray(Path("scores.npz"), "scores");
  }

  double Accuracy(const std::string& file) {
    const std::vector<double> scores = NumbersOf(Scores(file));
    const Ints labels = ReadArray(test_set_, "label").ToInts();
    double right = 0;
    for (size_t i = 0; i < labels.size(); ++i) {
      const auto row = scores.begin() + 10 * i;
      right += std::max_element(row, row + 10) - row == labels[i];
    }
    return right / labels.size();
  }

  const std::string test_set_ = TestData("fashion_cnn/test.npz");
};

TEST_F(FashionCnn, EveryModeIsSmallerAndKeepsItsAccuracy) {
  ConvertTo("float.tflite", "none");
  const double in_float = Accuracy("float.tflite");
  EXPECT_GT(in_float, 0.85);
  const std::pair<std::string, double> modes[] = {
      {"float16", 0.55}, {"weights", 0.3}, {"dynamic", 0.3}, {"int8", 0.3}, {"int16x8", 0.3}};
  for (const auto& [mode, size] : modes) {
    ConvertTo("m.tflite", mode);
    EXPECT_LT(Content("m.tflite").size(), size * Content("float.tflite").size()) << mode;
    EXPECT_NEAR(Accuracy("m.tflite"), in_float, 0.011) << mode;
  }
}

TEST_F(FashionCnn, Int8IsTheSameOnAnyThreadsAndKernels) {
  ConvertTo("a.tflite", "int8", {"--threads", "1", "--io-type", "int8"});
  ConvertTo("b.tflite", "int8", {"--threads", "2", "--io-type", "int8"});
  EXPECT_TRUE(Content("a.tflite") == Content("b.tflite"));
  const Tensor fast = Scores("a.tflite");
  EXPECT_EQ(fast.dtype(), DType::kI8);
  EXPECT_EQ(fast.dims(), (Ints{500, 10}));
  EXPECT_TRUE(Identical(fast, Scores("a.tflite", "reference")));
}

}  // namespace
}  // namespace flatlite::testing
