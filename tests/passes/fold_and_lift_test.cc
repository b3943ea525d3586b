#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "graph/builder.h"
#include "graph/ops/neural.h"
#include "passes/passes.h"
#include "runtime/interpreter.h"
#include "targets/litert/litert.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using ::testing::ElementsAre;

// clang-format off
TEST(FoldConstants, FoldsAllButGrowthAndMarkers) {
  ExpectOperators(Simplify, {
    {"arithmetic", "x = input f32[2]; return add(x, exp(sum([[1.0,2.0],[3.0,4.0]], [0])))", "add"},
    {"a small fill", "x = input f32[2,2]; return concat(x, fill([3,2], 1.0))", "concat"},
    {"a large one", "x = input f32[2,200]; return concat(x, fill([200,200], 1.0))", kUnchanged},
    {"one constant many times", "c = constant f32[10000] random; return concat(c, c, c)", kUnchanged},
    {"fake quantization", "return fake_quant([0.3,0.7], 0.0, 1.0)", kUnchanged},
    {"a quantized constant", "w = constant i8[2]{0.5:0} [1,2]; return dequantize(w)", kUnchanged},
  });
}

TEST(Lift, FusesBiasesAndActivations) {
  ExpectOperators(Lift, {
    {"a dense layer", "x = input f32[n,4]; w = constant f32[2,4] random;"
     "return clamp(add(fully_connected(x, w), [1.0,2.0])) lo=0 hi=6", "fully_connected"},
    {"a quantized bias", "x = input f32[n,4]; w = constant f32[2,4] random; b = constant i32[2]{0.5:0} [1,2];"
     "return add(fully_connected(x, w), dequantize(b))", "dequantize fully_connected"},
    {"a sum and a pool", "x = input f32[1,4,4,2]; a = clamp(add(x, x)) lo=-1 hi=1;"
     "p = average_pool2d(a) size=[2,2]; return clamp(p) lo=0", "add average_pool2d"},
    {"a second user", "x = input f32[4]; a = add(x, x); r = clamp(a) lo=0; return a, r", kUnchanged},
    {"a second activation", "x = input f32[4]; a = add(x, x) activation=relu_n1_to_1; return clamp(a) lo=0", kUnchanged},
    {"no builtin activation", "x = input f32[4]; return clamp(add(x, x)) lo=0 hi=1", kUnchanged},
    {"an operator without one", "x = input f32[4]; return clamp(maximum(x, neg(x))) lo=0", kUnchanged},
  });
}
// clang-format on

TEST(FoldConstants, LeavesANodeThatWouldFail) {
  Model model = ModelOf("return gather([1.0,2.0], [5])");
  Must(Simplify(model));
  EXPECT_EQ(OperatorsOf(model), "gather");
}

uint32_t FoldedBits(const std::string& formula, const std::string& before = "") {
  Model model = ModelOf(before + "return " + formula);
  Must(Simplify(model));
  return std::bit_cast<uint32_t>(*model.functions()[0]->outputs()[0]->constant()->data<float>());
}

TEST(FoldConstants, GivesEachNewNanTheSameBits) {
  for (const char* formula : {"div(0.0, 0.0)", "sqrt(-1.0)", "log(-1.0)", "mul(div(1.0, 0.0), 0.0)",
                              "sum(div([1.0,-1.0], 0.0), [0])"}) {
    EXPECT_EQ(FoldedBits(formula), 0x7FC00000U) << formula;
  }
  EXPECT_EQ(FoldedBits("gather(b, 1)", "b = bitcast([1,-2]) to=f32;"), 0xFFFFFFFEU);
}

// The float functions of glibc 2.36 miss each of these by one bit.
TEST(FoldConstants, RoundsLibraryFunctionsToTheNearestFloat) {
  EXPECT_EQ(FoldedBits("tanh(0.0078125)"), 0x3BFFFEABU);
  EXPECT_EQ(FoldedBits("sin(0.171875)"), 0x3E2F227EU);
  EXPECT_EQ(FoldedBits("erf(0.09375)"), 0x3DD80409U);
}

TEST(FoldConstants, NeitherReadsNorKeepsLargeWeights) {
  int reads = 0;
  const Tensor source = RandomTensor(DType::kF32, {128, 128}, 1);
  Model model = ModelOf("x = input f32[1,128]; return x");
  Function& function = *model.functions().front();
  Builder builder(function, FoldConstants);
  Value* stored = builder.Constant(Tensor::Deferred(DType::kF32, {128, 128}, 1, [&](Tensor& out) {
    ++reads;
    std::copy_n(source.raw(), source.byte_size(), out.mutable_raw());
  }));
  Value* product = builder.Emit(ops::BatchMatMul{}, {function.inputs()[0], stored});
  function.SetOutputs({builder.Mul(product, builder.Scalar(2))});
  Must(Simplify(model));
  Must(Legalize(model, LiteRtTarget()));
  Must(Lift(model));
  ASSERT_EQ(OperatorsOf(model), "fully_connected");
  EXPECT_EQ(reads, 0);

  const Tensor& weights = *model.functions().front()->nodes().front().input(1)->constant();
  EXPECT_EQ(weights.Materialized().NumberAt(1), 2 * source.NumberAt(128));
  EXPECT_EQ(weights.Materialized().NumberAt(128), 2 * source.NumberAt(1));
  EXPECT_EQ(reads, 2);
}

TEST(FoldConstants, BoundsTheWorkBehindADeferredTensor) {
  Model model;
  Builder builder(model.AddFunction("main"), FoldConstants);
  const Tensor source = RandomTensor(DType::kF32, {10000}, 1);
  Value* value = builder.Constant(source);
  for (int i = 0; i < 60; ++i) value = builder.Add(value, value);
  EXPECT_EQ(value->constant()->NumberAt(7), source.NumberAt(7) * 0x1p60);
}

// The elements of the distinct constants that the function uses.
int64_t ConstantElements(const Function& function) {
  std::map<const void*, int64_t> sizes;
  for (const Node& node : function.nodes()) {
    for (const Value* input : node.inputs()) {
      if (const Tensor* constant = input->constant())
        sizes[constant->identity()] = constant->size();
    }
  }
  int64_t total = 0;
  for (const auto& entry : sizes) total += entry.second;
  return total;
}

TEST(FoldConstants, StopsATableThatDoubles) {
  std::string text = "i = input i32[]; t0 = range(0.0, 8192.0, 1.0);";
  for (int i = 0; i < 8; ++i)
    text += Cat('t', i + 1, " = concat(add(t", i, ", 1.0), mul(t", i, ", 2.0));");
  Model model = ModelOf(text + "return gather(t8, i)");
  Must(Simplify(model));
  // The last table that fits the budget, one fold of it, and the scalars.
  EXPECT_LE(ConstantElements(*model.functions()[0]), 2 * (1 << 18) + 2);
  const std::vector<Tensor> last{Tensor::Scalar<int32_t>((8192 << 8) - 1)};
  EXPECT_EQ(Must(Interpreter(model).Run(model.signatures()[0], last))[0].NumberAt(0), 8191 * 256);
}

TEST(FoldConstants, BoundsManyFoldsOfOneTensorButNotRepeatsOfOne) {
  Model model;
  Builder builder(model.AddFunction("main"), FoldConstants);
  Value* weights = builder.Constant(RandomTensor(DType::kF32, {512, 512}, 1));
  int folded = 0;
  for (int i = 0; i < 100; ++i) {
    EXPECT_NE(builder.Transpose(weights, {1, 0})->constant(), nullptr);
    folded += builder.Add(weights, builder.Scalar(i))->constant() != nullptr ? 1 : 0;
  }
  EXPECT_EQ(folded, 5);  // 2^18 elements, and four times the weights.
  EXPECT_NE(builder.Add(builder.Scalar(1), builder.Scalar(2))->constant(), nullptr);
  EXPECT_NE(builder.Transpose(builder.Constant(RandomTensor(DType::kF32, {512, 512}, 2)), {1, 0})
                ->constant(),
            nullptr);
}

// A deferred fold cannot report a failure, so each kind must really run.
TEST(FoldConstants, ComputesEveryDeferredKind) {
  const Ints dims{300, 300};
  const Tensor source = RandomTensor(DType::kF32, dims, 1, 0, 100);
  Model model;
  Builder builder(model.AddFunction("main"), FoldConstants);
  for (const Op& op : AllOperators()) {
    if (!op.traits().elementwise) continue;
    Value* result = builder.Emit(op, Values(op.traits().min_operands, builder.Constant(source)));
    if (builder.TakeStatus().ok() && result->constant() != nullptr) {
      EXPECT_EQ(result->constant()->Materialized().dims(), dims) << op.name();
    }
  }
  for (int from = 0; from <= static_cast<int>(DType::kU64); ++from) {
    Value* stored =
        builder.Constant(Tensor::OfInts(static_cast<DType>(from), dims, Ints(Product(dims), 3)));
    for (const DType to : {DType::kF16, DType::kBF16, DType::kF32, DType::kF64}) {
      const Value* result = builder.Cast(builder.Transpose(stored, {1, 0}), to);
      EXPECT_EQ(result->constant()->NumberAt(5), 3);
    }
  }
}

TEST(Lift, NamesCompositesAndListsTheirLayers) {
  Model model = ModelOf(R"(
    x = input f32[n,3,3,2]
    w = constant f32[2,1,1,2] random
    conv = conv2d(x, w)
    bias = add(conv, [1.0,2.0])
    scale = mul(bias, [3.0,4.0])
    relu = clamp(scale) lo=0 hi=6
    marked = conv2d(relu, w)
    marked_bias = add(marked, 1.0)
    tanh = tanh(marked_bias)
    plain = conv2d(tanh, w)
    return plain)");
  Function& function = *model.functions().front();
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    if (node->origin()->layer != "marked") continue;
    function.SetOrigin(*node, std::make_shared<Origin>(
                                  Origin{.layer = "marked", .composite = "composite_conv2d_fn_1"}));
  }
  Must(Simplify(model));
  Must(Lift(model));
  std::vector<std::string> names;
  for (const Node& node : function.nodes()) names.push_back(node.origin()->composite);
  EXPECT_THAT(names, ElementsAre("composite_conv2d_with_bias_and_relu6_fn_1",
                                 "composite_conv2d_fn_1", "", "composite_conv2d_fn_2"));
  const Origin& first = *function.nodes().front().origin();
  EXPECT_THAT(first.covers, ElementsAre("conv", "bias", "scale", "relu"));
  EXPECT_EQ(first.layer, "relu");
}

}  // namespace
}  // namespace flatlite::testing
