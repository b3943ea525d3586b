#include <gtest/gtest.h>

#include <string>

#include "support/text.h"
#include "tests/quantization/quantizing.h"

namespace flatlite::testing {
namespace {

// Six steps of a recurrent layer. The state is a counter, the inputs, the results, and the last
// one.
std::string Recurrent(std::string_view test, std::string_view results) {
  constexpr char kState[] =
      "i = input i32[]\nxs = input f32[6,1,4]\nys = input f32[6,1,4]\nh = input f32[1,4]\n";
  return Cat("function more:\n", kState, "return ", test, "\nfunction step:\n", kState, R"(
      w = constant f32[4,4] random(-0.3, 0.3)
      next = tanh(add(gather(xs, i), fully_connected(h, w)))
      return add(i, 1), xs, dynamic_update_slice(ys, reshape(next, [1,1,4]), pack(i, 0, 0)), next
    function main:
      x = input f32[6,1,4]
      zeros = constant f32[6,1,4] [0]
      i, xs, ys, h = while(0, x, zeros, f32[1,4]=[0,0,0,0]) condition=more body=step results=(i32[], f32[6,1,4], f32[6,1,4], f32[1,4])
      return )",
             results);
}

std::string TypesOfState(const Quantized& quantized) {
  std::string types;
  for (const Value* state : quantized.model.FindFunction("step")->inputs())
    types += Cat(NumpyName(state->dtype()), " ");
  return types;
}

const ConvertOptions kForMicro{.target = ConvertOptions::Target::kMicro,
                               .quantize = QuantizeMode::kInt8};

TEST(LoopState, IsCarriedAsIntegersWhereMemoryIsScarce) {
  const Quantized quantized = QuantizeText(Recurrent("less(i, 6)", "ys, h"), kForMicro);
  EXPECT_EQ(TypesOfState(quantized), "int32 int8 int8 int8 ");
  EXPECT_TRUE(quantized.report.in_float.empty());
  EXPECT_GT(WorstSqnr(quantized), 33);
  EXPECT_EQ(TypesOfState(QuantizeText(Recurrent("less(i, 6)", "ys, h"))),
            "int32 float32 float32 float32 ");
}

TEST(LoopState, StaysRealWhereTheConditionOrTheCallerReadsItUnrounded) {
  const std::string tests_state =
      Recurrent("logical_and(less(i, 6), less(reduce_max(h, [0,1]), 2.0))", "ys");
  EXPECT_EQ(TypesOfState(QuantizeText(tests_state, kForMicro)), "int32 int8 int8 float32 ");
  EXPECT_EQ(TypesOfState(QuantizeText(Recurrent("less(i, 6)", "xs, ys"), kForMicro)),
            "int32 float32 int8 int8 ");
}

}  // namespace
}  // namespace flatlite::testing
