#include "converter/tensorflow/importer/importer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "graph/verifier.h"
#include "tests/converter/tensorflow/importer/source_builder.h"
#include "tests/testing/graphs.h"

namespace flatlite::importer {
namespace {

using ::testing::ElementsAre;
using testing::ExpectError;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::Must;
using ::testing::Not;
using testing::NumbersOf;
using testing::OperatorsOf;
using testing::RunModel;

constexpr auto kDamaged = absl::StatusCode::kDataLoss;
constexpr auto kUnsupported = absl::StatusCode::kUnimplemented;
constexpr auto kWrongUsage = absl::StatusCode::kInvalidArgument;

struct WarningLog : Monitor {
  void Warn(const std::string& message) override { warnings.push_back(message); }
  std::vector<std::string> warnings;
};

SourceGraph ImageAndMask() {
  SourceBuilder source;
  const SourceEdge image = source.Input("image", {Dim(), Dim(), Dim(), 3});
  const SourceEdge mask = source.Input("mask", Shape::Unranked());
  return source.Return({source.Node("Mul", {image, mask})});
}

std::string InputShapesOf(const Model& model) {
  std::vector<std::string> shapes;
  for (const Value* input : model.functions()[0]->inputs()) {
    shapes.push_back(Describe(input->shape()));
  }
  return Join(shapes, " ");
}

TEST(ImportPins, KeepUnknownSizesUnlessGiven) {
  EXPECT_EQ(InputShapesOf(Must(Import(ImageAndMask()))), "[?,?,?,3] [*]");
  EXPECT_EQ(InputShapesOf(Must(Import(ImageAndMask(), {.batch_size = 2}))), "[2,?,?,3] [*]");
  const ModelSelection both{.input_shapes = {{"image", {-1, 8, -1, -1}}, {"mask", {1, 3}}},
                            .batch_size = 4};
  EXPECT_EQ(InputShapesOf(Must(Import(ImageAndMask(), both))), "[4,8,?,3] [1,3]");
}

TEST(ImportPins, NameTheInputsAndTheDeclaredShape) {
  const auto pinned = [](const std::string& name, const Ints& sizes) {
    return Import(ImageAndMask(), {.input_shapes = {{name, sizes}}}).status();
  };
  ExpectError(pinned("imag", {1}), kWrongUsage, "the inputs are: 'image' [?,?,?,3], 'mask' [*]");
  ExpectError(pinned("image", {1, 8, 8, 4}), kWrongUsage, "the model declares [?,?,?,3]");
  ExpectError(pinned("image", {8, 8, 3}), kWrongUsage, "the model declares [?,?,?,3]");
  ExpectError(pinned("mask", {-2}), kWrongUsage, "'mask' cannot be used");
  ExpectError(pinned("mask", {5}), kDamaged, "with the shapes given by --input-shape");
  ExpectError(Import(ImageAndMask(), {.batch_size = 0}).status(), kWrongUsage, "--batch-size");
}

TEST(ImportRefusals, ListEveryOperationOnTheWay) {
  SourceBuilder source;
  const SourceEdge text = source.Input("text", {Dim()}, DType::kString);
  const SourceEdge pixels = source.Node("Relu", {source.Node("DecodeJpeg", {text})});
  const SourceEdge first = source.Node("HouseNorm", {pixels});
  const SourceEdge second = source.Node("HouseNorm", {first});
  ImportRefusal refusal;
  EXPECT_EQ(MessageOf(Import(source.Return({second}), {}, nullptr, &refusal).status()),
            "2 operations have no .tflite equivalent\n"
            "  DecodeJpeg   1 node, at layer_1/DecodeJpeg   decode images before the model\n"
            "  HouseNorm    2 nodes, first at layer_3/HouseNorm\n"
            "To leave out a part of the model, cut it off with --cut-input NAME=TENSOR or "
            "--cut-output NAME=TENSOR.");
  ASSERT_EQ(refusal.operations.size(), 2);
  EXPECT_EQ(refusal.operations[1].operation, "HouseNorm");
  EXPECT_EQ(refusal.operations[1].node_count, 2);
}

TEST(ImportRefusals, NameTheSignaturesThatConvert) {
  SourceBuilder source;
  source.Return({source.Node("ParseExample", {source.Input("x", {2})})}, DType::kF32, "classify");
  const SourceGraph& graph =
      source.Return({source.Node("Relu", {source.Input("x", {2})})}, DType::kF32, "predict");
  ImportRefusal refusal;
  ExpectError(Import(graph, {}, nullptr, &refusal).status(), kUnsupported, "--signature: predict");
  EXPECT_THAT(refusal.convertible_signatures, ElementsAre("predict"));
}

TEST(ImportRefusals, GiveTheReasonForAKnownOperation) {
  SourceBuilder source;
  const SourceEdge x = source.Input("x", {2, 2});
  const SourceEdge axis = source.Input("axis", {}, DType::kI32);
  ExpectError(Import(source.Return({source.Node("ConcatV2", {x, x, axis})})).status(), kUnsupported,
              "layer_2/ConcatV2   its axis must be constant");
}

TEST(ImportRefusals, SpareWhatNothingNeedsUnlessItHasEffects) {
  for (const bool has_effects : {false, true}) {
    SourceBuilder source;
    const SourceEdge x = source.Input("x", {2});
    source.Node("HouseLog", {x});
    source.last_node().has_effects = has_effects;
    EXPECT_EQ(Import(source.Return({x})).status().code(),
              has_effects ? kUnsupported : absl::StatusCode::kOk);
  }
}

TEST(ImportRefusals, StayShortAndPrintable) {
  SourceBuilder source;
  SourceEdge x = source.Input("x", {2});
  for (int i = 0; i < 500; ++i) x = source.Node(Cat("\x1b", i, std::string(i, 'X')), {x});
  const std::string message = MessageOf(Import(source.Return({x})).status());
  EXPECT_LT(message.size(), 1400);
  EXPECT_THAT(message, HasSubstr("500 operations"));
  EXPECT_THAT(message, Not(HasSubstr("\x1b")));
}

absl::Status ImportConvolution(const AttributeValues& attributes, int input_count = 2) {
  SourceBuilder source;
  std::vector<SourceEdge> inputs{source.Input("x", {1, 4, 4, 1}),
                                 source.Const(Tensor::Zeros(DType::kF32, {2, 2, 1, 1}))};
  inputs.resize(input_count);
  return Import(source.Return({source.Node("Conv2D", inputs, attributes)})).status();
}

TEST(ImportAttributes, ThatOldFilesLackHaveDefaults) {
  EXPECT_TRUE(ImportConvolution({{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}}).ok());
}

TEST(ImportAttributes, ThatAreWrongNameTheNode) {
  const AttributeValue ones = Ints{1, 1, 1, 1};
  const std::vector<std::pair<AttributeValues, std::string>> cases{
      {{{"padding", "SAME"}}, "the attribute 'strides' is missing"},
      {{{"strides", "wide"}, {"padding", "SAME"}}, "the attribute 'strides' must be a list"},
      {{{"strides", Ints{1, 1}}, {"padding", "SAME"}}, "its strides must have 4 entries"},
      {{{"strides", Ints{1, 0, 1, 1}}, {"padding", "SAME"}}, "its strides must be positive"},
      {{{"strides", Ints{1, INT64_MAX, 1, 1}}}, "the attribute 'strides' is out of range"},
      {{{"strides", ones}, {"padding", 3}}, "the attribute 'padding' must be a string"},
      {{{"strides", ones}, {"padding", "FULL"}}, "the attribute 'padding' is 'FULL', not one of"},
      {{{"strides", ones}, {"padding", "EXPLICIT"}},
       "the attribute 'explicit_paddings' is missing"},
  };
  for (const auto& [attributes, words] : cases) {
    ExpectError(ImportConvolution(attributes), kDamaged, "'layer_2/Conv2D' (Conv2D): " + words);
  }
  ExpectError(ImportConvolution({}, 1), kDamaged, "it has 1 input, but takes 2");
  ExpectError(ImportConvolution({}, 3), kDamaged, "it has 3 inputs, but takes 2");
}

TEST(ImportTypes, Float64IsComputedAsFloat32WithAWarning) {
  SourceBuilder source;
  const SourceEdge x = source.Input("x", {2}, DType::kF64);
  const SourceEdge lowest = source.Const(Tensor::Scalar(std::numeric_limits<double>::lowest()));
  const SourceEdge y = source.Node("Mul", {x, lowest}, {{"T", DType::kF64}});
  WarningLog log;
  const Model model = Must(Import(source.Return({y}, DType::kF64), {}, &log));
  EXPECT_EQ(OperatorsOf(model), "cast mul cast");
  const Tensor result = RunModel(model, {Tensor::Of<double>({2}, {0, 1})})[0];
  EXPECT_EQ(result.dtype(), DType::kF64);
  EXPECT_THAT(NumbersOf(result), ElementsAre(0, std::numeric_limits<float>::lowest()));
  EXPECT_THAT(log.warnings, ElementsAre(HasSubstr("float64 arithmetic, first at 'layer_2/Mul'")));
}

TEST(ImportTypes, ACastFromFloat64KeepsEveryDigit) {
  SourceBuilder source;
  const SourceEdge y = source.Node("Cast", {source.Input("x", {1}, DType::kF64)},
                                   {{"SrcT", DType::kF64}, {"DstT", DType::kI64}});
  WarningLog log;
  const Model model = Must(Import(source.Return({y}, DType::kI64), {}, &log));
  EXPECT_EQ(RunModel(model, {Tensor::Of<double>({1}, {1'700'000'001.5})})[0].ToInts(),
            Ints{1'700'000'001});
  EXPECT_THAT(log.warnings, IsEmpty());
}

TEST(ImportTypes, AStepAfterFloat64ArithmeticIsRefused) {
  const AttributeValues types{{"T", DType::kF64}, {"SrcT", DType::kF64}, {"DstT", DType::kI64}};
  for (const std::string step : {"Floor", "Round", "Cast", "Less", "FloorMod", "ArgMax"}) {
    SourceBuilder source;
    const SourceEdge minute = source.Const(Tensor::Scalar(60.0));
    std::vector<SourceEdge> inputs{
        source.Node("RealDiv", {source.Input("x", {2}, DType::kF64), minute}, types)};
    if (step == "Less" || step == "FloorMod") inputs.push_back(minute);
    if (step == "ArgMax") inputs.push_back(source.Int(0));
    const absl::Status status = Import(source.Return({source.Node(step, inputs, types)})).status();
    ExpectError(status, kUnsupported, "/" + step + "   LiteRT has no float64 arithmetic");
  }
}

TEST(ImportXla, RejectsDimensionNumbersThatAreNoAxes) {
  for (const auto& [numbers, words] : {std::pair("\n\5\1", "'dimension_numbers' is malformed"),
                                       {"\n\1\177\22\1\1", "do not fit the rank 2"}}) {
    SourceBuilder source;
    const SourceEdge x = source.Input("x", {2, 2});
    const SourceEdge y = source.Node("XlaDotV2", {x, x}, {{"dimension_numbers", numbers}});
    ExpectError(Import(source.Return({y})).status(), kDamaged, words);
  }
}

TEST(ImportRefusals, NameWhatCouldNotBeExact) {
  SourceBuilder source;
  const SourceEdge x = source.Input("x", {2});
  const SourceEdge pair = source.Const(Tensor::Of<int32_t>({2}, {1, 2}));
  const SourceEdge noise = source.Node("StatelessRandomNormal", {pair, pair});
  const SourceEdge counts = source.Node("HistogramFixedWidth", {x, x, source.Int(4)});
  const SourceEdge changed = source.Node("InplaceAdd", {x, pair, x});
  const absl::Status status = Import(source.Return({noise, counts, changed, x})).status();
  ExpectError(status, kUnsupported, "cannot repeat the numbers of a seed");
  ExpectError(status, kUnsupported, "its value_range must be constant");
  ExpectError(status, kUnsupported, "what it changes in place is read again");
}

TEST(ImportTypes, TheBitsOfAWidenedNumberAreRefused) {
  SourceBuilder source;
  const SourceEdge bits = source.Node("Bitcast", {source.Input("x", {2}, DType::kF16)},
                                      {{"T", DType::kF16}, {"type", DType::kI16}});
  ExpectError(Import(source.Return({bits}, DType::kI16)).status(), kUnsupported, "bits of float16");
}

// Both generations of dropout's mask, which keeps a share of the elements.
SourceGraph DropoutMask(float keep, bool by_comparison) {
  SourceBuilder source;
  const SourceEdge noise =
      source.Node("RandomUniform", {source.Node("Shape", {source.Input("x", {Dim(), 3})})});
  return source.Return(
      {by_comparison ? source.Node("GreaterEqual", {noise, source.Float(1 - keep)})
                     : source.Node("Floor", {source.Node("Add", {source.Float(keep), noise})})});
}

TEST(ImportRandom, DropoutFoldsOnlyIfItKeepsEverything) {
  for (const bool by_comparison : {false, true}) {
    WarningLog log;
    const Model off = Must(Import(DropoutMask(1, by_comparison), {}, &log));
    EXPECT_EQ(OperatorsOf(off), "shape fill");
    EXPECT_THAT(NumbersOf(RunModel(off, {Tensor::Zeros(DType::kF32, {1, 3})})[0]),
                ElementsAre(1, 1, 1));
    EXPECT_THAT(log.warnings, IsEmpty());
    Must(Import(DropoutMask(0.99F, by_comparison), {}, &log));
    EXPECT_THAT(log.warnings, ElementsAre(HasSubstr("random numbers at 'layer_2/RandomUniform'")));
  }
}

TEST(ImportPrecision, HoldsForTinyAndHugeArguments) {
  const std::vector<std::pair<std::string, double (*)(double)>> functions{
      {"Log1p", [](double x) { return std::log1p(x); }},
      {"Expm1", [](double x) { return std::expm1(x); }},
      {"Softplus", [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
      {"Sinh", [](double x) { return std::sinh(x); }},
      {"Cosh", [](double x) { return std::cosh(x); }},
      {"Asinh", [](double x) { return std::asinh(x); }},
      {"Acosh", [](double x) { return std::acosh(x); }},
      {"Atanh", [](double x) { return std::atanh(x); }},
      {"Asin", [](double x) { return std::asin(x); }},
      {"Acos", [](double x) { return std::acos(x); }},
  };
  std::vector<float> arguments{0.9999F, -0.9999F, 1.0001F, 89, 200};
  for (int step = -200; step <= 300; ++step) {
    arguments.push_back(std::pow(1.3F, static_cast<float>(step)));
    arguments.push_back(-arguments.back());
  }
  for (const auto& [op, exact] : functions) {
    SourceBuilder source;
    const Model model =
        Must(Import(source.Return({source.Node(op, {source.Input("x", {Dim()})})})));
    const Ints dims(1, arguments.size());
    const std::vector<double> results =
        NumbersOf(RunModel(model, {Tensor::Of(dims, arguments)})[0]);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const double expected = exact(arguments[i]);
      if (!(std::abs(expected) < 3e38 && std::abs(expected) > 1e-37)) continue;
      EXPECT_NEAR(results[i] / expected, 1, 1e-5) << op << " of " << arguments[i];
    }
  }
}

AttributeValue Steps(std::vector<std::string> names) {
  AttributeValue steps("");
  steps.strings = std::move(names);
  return steps;
}

SourceGraph FusedProduct(const AttributeValue& steps) {
  SourceBuilder source;
  const SourceEdge x = source.Input("x", {1, 2});
  const SourceEdge weights = source.Const(Tensor::Of<float>({2, 2}, {1, 2, 3, 4}));
  const SourceEdge bias = source.Const(Tensor::Of<float>({2}, {-8, 1}));
  return source.Return({source.Node("_FusedMatMul", {x, weights, bias}, {{"fused_ops", steps}})});
}

TEST(ImportFused, AppliesEachStepInOrder) {
  const Model model = Must(Import(FusedProduct(Steps({"BiasAdd", "Relu"}))));
  EXPECT_THAT(NumbersOf(RunModel(model, {Tensor::Of<float>({1, 2}, {1, 2})})[0]),
              ElementsAre(0, 11));
  ExpectError(Import(FusedProduct(Steps({"BiasAdd", "Mish"}))).status(), kUnsupported, "'Mish'");
  ExpectError(Import(FusedProduct(Steps({"Relu"}))).status(), kDamaged, "fused_ops");
}

TEST(ImportFused, NormalizesAfterAConvolution) {
  SourceBuilder source;
  std::vector<SourceEdge> inputs{source.Input("x", {1, 1, 2, 1}),
                                 source.Const(Tensor::Of<float>({1, 1, 1, 1}, {2}))};
  for (const float scale_offset_mean_variance : {6, 1, 4, 8}) {
    inputs.push_back(source.Const(Tensor::Of<float>({1}, {scale_offset_mean_variance})));
  }
  const SourceEdge y = source.Node("_FusedConv2D", inputs,
                                   {{"fused_ops", Steps({"FusedBatchNorm"})},
                                    {"epsilon", 1.0},
                                    {"strides", Ints{1, 1, 1, 1}},
                                    {"padding", "SAME"}});
  const Model model = Must(Import(source.Return({y})));
  EXPECT_THAT(NumbersOf(RunModel(model, {Tensor::Of<float>({1, 1, 2, 1}, {1, 5})})[0]),
              ElementsAre(-3, 13));
}

TEST(Import, TakesALongChain) {
  SourceBuilder source;
  SourceEdge x = source.Input("x", {Dim()});
  for (int i = 0; i < 100'000; ++i) x = source.Node(i % 2 == 0 ? "Neg" : "Tanh", {x});
  const Model model = Must(Import(source.Return({x})));
  EXPECT_EQ(model.functions()[0]->nodes().size(), 100'000);
  Must(Verify(model));
}

}  // namespace
}  // namespace flatlite::importer
