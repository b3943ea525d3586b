#include "quantization/tune/normalizations.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/quantization/tune/tuning.h"

namespace flatlite::quantization {
namespace {

// Gives the operators that x, f32[2,4,8], times the expression of r comes to.
std::string NormalizedByL2(std::string_view variance, std::string_view factor) {
  Tuning tuning(Cat("x = input f32[2,4,8]\ng = constant f32[8] random\ns = mul(x, x)\nr = rsqrt(",
                    variance, ")\nreturn mul(x, ", factor, ")"));
  Must(NormalizeByL2(tuning.model, tuning.policy, tuning.statistics));
  tuning.ExpectUnchangedNumbers();
  return OperatorsOf(tuning.model);
}

TEST(NormalizeByL2, KeepsEpsilonAndGamma) {
  EXPECT_EQ(NormalizedByL2("add(mean(s, [2]) keep_dims=true, 0.1)", "r"),
            "pad l2_normalize strided_slice mul");
  EXPECT_EQ(NormalizedByL2("add(mean(s, [-1]) keep_dims=true, 1e-12)", "mul(r, g)"),
            "l2_normalize mul");
}

TEST(NormalizeByL2, SeesAUnitLengthWhoseFloorIsNeverReached) {
  EXPECT_EQ(NormalizedByL2("maximum(mul(mean(s, [2]) keep_dims=true, 8.0), 1e-12)", "r"),
            "l2_normalize mul");
  EXPECT_THAT(NormalizedByL2("maximum(mul(mean(s, [2]) keep_dims=true, 8.0), 3.0)", "r"),
              ::testing::HasSubstr("rsqrt"));
}

TEST(NormalizeByL2, LeavesOtherArithmetic) {
  for (const char* variance :
       {"mean(s, [1]) keep_dims=true", "mean(exp(x), [2]) keep_dims=true",
        "sum(s, [2]) keep_dims=true", "add(mean(s, [2]) keep_dims=true, mul(g, g))"}) {
    EXPECT_THAT(NormalizedByL2(variance, "r"), ::testing::HasSubstr("rsqrt")) << variance;
  }
}

TEST(NormalizeByL2, DropsTheSquaredMeanOnlyOfCentredNumbers) {
  const auto operators_for = [](std::string_view x) {
    Tuning tuning(Cat("z = input f32[2,4,8]\nx = ", x, R"(
        m = mean(x, [2]) keep_dims=true
        variance = sub(mean(mul(x, x), [2]) keep_dims=true, mul(m, m)) activation=relu
        return mul(x, rsqrt(add(variance, 1e-12))))"));
    Must(NormalizeByL2(tuning.model, tuning.policy, tuning.statistics));
    tuning.ExpectUnchangedNumbers();
    return OperatorsOf(tuning.model);
  };
  EXPECT_EQ(operators_for("sub(z, mean(z, [2]) keep_dims=true)"), "mean sub l2_normalize mul");
  EXPECT_THAT(operators_for("sub(z, mean(z, [1]) keep_dims=true)"), ::testing::HasSubstr("rsqrt"));
  EXPECT_THAT(operators_for("sub(z, 0.5)"), ::testing::HasSubstr("rsqrt"));
}

// The second row's squares all round to zero.
TEST(NormalizeByL2, RescuesAQuietRow) {
  const Quantized result = QuantizeText(R"(
      z = input f32[2,16]
      x = mul(z, [[1.0], [0.05]])
      r = rsqrt(add(mean(square(x), [1]) keep_dims=true, 0.0001))
      return mul(x, r))",
                                        {.quantize = QuantizeMode::kInt8, .integer_only = true});
  EXPECT_THAT(OperatorsOf(result.model), ::testing::HasSubstr("l2_normalize"));
  EXPECT_GT(WorstSqnr(result), 22);
}

}  // namespace
}  // namespace flatlite::quantization
