#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "runtime/kernels/reference/gate_functions.h"
#include "tests/runtime/reference/kernel_cases.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using ::testing::ElementsAre;

std::vector<double> FirstResultOf(Interpreter& interpreter, const Model& model, const Tensor& x) {
  return NumbersOf(Must(interpreter.Run(model.signatures()[0], {&x, 1}))[0]);
}

// Every gate is one half, and the cell takes in relu(x + 4 * last output).
TEST(CarriedKernels, AnLstmKeepsItsStateUntilItIsReset) {
  const Model model = ModelOf(R"(
    x = input f32[1,2,1]
    o = constant f32[1,1] [0]
    b = constant f32[1] [0]
    return lstm(x, o, o, [[1.0]], o, o, o, [[4.0]], o, b, b, b, b) parts=[0,1,2,3,4,5,6,7,8,12,13,14,15] state_ids=[0,1] state_types=(f32[1,1], f32[1,1]) activation=relu cell_clip=20)");
  const Tensor x = Tensor::Of<float>({1, 2, 1}, {4, 2});
  Interpreter interpreter(model);
  EXPECT_THAT(FirstResultOf(interpreter, model, x), ElementsAre(1, 2));
  EXPECT_THAT(FirstResultOf(interpreter, model, x), ElementsAre(4, 6.5));
  EXPECT_THAT(FirstResultOf(interpreter, model, x), ElementsAre(10, 10));
  interpreter.ResetState();
  EXPECT_THAT(FirstResultOf(interpreter, model, x), ElementsAre(1, 2));
}

TEST(CarriedKernels, AnSvdfWeighsItsLastFeaturesAndRefusesAnotherBatchSize) {
  const Model model = ModelOf(R"(
    x = input f32[n,2]
    return svdf(x, [[1.0,1.0],[1.0,0.0]], [[10.0,1.0],[100.0,0.0]], [0.5]) rank=2 state_ids=[0] state_types=(f32[1,4]))");
  Interpreter interpreter(model);
  const auto step = [&](float a, float b) {
    return FirstResultOf(interpreter, model, Tensor::Of<float>({1, 2}, {a, b}))[0];
  };
  EXPECT_EQ(step(1, 2), 3.5);
  EXPECT_EQ(step(3, 4), 30 + 7 + 100 + 0.5);
  EXPECT_EQ(step(0, 0), 70 + 300 + 0.5);
  EXPECT_THAT(std::string(TryRun(model, RandomInputs(model, 1)).status().message()),
              ::testing::HasSubstr("does not fit a batch of 3"));
}

TEST(CarriedKernels, IntegerGatesStayNearTheirFunctions) {
  for (int bits = 0; bits <= 6; ++bits) {
    for (int32_t level = INT16_MIN; level <= INT16_MAX; level += 7) {
      const double x = std::ldexp(level, bits - 15);
      // The last step of their division has only 13 fractional bits.
      ASSERT_NEAR(reference::GateTanh(level, bits), 32768 * std::tanh(x), 16) << x;
      ASSERT_NEAR(reference::GateLogistic(level, bits), 32768 / (1 + std::exp(-x)), 8) << x;
    }
  }
}

// The second anchor covers half of the first, and the third lies apart. Each has a background.
#define THREE_ANCHORS                                                                              \
  "detect_boxes([[[0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0],[1.0,0.0,0.0,0.0]]], "                       \
  "[[[9.0,0.75,0.0],[9.0,0.5,0.625],[9.0,0.0,0.25]]], "                                            \
  "[[1.0,1.0,2.0,2.0],[1.0,0.5,2.0,1.0],[5.0,5.0,2.0,2.0]]) classes=2 max_detections=3 y_scale=2 " \
  "score_threshold=0.25 iou_threshold=0.4 "

TEST(CarriedKernels, DetectBoxesByBestScoreOrByClass) {
  const std::pair<const char*, std::vector<std::vector<double>>> cases[] = {
      {THREE_ANCHORS, {{0, 0, 2, 2, 5, 4, 7, 6, 0, 0, 0, 0}, {0, 1, 0}, {0.75, 0.25, 0}, {2}}},
      {THREE_ANCHORS "suppresses_by_class=true",
       {{0, 0, 2, 2, 0, 0, 2, 1, 5, 4, 7, 6}, {0, 1, 1}, {0.75, 0.625, 0.25}, {3}}}};
  for (const auto& [call, expected] : cases) {
    const Model model = ModelOf(Cat("a, b, c, d = ", call, "\nreturn a, b, c, d"));
    std::vector<std::vector<double>> actual;
    for (const Tensor& result : RunModel(model, {})) actual.push_back(NumbersOf(result));
    EXPECT_EQ(actual, expected);
  }
}

TEST(CarriedKernels, GiveOtherLevelsThanTheyTake) {
  ExpectKernelResults({
      {"softmax_to_int16(i8[4]{0.5:0}=[3,3,3,3]) -> {0.0000152587890625:-32768}",
       "i16[4]=[-16384,-16384,-16384,-16384]"},
      {"quantize(i16[2]{4:-100}=[32767,-101]) to=i32 -> {1:5}", "[131473,1]"},
      {"quantize(i32[2]{1:0}=[100000,-8]) to=i8 -> {4:1}", "i8[2]=[127,-1]"},
      {"concat(u8[2]{1:10}=[7,255], u8[2]{4:100}=[101,0]) -> {1:10}", "u8[4]=[7,255,14,0]"},
  });
}

}  // namespace
}  // namespace flatlite::testing
