#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/verifier.h"
#include "tests/converter/tensorflow/importer/source_builder.h"
#include "tests/testing/graphs.h"

namespace flatlite::importer {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using testing::Must;
using ::testing::Not;
using testing::OperatorsOf;
using ::testing::Pointwise;

// Spells layers out as TensorFlow's quantizer does.
class QuantizerOutput : public SourceBuilder {
 public:
  SourceEdge To(SourceEdge x, DType dtype) { return Node("Cast", {x}, {{"DstT", dtype}}); }

  SourceEdge ToLevels(SourceEdge scaled, float zero_point, float highest = 127) {
    const SourceEdge above =
        Node("Maximum", {Node("AddV2", {scaled, Float(zero_point)}), Float(-128)});
    return To(Node("Round", {Node("Minimum", {above, Float(highest)})}), DType::kI8);
  }

  SourceEdge Centred(SourceEdge levels, int zero_point) {
    return Node("Sub", {To(levels, DType::kI32), Int(zero_point)});
  }

  SourceEdge Scaled(SourceEdge integers, const Tensor& scale) {
    return Node("Mul", {To(integers, DType::kF32), Const(scale)});
  }

  // x is [1,2], in steps of 0.5 from a zero point of 10.
  SourceEdge InputLevels(float highest = 127) {
    return ToLevels(Node("Div", {Input("x", {1, 2}), Float(0.5F)}), 10, highest);
  }

  SourceEdge Weights() { return Const(Tensor::Of<int8_t>({2, 2}, {1, -2, 3, 4})); }

  // The XLA form leaves the zero point in, and takes it out of the sums.
  SourceEdge XlaProduct(SourceEdge levels) {
    const std::string rows_by_columns("\n\1\1\22\1\0", 6);
    const SourceEdge sums =
        Node("XlaDotV2", {levels, Weights()},
             {{"dimension_numbers", rows_by_columns}, {"preferred_element_type", DType::kI32}});
    return Node("Sub", {sums, Const(Tensor::Of<int32_t>({1, 2}, {40, 20}))});
  }
};

// With x = (1.1, 2.4), whose centred levels (2, 5) give the sums (17, 16).
void ExpectResults(const Model& model, const std::vector<double>& expected) {
  Must(Verify(model));
  const Tensor result = testing::RunModel(model, {Tensor::Of<float>({1, 2}, {1.1F, 2.4F})})[0];
  EXPECT_THAT(testing::NumbersOf(result), Pointwise(DoubleNear(1e-5), expected));
}

const Quantization& LastParameters(const Model& model) {
  return *model.functions()[0]->outputs()[0]->producer()->input(0)->quantization();
}

TEST(RecoverQuantization, FindsALayerOfThePlainForm) {
  QuantizerOutput q;
  const SourceEdge sums =
      q.Node("MatMul", {q.Centred(q.InputLevels(), 10), q.Centred(q.Weights(), 0)});
  const SourceEdge biased = q.Node("AddV2", {sums, q.Const(Tensor::Of<int32_t>({2}, {4, -30}))});
  const SourceEdge levels = q.ToLevels(q.Scaled(biased, Tensor::Of<float>({2}, {0.3F, 0.2F})), -5);
  const SourceEdge flat = q.Node("Reshape", {levels, q.Const(Tensor::Of<int32_t>({1}, {2}))});
  const Model model =
      Must(Import(q.Return({q.Scaled(q.Centred(flat, -5), Tensor::Scalar(0.25F))})));
  EXPECT_EQ(OperatorsOf(model),
            "quantize dequantize dequantize fully_connected add quantize dequantize reshape");
  ExpectResults(model, {6 * 0.25, -3 * 0.25});  // 21 * 0.3 and -14 * 0.2, rounded.
}

TEST(RecoverQuantization, FindsTheOutputLevelsOfTheXlaForm) {
  QuantizerOutput q;
  const SourceEdge y = q.Scaled(q.XlaProduct(q.InputLevels()), Tensor::Scalar(0.1F));
  const SourceEdge clipped =
      q.Node("Minimum", {q.Node("Maximum", {y, q.Float(-5)}), q.Float(20.5F)});
  const Model model = Must(Import(q.Return({clipped})));
  EXPECT_EQ(OperatorsOf(model),
            "quantize dequantize dequantize fully_connected quantize dequantize");
  EXPECT_EQ(LastParameters(model), (Quantization{{0.1F}, {-78}}));
  ExpectResults(model, {1.7, 1.6});
}

TEST(RecoverQuantization, KeepsABoundWithinTheLevels) {
  QuantizerOutput q;
  const SourceEdge y = q.Scaled(q.XlaProduct(q.InputLevels(13)), Tensor::Scalar(0.1F));
  ExpectResults(Must(Import(q.Return({y}))), {1.1, 0.8});  // From the centred levels (2, 3).
}

TEST(RecoverQuantization, LeavesLevelsThatDoNotSaturate) {
  QuantizerOutput q;
  const SourceEdge y = q.Scaled(q.XlaProduct(q.InputLevels(300)), Tensor::Scalar(0.1F));
  const Model model = Must(Import(q.Return({y})));
  EXPECT_THAT(OperatorsOf(model), HasSubstr("round cast"));
  ExpectResults(model, {1.7, 1.6});
}

TEST(RecoverQuantization, LeavesANegativeScaleOutOfTheWeights) {
  QuantizerOutput q;
  ExpectResults(
      Must(Import(q.Return({q.Scaled(q.XlaProduct(q.InputLevels()), Tensor::Scalar(-2.F))}))),
      {-34, -32});
}

TEST(RecoverQuantization, KeepsSumsThatAreReturnedAsIntegers) {
  QuantizerOutput q;
  ExpectResults(Must(Import(q.Return({q.XlaProduct(q.InputLevels())}, DType::kI32))), {17, 16});
}

TEST(RecoverQuantization, TellsZeroPaddingFromPaddingWithTheZeroPoint) {
  QuantizerOutput q;
  const SourceEdge image =
      q.Node("Reshape", {q.InputLevels(), q.Const(Tensor::Of<int32_t>({4}, {1, 1, 2, 1}))});
  const SourceEdge sums = q.Node(
      "Conv2D", {q.To(image, DType::kI32), q.Const(Tensor::Of<int32_t>({1, 2, 1, 1}, {1, 2}))},
      {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}});
  // The levels are (12, 15), and the padding is a level of 0.
  ExpectResults(Must(Import(q.Return({q.Scaled(sums, Tensor::Scalar(0.5F))}))), {21, 7.5});
}

TEST(RecoverQuantization, FindsDepthwiseLevelsThatWereLeftAsFloats) {
  for (const float weight : {3.0F, 3.5F}) {
    QuantizerOutput q;
    const SourceEdge levels = q.InputLevels();
    const SourceEdge image =
        q.Node("Reshape", {q.Centred(levels, 10), q.Const(Tensor::Of<int32_t>({4}, {1, 1, 1, 2}))});
    const SourceEdge sums =
        q.Node("DepthwiseConv2dNative",
               {q.To(image, DType::kF32), q.Const(Tensor::Of<float>({1, 1, 2, 1}, {weight, -2}))},
               {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}});
    const SourceEdge half = q.Float(0.5F);
    const Model model =
        Must(Import(q.Return({q.Node("Mul", {q.To(q.To(sums, DType::kI32), DType::kF32), half}),
                              q.Scaled(q.XlaProduct(levels), Tensor::Scalar(0.5F))})));
    EXPECT_EQ(OperatorsOf(model).find("cast") == std::string::npos, weight == 3);
    ExpectResults(model, {weight, -5});  // From the centred levels (2, 5).
  }
}

TEST(RecoverQuantization, KeepsWeightsInt8WhetherTheyOrTheResultAreScaled) {
  const Tensor scales = Tensor::Of<float>({2}, {0.5F, 2});
  for (const bool scales_weights : {false, true}) {
    QuantizerOutput q;
    const SourceEdge x = q.Input("x", {1, 2});
    const SourceEdge y =
        scales_weights ? q.Node("MatMul", {x, q.Scaled(q.Weights(), scales)})
                       : q.Scaled(q.Node("MatMul", {x, q.To(q.Weights(), DType::kF32)}), scales);
    const Model model = Must(Import(q.Return({y})));
    EXPECT_EQ(OperatorsOf(model), "dequantize fully_connected");
    ExpectResults(model, {4.15, 14.8});
  }
}

TEST(RecoverQuantization, DoesNotTakeWideIntegersForLevels) {
  QuantizerOutput q;
  const SourceEdge x = q.Input("x", {1, 2}, DType::kI32);
  const Model model =
      Must(Import(q.Return({q.Node("MatMul", {x, q.Centred(q.Weights(), 0)})}, DType::kI32)));
  EXPECT_THAT(OperatorsOf(model), Not(HasSubstr("fully_connected")));
  const Tensor y = testing::RunModel(model, {Tensor::Of<int32_t>({1, 2}, {100'000'001, 1})})[0];
  EXPECT_EQ(y.ToInts(), (Ints{100'000'004, -199'999'998}));
}

}  // namespace
}  // namespace flatlite::importer
