// Which samples a result is measured on, and that the methods earn their place on those.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "quantization/tune/candidate.h"
#include "reports/comparison/sample_runner.h"
#include "targets/list.h"
#include "targets/litert/litert.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

constexpr std::string_view kTwoLayers = R"(
    x = input f32[16,16]
    w = constant f32[64,16] random
    v = constant f32[16,64] random
    return fully_connected(fully_connected(x, w) activation=relu, v))";

// Each sample is its own number.
quantization::Calibration CalibrateNumbered(const std::vector<float>& numbers) {
  const Model model = ModelOf("x = input f32[1]\nreturn mul(x, 2.0)");
  Samples samples;
  for (const float number : numbers) samples.push_back({Tensor::Of<float>({1}, {number})});
  MemorySamples stream(samples);
  Monitor silent;
  return Must(quantization::Calibrate(model, {{{"serving_default", &stream}}}, kInt8, silent));
}

TEST(HeldOut, SamplesFitNothingAndSetNoRange) {
  std::vector<float> numbers(200);
  std::iota(numbers.begin(), numbers.end(), 1000.0F);
  const quantization::Calibration calibration = CalibrateNumbered(numbers);
  const quantization::KeptSamples& kept = calibration.kept.at(0);
  ASSERT_EQ(kept.checking.size(), 50);
  for (size_t i = 0; i < kept.checking.size(); ++i) {
    const double number = kept.checking[i][0].NumberAt(0);
    EXPECT_NEAR(number, 1001.5 + 4.0 * i, 1.5);
    for (const Sample& fitted : kept.fitting) EXPECT_NE(fitted[0].NumberAt(0), number);
  }
  const Model model = ModelOf("x = input f32[1]\nreturn mul(x, 2.0)");
  EXPECT_EQ(calibration.statistics.at(*model.functions()[0])[0].samples, 150);
}

TEST(HeldOut, NeverASampleThatMarksTheEndOfARange) {
  const Model model = ModelOf("x = input f32[1]\nreturn mul(x, 2.0)");
  for (size_t place = 0; place < 16; ++place) {
    std::vector<float> numbers(16, 1);
    numbers[place] = 255;
    EXPECT_EQ(CalibrateNumbered(numbers).statistics.at(*model.functions()[0])[0].range.hi, 255);
  }
}

TEST(HeldOut, OfAModelWithStateAreTheLast) {
  const Model model = ModelOf(R"(
      x = input f32[1]
      v = var_handle() name=v
      assign_variable(v, x)
      return read_variable(v) results=(f32[1]))");
  Samples samples;
  for (int i = 0; i < 16; ++i) samples.push_back({Tensor::Of<float>({1}, {1000.0F + i})});
  MemorySamples stream(samples);
  Monitor silent;
  const quantization::Calibration calibration =
      Must(quantization::Calibrate(model, {{{"serving_default", &stream}}}, kInt8, silent));
  EXPECT_EQ(calibration.kept.at(0).checking.at(0)[0].NumberAt(0), 1012);
}

TEST(Measuring, AModeWithoutRangesTakesSamplesWithNaNs) {
  Samples samples = RandomSamples(ModelOf(kTwoLayers), 16);
  samples[0][0] = Tensor::OfNumbers(DType::kF32, {16, 16}, std::vector<double>(256, std::nan("")));
  EXPECT_GT(
      WorstSqnr(QuantizeAndMeasure(kTwoLayers, {.quantize = QuantizeMode::kWeights}, samples)), 35);
}

TEST(Measuring, ValidatesAModelThatCarriesItsParameters) {
  // The steps of 10 round every sample to 0, and do so in the float model too.
  Model model = ModelOf("x = input f32[1,8]\nreturn add(fake_quant(x, -1280.0, 1270.0), 1.0)");
  MemorySamples validation(RandomSamples(model, 8));
  Monitor silent;
  const QuantizationReport report =
      Must(Quantize(model, kInt8, TargetFor(kInt8.target),
                    {.validation = {{"serving_default", &validation}}}, silent));
  EXPECT_EQ(report.accuracy.samples, 8);
  EXPECT_EQ(report.calibration_samples, 0);
}

TEST(Measuring, ABarNeedsSamplesForEverySignature) {
  Model model = ModelOf(R"(
      function main:
      x = input f32[2]
      return tanh(x)
      function other:
      x = input f32[2]
      return sin(x)
      signature a = main(x) -> (y)
      signature b = other(x) -> (y))");
  MemorySamples samples({{Tensor::Of<float>({2}, {1, 2})}});
  Monitor silent;
  const ConvertOptions options{.quantize = QuantizeMode::kDynamic, .min_sqnr = 20};
  const auto report = Quantize(model, options, TargetFor(options.target),
                               {.validation = {{"a", &samples}}}, silent);
  EXPECT_THAT(report.status().message(), ::testing::HasSubstr("the signature 'b'"));
}

TEST(HeldOut, WithTooFewSamplesTheFigureIsMarkedAndNoMethodIsTrusted) {
  const Samples samples = RandomSamples(ModelOf(kTwoLayers), 5);
  const Quantized result = QuantizeText(kTwoLayers, kInt8, &samples);
  EXPECT_FALSE(result.report.accuracy.held_out);
  EXPECT_THAT(result.report.methods, ::testing::IsEmpty());
}

TEST(Measure, IsNearTheTruthInEveryMode) {
  const Samples samples = RandomSamples(ModelOf(kTwoLayers), 128);
  for (const QuantizeMode mode :
       {QuantizeMode::kFloat16, QuantizeMode::kWeights, QuantizeMode::kDynamic, QuantizeMode::kInt8,
        QuantizeMode::kInt16x8}) {
    const Quantized result = QuantizeAndMeasure(kTwoLayers, {.quantize = mode}, samples);
    EXPECT_TRUE(result.report.accuracy.held_out);
    EXPECT_NEAR(result.report.accuracy.outputs.at(0).difference.sqnr,
                WorstSqnr(result.real, result.model, RandomSamples(result.real, 128, 1)), 3);
  }
}

// The validation samples are ten times as loud as those that set the ranges.
TEST(Validation, ShowsWhatCalibrationMissed) {
  const Model model = ModelOf(kTwoLayers);
  Samples loud = RandomSamples(model, 20, 1);
  for (Sample& sample : loud) {
    for (float& number : sample[0].mutable_values<float>()) number *= 10;
  }
  MemorySamples validation(loud);
  const Quantized result =
      QuantizeAndMeasure(kTwoLayers, {.quantize = QuantizeMode::kInt8, .integer_only = true},
                         RandomSamples(model, 64), &validation);
  EXPECT_EQ(result.report.accuracy.samples, 20);
  EXPECT_TRUE(result.report.shortfall);
  EXPECT_NEAR(result.report.inputs.at(0).hi, 1, 0.05);
}

TEST(Validation, WarnsOnlyOfSamplesThatAreScaledUnlikeTheCalibration) {
  const Model model = ModelOf(kTwoLayers);
  for (const auto& [factor, warnings] : {std::pair{255.0F, 1}, {1 / 255.0F, 1}, {3.0F, 0}}) {
    Samples scaled = RandomSamples(model, 20, 1);
    for (Sample& sample : scaled) {
      for (float& number : sample[0].mutable_values<float>()) number *= factor;
    }
    MemorySamples validation(scaled);
    const Quantized result =
        QuantizeAndMeasure(kTwoLayers, kUnmendedInt8, RandomSamples(model, 64), &validation);
    EXPECT_THAT(
        result.warnings,
        ::testing::Contains(::testing::HasSubstr("Are both scaled alike?")).Times(warnings));
  }
}

TEST(Measure, GivesTheSameOutputsWithoutTheLayers) {
  const Samples samples = RandomSamples(ModelOf(kTwoLayers), 64);
  ConvertOptions options = kInt8;
  const Comparison whole = QuantizeText(kTwoLayers, options, &samples).report.accuracy;
  options.measure_layers = false;
  const Comparison brief = QuantizeText(kTwoLayers, options, &samples).report.accuracy;
  EXPECT_FALSE(whole.layers.empty());
  EXPECT_TRUE(brief.layers.empty());
  EXPECT_EQ(brief.samples, whole.samples);
  EXPECT_EQ(brief.held_out, whole.held_out);
  const OutputDifference& ours = brief.outputs.at(0);
  const OutputDifference& theirs = whole.outputs.at(0);
  EXPECT_NEAR(ours.difference.sqnr, theirs.difference.sqnr, 1e-9);
  EXPECT_EQ(ours.difference.max_error, theirs.difference.max_error);
  EXPECT_EQ(ours.top1.same, theirs.top1.same);
}

// Most of each layer's results lie far below its rectifier, and the rest are a few levels tall.
std::string SparseStack() {
  std::string text = "h0 = input f32[32,48]\n";
  for (int i = 0; i < 6; ++i) {
    text += Cat("w", i, " = constant f32[48,48] random(-0.5, 0.4)\nb", i,
                " = constant f32[48] random(-0.1, 0.3)\nh", i + 1, " = fully_connected(h", i, ", w",
                i, ", b", i, ") activation=relu\n");
  }
  return text + "return h6";
}

TEST(Methods, NeverLoseToPlainRanges) {
  for (const std::string& text : {std::string(kTwoLayers), SparseStack()}) {
    const Model model = ModelOf(text);
    const Samples samples = RandomSamples(model, 96);
    const Samples unseen = RandomSamples(model, 64, 1);
    quantization::Calibration calibration = CalibrateModel(model);
    const quantization::CarriedConstants carried;
    const quantization::MeasuredModel measured{&model,
                                               &calibration,
                                               QuantizeMode::kInt8,
                                               {.target = &LiteRtTarget(), .carried = &carried}};
    const Model plain = Must(BuildCandidate(measured, Must(RewriteByRecipe(measured, {})))).model;
    EXPECT_GT(WorstSqnr(model, QuantizeText(text, kInt8, &samples).model, unseen),
              WorstSqnr(model, plain, unseen) - 0.2);
  }
}

// The second channel sets a step of 1/4. The first passes its rectifier by 0.6 at most, 3 times in
// 10, for a mean of 0.09. What is under half a step is lost, and rounding to 0.5 loses more.
TEST(Methods, BiasCorrectionMatchesTheMeanBehindARectifier) {
  const Model model = ModelOf(R"(
      x = input f32[1024,1]
      w = constant f32[2,1] [1, 0]
      b = constant f32[2] [-0.4, 63.75]
      return fully_connected(x, w, b) activation=relu)");
  const quantization::Calibration calibration = CalibrateModel(model);
  const quantization::CarriedConstants carried;
  const quantization::MeasuredModel measured{
      &model, &calibration, QuantizeMode::kInt8, {.target = &LiteRtTarget(), .carried = &carried}};
  const auto miss_with = [&](bool behind_rectifiers) {
    const quantization::Recipe recipe{.correct_biases = true,
                                      .behind_rectifiers = behind_rectifiers};
    const Model rounded =
        Must(BuildCandidate(measured, Must(RewriteByRecipe(measured, recipe)))).model;
    double sum = 0;
    Tensor x = Tensor::Zeros(DType::kF32, {1024, 1});
    for (int row = 0; row < 1024; ++row) x.mutable_data<float>()[row] = (row + 0.5F) / 512 - 1;
    const Tensor y = RunModel(rounded, {x})[0];
    for (int64_t row = 0; row < 1024; ++row) sum += y.NumberAt(2 * row);
    return std::abs(sum / 1024 - 0.09);
  };
  EXPECT_LT(miss_with(true), miss_with(false) / 2);
}

TEST(Waves, HoldFewerSamplesWhereEachTakesMuchMemory) {
  const Model model = ModelOf("x = input f32[n]\nreturn tanh(tile(x, [50000]))");
  const Sample small = {Tensor::Zeros(DType::kF32, {1})};
  const Sample large = {Tensor::Zeros(DType::kF32, {1000})};  // Two tensors of 200 MB.
  MemorySamples stream({small, small, large, large, small});
  std::vector<int> slots(5);
  const auto run = [&](int slot, int64_t index, const Sample&) {
    slots[index] = slot;
    return absl::OkStatus();
  };
  const Crew crew = CrewFor(model, model.signatures()[0], 8);
  EXPECT_EQ(Must(RunInWaves(stream, 0, 5, crew, run, [](int, int64_t, const Sample&) {})), 5);
  EXPECT_THAT(slots, ::testing::ElementsAre(0, 1, 2, 0, 1));
}

TEST(Waves, GiveNoSlotToASampleThatIsNotRun) {
  const Model model = ModelOf("x = input f32[1]\nreturn tanh(x)");
  MemorySamples stream(RandomSamples(model, 9));
  std::vector<int> slots(9, -1);
  Ints merged;
  const auto run = [&](int slot, int64_t index, const Sample&) {
    slots[index] = slot;
    return absl::OkStatus();
  };
  const auto merge = [&](int slot, int64_t index, const Sample&) {
    EXPECT_EQ(slot, slots[index]);
    merged.push_back(index);
  };
  const auto light = [](int64_t index) { return index == 1 || (index >= 4 && index <= 7); };
  const Crew crew = CrewFor(model, model.signatures()[0], 2);
  EXPECT_EQ(Must(RunInWaves(stream, 0, 9, crew, run, merge, light)), 9);
  // The second wave is full with one slot taken, since it holds at most twice as many samples.
  EXPECT_THAT(slots, ::testing::ElementsAre(0, 0, 1, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(merged, ::testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
}

}  // namespace
}  // namespace flatlite::testing
