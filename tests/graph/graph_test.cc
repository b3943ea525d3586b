#include <gtest/gtest.h>

#include <cmath>

#include "graph/ops/shaping.h"
#include "graph/rewriter.h"
#include "graph/text_form.h"
#include "graph/verifier.h"
#include "support/limits.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(DType, SizesFollowFromBits) {
  EXPECT_EQ(BitsOf(DType::kBF16), 16);
  EXPECT_EQ(ByteSize(DType::kC64, 3), 24);
  EXPECT_EQ(ByteSize(DType::kBool, 9), 9);
  EXPECT_EQ(ByteSize(DType::kF32, int64_t{1} << 40), uint64_t{1} << 42);
  EXPECT_EQ(ByteSize(DType::kString, 5), 0);
  EXPECT_TRUE(IsUnsigned(DType::kU16) && IsInteger(DType::kU16) && IsFloat(DType::kBF16));
  EXPECT_FALSE(IsUnsigned(DType::kI8) || IsInteger(DType::kBool) || IsFloat(DType::kC64));
}

TEST(Quantization, Int4IsOnlyForWeights) {
  const auto verdict = [](const std::string& text) { return Verify(Must(Parse(text))); };
  const std::string head = "x = input f32[1,4]; w = constant ";
  EXPECT_TRUE(verdict(head + "i4[2,4]{1,2,3,4/2} [1]; return fully_connected(x, w)").ok());
  ExpectError(verdict(head + "i4[2,4]{1,2,3/2} [1]; return fully_connected(x, w)"),
              absl::StatusCode::kDataLoss, "3 blocks of 2 do not fit");
  ExpectError(verdict(head + "i8[2,4]{1,2,3,4/2} [1]; return fully_connected(x, w)"),
              absl::StatusCode::kDataLoss, "do not fit int8");
  for (const char* rest : {"i4[2,4]{1} [1]; return dequantize(w)", "i4[2,4]{1} [1]; return w",
                           "i4[2,4]{1:3} [1]; return fully_connected(x, w)",
                           "i4[2,4] [1]; return fully_connected(x, w)"}) {
    ExpectError(verdict(head + rest), absl::StatusCode::kUnimplemented, "int4 is only for");
  }
}

TEST(Tensor, PacksInt4LowHalfFirst) {
  const Tensor packed = Tensor::OfInts(DType::kI4, {3}, Ints{-8, 7, -1});
  ASSERT_EQ(packed.byte_size(), 2);
  EXPECT_EQ(packed.data<uint8_t>()[0], 0x78);
  EXPECT_EQ(packed.data<uint8_t>()[1], 0x0F);
  EXPECT_EQ(packed.ToInts(), (Ints{-8, 7, -1}));
}

TEST(Model, CloneKeepsWhichConstantsAreShared) {
  const Model model = ModelOf("return [1.0], [2.0]");
  model.functions()[0]->SetShared(model.functions()[0]->outputs()[1], true);
  const Model copy = model.Clone();
  EXPECT_FALSE(copy.functions()[0]->outputs()[0]->is_shared());
  EXPECT_TRUE(copy.functions()[0]->outputs()[1]->is_shared());
}

TEST(HalfPrecision, ReadsBackEveryNumberAndRoundsTiesToEven) {
  for (int bits = 0; bits < 0x10000; ++bits) {
    const float value = HalfToFloat(bits);
    if (std::isnan(value)) continue;
    ASSERT_EQ(FloatToHalf(value), bits);
  }
  EXPECT_EQ(HalfToFloat(0x0001), 0x1p-24F);
  EXPECT_EQ(HalfToFloat(0x7BFF), 65504);
  EXPECT_EQ(HalfToFloat(FloatToHalf(2049)), 2048);
  EXPECT_EQ(HalfToFloat(FloatToHalf(2051)), 2052);
  EXPECT_EQ(HalfToFloat(FloatToHalf(65520)), kInfinity);
  EXPECT_EQ(BFloat16ToFloat(FloatToBFloat16(257)), 256);
  EXPECT_EQ(BFloat16ToFloat(FloatToBFloat16(259)), 260);
}

TEST(Tensor, KeepsADeferredResultOnlyOnceItIsRead) {
  int fills = 0;
  const Tensor tensor = Tensor::Deferred(DType::kI32, {1}, 1, [&](Tensor& result) {
    result.mutable_data<int32_t>()[0] = 7;
    ++fills;
  });
  EXPECT_EQ(tensor.Materialized().IntAt(0), 7);
  EXPECT_EQ(tensor.deferred_depth(), 1);
  EXPECT_EQ(tensor.Reshaped({}).IntAt(0), 7);
  EXPECT_EQ(tensor.IntAt(0), 7);
  EXPECT_EQ(fills, 2);
}

TEST(Tensor, ChecksPackedStrings) {
  const std::vector<std::string_view> words{"red", "", "grün"};
  const Tensor strings = Tensor::OfStrings({3}, words);
  EXPECT_EQ(strings.StringAt(2), "grün");
  EXPECT_TRUE(ValidPackedStrings(strings.bytes(), 3));
  EXPECT_FALSE(ValidPackedStrings(strings.bytes(), 2));
  EXPECT_FALSE(ValidPackedStrings(strings.bytes().first(strings.byte_size() - 1), 3));
}

TEST(TextForm, ReadsWhatItPrints) {
  const std::string text = R"(function "twice":
  v0 = input f32[s1,2]
  v1 = add(v0, v0) activation=relu6 -> f32[s1,2]
  return v1
function "main":
  v0 = input f32[s2,2]
  v1 = input bool[]
  v2 = if(v1, v0) then_branch="twice" else_branch="twice" results=(f32[s2,2]) -> f32[s2,2]
  v3 = quantize(v2) -> i8[s2,2]{0.5:-3}
  v4, v5 = split(i32[]=[1], v3) count=2 -> i8[s2,1]{0.5:-3}, i8[s2,1]{0.5:-3}
  return v5, string[1]=["a b"]
signature "serve" = "main"("x", "flag") -> ("y", "word")
)";
  EXPECT_EQ(Print(ModelOf(text)), text);
  EXPECT_EQ(Print(ModelOf(text).Clone()), text);
}

TEST(TextForm, NamesTheLineOfAMistake) {
  ExpectError(Parse("x = input f32[2]\n\nreturn neg(y)").status(), absl::StatusCode::kDataLoss,
              "line 3: 'y' is not defined");
}

TEST(Builder, KeepsItsFirstFailureAndAddsNothingAfter) {
  Model model = ModelOf("x = input f32[2]\nreturn x");
  Function& main = *model.functions()[0];
  Builder builder(main);
  Value* x = main.inputs()[0];
  Value* failed = builder.Reshape(x, Ints{3});
  builder.Mul(failed, builder.Add(x, x));
  ExpectError(builder.status(), absl::StatusCode::kDataLoss, "cannot become");
  EXPECT_TRUE(main.nodes().empty());
}

TEST(Builder, SlicesOneAxisOfAnyRank) {
  Model model = ModelOf("x = input f32[*]\nreturn x");
  Function& main = *model.functions()[0];
  Builder builder(main);
  Value* x = main.inputs()[0];
  main.SetOutputs({builder.IndexAxis(x, -1, -1), builder.SliceAxis(x, 0, 1, Builder::kToEnd)});
  const auto outputs = RunModel(model, {Tensor::Of<float>({2, 3}, {1, 2, 3, 4, 5, 6})});
  ExpectClose(outputs[0], Tensor::Of<float>({2}, {3, 6}));
  ExpectClose(outputs[1], Tensor::Of<float>({1, 3}, {4, 5, 6}));
}

void CancelNegations(const Node& node, const ops::Unary& outer, Patch& patch) {
  const auto inner = SoleUseProducer<ops::Unary>(node.input(0));
  patch.Add(node.input(0), node.input(0));  // Must vanish, whether or not the patch is applied.
  if (inner && outer.kind == ops::Unary::kNeg && inner.op->kind == ops::Unary::kNeg) {
    patch.Replace(inner.input(0));
  }
}

absl::StatusOr<std::string> Rewritten(const std::string& text, const Rule& rule) {
  Model model = ModelOf(text);
  FL_RETURN_IF_ERROR(Rewrite(*model.functions()[0], {&rule, 1}, nullptr).status());
  FL_RETURN_IF_ERROR(Verify(model));
  return OperatorsOf(model);
}

TEST(Rewriter, AppliesPatchesAndRemovesWhatDies) {
  const Rule rule = MakeRule<CancelNegations>("cancel_negations");
  EXPECT_EQ(Must(Rewritten("x = input f32[2]\nreturn abs(neg(neg(neg(neg(x)))))", rule)), "abs");
  EXPECT_EQ(Must(Rewritten("x = input f32[2]\ny = neg(x)\nreturn y, neg(y)", rule)), "neg neg");
  EXPECT_EQ(Must(Rewritten("x = input f32[2]\nreturn shape(neg(x))", rule)), "");
}

TEST(Rewriter, RefusesAPatchOfAnotherType) {
  const Rule rule{"miscast", kOpId<ops::Unary>, [](const Node& node, Patch& patch) {
                    patch.Replace(patch.Cast(node.input(0), DType::kI32));
                  }};
  ExpectError(Rewritten("x = input f32[2]\ny = neg(x)\nreturn y", rule).status(),
              absl::StatusCode::kInternal, "at 'y': the rule miscast turned f32[2] into i32[2]");
}

TEST(Rewriter, StopsARuleThatNeverSettles) {
  const Rule rule{"again", nullptr, [](const Node& node, Patch& patch) {
                    patch.Replace(patch.Emit(node.op(), node.inputs()));
                  }};
  ExpectError(Rewritten("x = input f32[2]\nreturn neg(x)", rule).status(),
              absl::StatusCode::kInternal, "never settles");
}

TEST(Verifier, FindsAUseBeforeItsDefinition) {
  Model model = ModelOf("x = input f32[2]\nreturn abs(neg(x))");
  Function& main = *model.functions()[0];
  main.SetInput(*main.first_node(), 0, main.last_node()->output());
  ExpectError(Verify(model), absl::StatusCode::kDataLoss, "before it is computed");
}

TEST(Verifier, ChecksQuantizationAndCalls) {
  const std::pair<const char*, const char*> cases[] = {
      {"x = input i8[2]{1:200}\nreturn x", "zero point 200"},
      {"x = input i8[2]{nan:0}\nreturn x", "scale nan"},
      {"x = input i8[2]{1,1,1@0}\nreturn x", "3 scales do not fit"},
      {"call_once() initializer=gone\nreturn", "no function 'gone'"},
      {"call_once() initializer=main\nreturn", "recursive"},
      {"function f:\nreturn 1\nfunction main:\ncall_once() initializer=f\nreturn",
       "results of 'f'"},
  };
  for (const auto& [text, words] : cases) {
    ExpectError(Verify(Must(Parse(text))), absl::StatusCode::kDataLoss, words);
  }
}

TEST(Verifier, HoldsCallsToTheDepthLimit) {
  const auto nested = [](int depth) {
    std::string text = "function main:\n";
    for (int i = 0; i < depth; ++i)
      text += Cat("call_once() initializer=f", i, "\nfunction f", i, ":\n");
    return Verify(Must(Parse(text)));
  };
  EXPECT_TRUE(nested(limits::kCallDepth).ok());
  ExpectError(nested(limits::kCallDepth + 1), absl::StatusCode::kUnimplemented, "limit of 256");
}

}  // namespace
}  // namespace flatlite::testing
