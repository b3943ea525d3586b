#include "quantization/rewrite/substitutes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "targets/litert/litert.h"
#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

// Gives the operators that the expression of x, f32[n,4,4,2], is spelled with.
std::string Substituted(std::string_view lines, DType activations = DType::kI8,
                        double tolerance = 1e-5) {
  const Model original = ModelOf(Cat("x = input f32[n,4,4,2]\n", lines, "\nreturn y"));
  Model model = original.Clone();
  Must(SubstituteForIntegers(model, activations, LiteRtTarget()));
  Must(Verify(model));
  ExpectSameNumbers(model, original, tolerance);
  return OperatorsOf(model);
}

TEST(Substitutes, ReplacesWhatHasNoInt8Kernel) {
  EXPECT_EQ(Substituted("y = neg(square(x))"), "mul mul");
  EXPECT_EQ(Substituted("y = div(x, 3.0)"), "mul");
  EXPECT_EQ(Substituted("y = div(x, sqrt(exp(x)))"), "exp rsqrt mul");
  EXPECT_EQ(Substituted("y = add(squared_difference(x, 0.5), sub(x, 0.5))"), "sub mul add");
  EXPECT_EQ(Substituted("y = add_n(x, x, x)"), "add add");
  EXPECT_EQ(Substituted("y = cast(less(x, 0.0)) to=f32"), "less select");
  EXPECT_EQ(Substituted("y = sum(x, [1,2])"), "mean mul");
  EXPECT_EQ(Substituted("y = average_pool2d(x) size=[4,4]"), "mean");
}

TEST(Substitutes, ReplacesWhatHasNoInt16Kernel) {
  EXPECT_EQ(Substituted("y = space_to_depth(x)", DType::kI16), "reshape transpose reshape");
  EXPECT_EQ(Substituted("y = depth_to_space(tile(x, [1,1,1,4]))", DType::kI16),
            "tile reshape transpose reshape");
  EXPECT_EQ(Substituted("y = depth_to_space(transpose(x, [3,0,1,2]))", DType::kI16),
            "transpose depth_to_space");
  EXPECT_EQ(Substituted("y = prelu(x, 0.25)", DType::kI16), "clamp minimum mul add");
  EXPECT_EQ(Substituted("y = clamp(x) lo=0 hi=1", DType::kI16), "maximum minimum");
  EXPECT_EQ(Substituted("y = gelu(x)", DType::kI16, 5e-4), "mul mul add mul logistic mul");
}

TEST(Substitutes, SplitsAMeanThatWouldOverflowInInt16) {
  EXPECT_EQ(Substituted("y = mean(tile(x, [1,75,75,1]), [1,2])", DType::kI16, 1e-3),
            "tile mean mean");
  EXPECT_EQ(Substituted("y = mean(tile(x, [1,64,64,1]), [1,2])", DType::kI16), "tile mean");
}

TEST(Substitutes, StacksTheFramesOfA3DConvolution) {
  for (const char* window :
       {"", "padding=same", "padding=same strides=[2,2,1]", "dilations=[2,1,1]"}) {
    const std::string operators = Substituted(Cat(R"(
        w = constant f32[2,3,2,2,5] random
        b = constant f32[5] random
        clip = reshape(tile(x, [1,1,4,1]), [-1,4,4,4,2])
        y = conv3d(mul(clip, f32[4,1,1,1]=[1,2,3,4]), w, b) activation=relu )",
                                                  window));
    EXPECT_THAT(operators, ::testing::EndsWith("concat reshape conv2d reshape")) << window;
  }
}

TEST(Substitutes, LeavesA3DConvolutionWhoseStrideXnnpackWouldMiscompute) {
  EXPECT_EQ(Substituted("w = constant f32[1,1,1,2,3] random\n"
                        "y = conv3d(reshape(x, [-1,1,4,4,2]), w) padding=same strides=[1,2,2]"),
            "reshape conv3d");
}

TEST(Substitutes, LeavesWhatItCannotKeep) {
  EXPECT_EQ(Substituted("y = div(x, 0.0)"), "div");
  EXPECT_EQ(Substituted("y = floor(div(x, 41.0))"), "div floor");
  EXPECT_EQ(Substituted("y = sum(x, [0])"), "sum");
  EXPECT_EQ(Substituted("y = average_pool2d(x) size=[4,4] padding=same"), "average_pool2d");
  EXPECT_EQ(Substituted("y = average_pool2d(x) size=[4,4] activation=relu"), "average_pool2d");
}

}  // namespace
}  // namespace flatlite::quantization
