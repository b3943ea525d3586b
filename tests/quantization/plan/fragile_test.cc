// The rules that spare, or rewrite, what rounding would harm far more than usual. None needs a
// repair.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/verifier.h"
#include "quantization/plan/unseen_state.h"
#include "quantization/rewrite/balancing.h"
#include "quantization/rewrite/channel_norms.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

struct FragileCase {
  const char* name;
  const char* text;
  const char* in_float;  // The layers, with spaces between.
  double least_sqnr = 30;
  QuantizeMode mode = QuantizeMode::kInt8;
};

constexpr FragileCase kFragileCases[] = {
    {"LogSoftmaxBelowSixteen", "x = input f32[4,32]\ns = mul(x, 40.0)\ny = log_softmax(s)", "y"},
    {"LogSoftmaxThatFits", "x = input f32[4,32]\ns = mul(x, 2.0)\ny = log_softmax(s)", ""},
    {"AttentionOverManyPositions",
     "x = input f32[1,4,400]\np = softmax(x)\nv = input f32[1,400,8]\ny = batch_matmul(p, v)", "p"},
    {"AttentionOverFewPositions",
     "x = input f32[1,4,8]\np = softmax(x)\nv = input f32[1,8,8]\ny = batch_matmul(p, v)", ""},
    {"LargeAngles", "x = input f32[1,64]\na = mul(x, 300.0)\ns = sin(a)\ny = tanh(s)", "a s"},
    {"SmallAngles", "x = input f32[1,64]\na = mul(x, 2.0)\ns = sin(a)\ny = tanh(s)", "s"},
    {"Fraction",
     "x = input f32[1,64]\nw = constant f32[64,64] random(-0.1, 0.1)\nd = fully_connected(x, w)\n"
     "a = add(d, 100.0)\nf = floor(a)\ny = sub(a, f)",
     "a f y", 18},
    {"LogarithmNearZero", "x = input f32[1,64]\ns = square(x)\na = add(s, 1e-6)\ny = log(a)",
     "s a y"},
    {"LogarithmAwayFromZero", "x = input f32[1,64]\ns = square(x)\na = add(s, 1.0)\ny = log(a)",
     ""},
    {"LogarithmOfProbabilities", "x = input f32[4,16]\ns = mul(x, 6.0)\np = softmax(s)\ny = log(p)",
     "p y"},
    {"QuotientNearZero", "x = input f32[1,64]\ns = square(x)\na = add(s, 1e-4)\ny = div(1.0, a)",
     "s a y"},
    {"SaturatedScores",
     "x = input f32[1,32]\nw = constant f32[32,32] random\nb = constant f32[32] [4]\n"
     "d = fully_connected(x, w, b)\np = logistic(d)\nv, i = top_k(p, 2)\ny = gather(d, i) axis=1 "
     "batch_dims=1",
     "p v"},
    {"FeatureNormalization",
     "z = input f32[8,2]\nx = sin(z)\nwide = mul(x, [1000.0, 0.1])\ny = mul(wide, [0.001, 10.0])",
     "x wide y"},
    {"ComputedIndex",
     "x = input f32[1,8]\nw = constant f32[8,8] random\nd = fully_connected(x, w)\n"
     "p = logistic(d)\ns = mul(p, 63.0)\ntable = constant f32[64,4] random\n"
     "y = gather(table, cast(s) to=i32)",
     "d p s y"},
    {"ProductOfOneFactor", "x = input f32[8,n]\ny = reduce_prod(x, [1])", "y"},
    {"MeanOfUnknownLengthInInt16", "x = input f32[8,n]\ny = mean(x, [1])", "y", 60,
     QuantizeMode::kInt16x8},
    {"ScatterOfUnlikeRanges",
     "x = input f32[2,8]\nbig = mul(x, 500.0)\nrows = gather(concat(big, tanh(x)) axis=0, [0, 3])\n"
     "a, y = unpack(rows) count=2",
     "rows"},
    {"SelectionOfUnlikeRanges",
     "x = input f32[2,8]\nboth = select([[true], [false]], mul(x, 500.0), tanh(x))\n"
     "a, y = unpack(both) count=2",
     "both"},
};

class FragileNodes : public ::testing::TestWithParam<FragileCase> {};

TEST_P(FragileNodes, StayInFloatByRule) {
  const Quantized result = QuantizeText(Cat(GetParam().text, "\nreturn y"),
                                        {.quantize = GetParam().mode, .min_sqnr = -200});
  std::vector<std::string> layers;
  for (const FloatOperator& op : result.report.in_float) layers.push_back(op.layer);
  EXPECT_EQ(Join(layers, " "), GetParam().in_float);
  EXPECT_GT(WorstSqnr(result), GetParam().least_sqnr);
}

INSTANTIATE_TEST_SUITE_P(Quantize, FragileNodes, ::testing::ValuesIn(kFragileCases),
                         [](const auto& info) { return info.param.name; });

std::vector<std::string> FloatLayersWhenAnotherSignatureStores(std::string_view stored) {
  Model model = ModelOf(Cat(R"(
      function set:
      gain = input f32[]
      assign_variable(var_handle() name=g, )",
                            stored, R"()
      return gain
      function run:
      x = input f32[8]
      before = tanh(x)
      scaled = mul(before, read_variable(var_handle() name=g) results=(f32[]))
      after = tanh(scaled)
      return after
      signature set = set(gain) -> (y)
      signature run = run(x) -> (y))"));
  quantization::Statistics statistics;
  quantization::MarkReadersOfUnseenState(model, statistics);
  std::vector<std::string> layers;
  for (const char* layer : {"before", "scaled", "after"}) {
    const auto& values = statistics[*model.FindFunction("run")];
    if (!values[NodeOf(model, layer).output()->id()].needs_float.empty())
      layers.emplace_back(layer);
  }
  return layers;
}

TEST(UnseenState, StaysInFloatUnlessItIsOnlyReset) {
  EXPECT_THAT(FloatLayersWhenAnotherSignatureStores("gain"),
              ::testing::ElementsAre("scaled", "after"));
  EXPECT_THAT(FloatLayersWhenAnotherSignatureStores("0.0"), ::testing::IsEmpty());
}

TEST(Dynamic, UsesNoHybridKernelInALoopThatMustSettle) {
  const auto weights_under = [](std::string_view test) {
    const Quantized result = QuantizeText(Cat(R"(
        function test:
        i = input i32[]
        h = input f32[1,64]
        return )",
                                              test, R"(
        function body:
        i = input i32[]
        h = input f32[1,64]
        w = constant f32[64,64] random(-0.05, 0.05)
        step = fully_connected(h, w)
        return add(i, 1), step
        function main:
        x = input f32[1,64]
        n, y = while(0, x) condition=test body=body results=(i32[], f32[1,64])
        return y)"),
                                          {.quantize = QuantizeMode::kDynamic});
    return NodeOf(result.model, "step").input(1)->dtype();
  };
  EXPECT_EQ(weights_under("less(i, 5)"), DType::kI8);
  EXPECT_EQ(weights_under("greater(reduce_max(h, [0,1]), 0.01)"), DType::kF32);
}

// The second channel is a hundred times weaker than the first.
std::string Normalized(std::string_view axes, std::string_view results = "y") {
  return Cat(R"(
      x = input f32[1,8,8,2]
      w = constant f32[2,1,1,2] [1, 0.5, 0.01, -0.005]
      h = conv2d(x, w)
      t = transpose(h, [0,3,1,2])
      d = sub(t, mean(t, )",
             axes, R"() keep_dims=true)
      y = mul(d, rsqrt(add(mean(mul(d, d), )",
             axes, R"() keep_dims=true, 1e-5)))
      return )",
             results);
}

int64_t BalanceChannelsOf(const std::string& text) {
  const Model original = ModelOf(text);
  Model model = original.Clone();
  const int64_t count = BalanceNormalizedChannels(model, CalibrateModel(original).statistics);
  Must(Verify(model));
  ExpectSameNumbers(model, original);
  return count;
}

TEST(ChannelNorms, RaiseWeakChannelsAndTheirEpsilon) {
  EXPECT_EQ(BalanceChannelsOf(Normalized("[2,3]")), 1);
  const Quantized result = QuantizeText(Normalized("[2,3]"));
  EXPECT_THAT(result.report.in_float, ::testing::IsEmpty());
  EXPECT_GT(WorstSqnr(result), 30);
}

TEST(ChannelNorms, LeaveWhatMixesChannelsOrShowsThem) {
  EXPECT_EQ(BalanceChannelsOf(Normalized("[1,2,3]")), 0);
  EXPECT_EQ(BalanceChannelsOf(Normalized("[2,3]", "y, d")), 0);
  EXPECT_EQ(BalanceChannelsOf(Normalized("[2,3]", "y, tanh(h)")), 0);
}

// A matrix of random numbers, each times a factor of its row and column.
std::string Matrix(int rows, int columns, double (*factor)(int row, int column)) {
  const Tensor random = RandomTensor(DType::kF32, {rows, columns}, 3);
  std::vector<double> numbers;
  for (int i = 0; i < rows * columns; ++i) {
    numbers.push_back(random.NumberAt(i) * factor(i / columns, i % columns));
  }
  return Cat("constant f32[", rows, ",", columns, "] [", Join(numbers), "]\n");
}

std::string Table(double (*factor)(int row, int column), std::string_view result) {
  return Cat("i = input i32[8]\nt = ", Matrix(32, 32, factor), "g = gather(t, i)\nreturn ", result);
}

double UnlikeColumns(int /*row*/, int column) { return column < 16 ? 1000 : 1; }
double UnlikeRows(int row, int /*column*/) { return row == 31 ? 1000 : 1; }
double Alike(int /*row*/, int /*column*/) { return 1; }

std::string Balanced(const std::string& text, bool by_rows_too) {
  const Model original = ModelOf(text);
  Model model = original.Clone();
  const auto all = [](const Node&) { return true; };
  Must(quantization::BalanceTables(*model.functions()[0], by_rows_too, all));
  Must(quantization::BalanceInputColumns(*model.functions()[0], all));
  Must(Verify(model));
  ExpectSameNumbers(model, original);
  return OperatorsOf(model);
}

TEST(Balancing, GivesUnlikeRowsOrColumnsFactorsOfTheirOwn) {
  EXPECT_EQ(Balanced(Table(UnlikeColumns, "g"), false), "gather mul");
  EXPECT_EQ(Balanced(Table(UnlikeRows, "g"), true), "gather gather mul");
  EXPECT_EQ(Balanced(Cat("x = input f32[1,32]\nw = ", Matrix(32, 32, UnlikeColumns),
                         "return fully_connected(x, w)"),
                     true),
            "dequantize mul fully_connected");
}

TEST(Balancing, LeavesWhatIsAlikeOrWouldNotGain) {
  EXPECT_EQ(Balanced(Table(Alike, "g"), true), "gather");
  EXPECT_EQ(Balanced(Table(UnlikeRows, "g"), false), "gather");
  EXPECT_EQ(Balanced(Cat("x = input f32[1,32]\nv = constant f32[32,32] random\nw = ",
                         Matrix(32, 32, UnlikeColumns),
                         "return fully_connected(fully_connected(x, v), w)"),
                     true),
            "fully_connected fully_connected");
}

TEST(Balancing, KeepsTheWeakPartOfATable) {
  const std::string weak_columns = Table(UnlikeColumns, "slice(g, [0,16], [8,16])");
  for (const QuantizeMode mode : {QuantizeMode::kDynamic, QuantizeMode::kInt8}) {
    EXPECT_GT(
        WorstSqnr(QuantizeText(
            weak_columns, {.quantize = mode,
                           .min_sqnr = IsCalibrated(mode) ? std::optional(-200.0) : std::nullopt})),
        40);
  }
  EXPECT_GT(WorstSqnr(QuantizeText(Table(UnlikeRows, "g"), {.quantize = QuantizeMode::kDynamic})),
            40);
}

TEST(WithoutSamples, AMaskInATableFlattensNothing) {
  const auto masked = [](int row, int column) { return column > row + 2 ? 1e9 : 1.0; };
  const std::string text = Table(masked, "softmax(neg(abs(g)))");
  EXPECT_GT(WorstSqnr(QuantizeText(text, {.quantize = QuantizeMode::kDynamic})), 40);
}

TEST(WithoutSamples, AMeanKeepsTheDigitsThatASmallSpreadNeeds) {
  for (const char* centred :
       {"mul(sub(x, [48.8566, 48.8571]), 100.0)",
        "fully_connected(x, f32[2,2]=[100.01, 0, 0, 100.01], [-4886.15, -4886.2])"}) {
    const Quantized result = QuantizeText(Cat("x = input f32[1,2]\nreturn ", centred),
                                          {.quantize = QuantizeMode::kFloat16});
    EXPECT_GT(WorstSqnr(result.real, result.model, {{Tensor::Of<float>({1, 2}, {48.85F, 48.87F})}}),
              50);
  }
}

TEST(WithoutSamples, AFrontEndAheadOfASineKeepsItsWeights) {
  const std::string angles =
      "x = input f32[4,32]\nw = constant f32[32,32] random(-300, 300)\n"
      "a = fully_connected(x, w)\nreturn ";
  for (const QuantizeMode mode : {QuantizeMode::kFloat16, QuantizeMode::kDynamic}) {
    EXPECT_GT(WorstSqnr(QuantizeText(angles + "sin(a)", {.quantize = mode})), 60);
    EXPECT_EQ(QuantizeText(angles + "sin(tanh(a))", {.quantize = mode}).report.quantized_composites,
              1);
  }
}

TEST(WithoutSamples, BucketsKeepTheirBoundaries) {
  const Quantized result =
      QuantizeText("x = input f32[1,64]\nreturn bucketize(x, [-0.3, 0.1, 0.7])",
                   {.quantize = QuantizeMode::kFloat16});
  EXPECT_EQ(OperatorsOf(result.model), "bucketize");
}

}  // namespace
}  // namespace flatlite::testing
