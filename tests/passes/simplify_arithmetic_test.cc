#include <gtest/gtest.h>

#include <cmath>

#include "graph/ops/activation.h"
#include "passes/passes.h"
#include "support/text.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(MergeClamps, KeepsTighterBounds) {
  ExpectRewrite("merge_clamps", R"(
    x = input f32[n,8]
    a = clamp(x) lo=0 hi=9
    return clamp(a) lo=-1 hi=6)",
                R"(
    x = input f32[n,8]
    return clamp(x) lo=0 hi=6)");
}

// clang-format off
TEST(Simplify, Arithmetic) {
  ExpectOperators(Simplify, {
    {"neutral elements", "x = input f32[n,2]; return tanh(div(mul([1.0,1.0], sub(x, 0.0)), 1.0))", "tanh"},
    {"a neutral element that widens", "x = input f32[n,1]; return mul(x, [1.0,1.0])", kUnchanged},
    {"zero minus x", "x = input f32[n]; return sub(0.0, x)", kUnchanged},
    {"a fill", "x = input f32[n,2]; return maximum(x, fill(shape(x), 0.5))", "clamp"},
    {"a broadcast that widens", "x = input f32[1,2]; y = input f32[2];"
     "return add(x, broadcast_to(y, [3,2]))", "add broadcast_to"},
    {"a tile of a unit axis", "x = input f32[3,2]; y = input f32[1,2]; return add(x, tile(y, [3,1]))", "add"},
    {"a tile of another", "x = input f32[4,2]; y = input f32[2,2]; return add(x, tile(y, [2,1]))", kUnchanged},
    {"a run of scales and shifts",
     "x = input f32[n,2]; return add(div(sub(mul(x, 3.0), [1.0,2.0]), 7.0), 0.5)", "mul add"},
    {"constants along different axes", "x = input f32[2,2]; return mul(mul(x, [2.0,3.0]), [[4.0],[5.0]])", kUnchanged},
    {"factors whose product underflows",
     "x = input f32[2]; return mul(mul(exp(x), 1e-25), 1e-25)", kUnchanged},
    {"rounding by a large shift", "x = input f32[9]; return add(add(x, 12582912.0), -12582912.0)", kUnchanged},
    {"a division ahead of a floor", "x = input f32[9]; return floor(add(div(x, 49.0), 0.5))", kUnchanged},
    {"a sum between them", "x = input f32[9]; return floor(sum(div(x, 41.0), [0]))", kUnchanged},
    {"whole weights between them", "x = input f32[n,2]; return floor(fully_connected(div(x, 41.0), [[1.0,2.0]]))", kUnchanged},
    {"whole weights ahead of both", "x = input f32[n,2]; return floor(mul(fully_connected(x, [[1.0,2.0]]), 0.1))", kUnchanged},
    {"many whole weights", "x = input f32[n,99]; return floor(fully_connected(div(x, 41.0), f32[99,99]=[1]))", kUnchanged},
    {"trained weights between them",
     "x = input f32[n,4]; w = constant f32[3,4] random; return less(fully_connected(div(x, 41.0), w), 9.0)", "fully_connected less"},
    {"an exponential between them", "x = input f32[9]; return less(exp(div(x, 41.0)), 9.0)", "mul exp less"},
    {"clamps that do not overlap", "x = input f32[9]; a = clamp(x) lo=0 hi=1; return clamp(a) lo=2 hi=3", kUnchanged},
    {"negations", "x = input f32[4]; y = input f32[4]; return add(mul(neg(x), y), neg(neg(y)))", "mul sub"},
    {"a squared difference", "x = input f32[4]; y = input f32[4]; return pow(sub(x, y), 2.0)", "squared_difference"},
    {"an inverse root", "x = input f32[4]; return div(1.0, sqrt(exp(x)))", "exp rsqrt"},
    {"a cast that loses nothing", "x = input i32[4]; a = cast(x) to=i64; return cast(a)", "cast"},
    {"a cast that does", "x = input f32[4]; a = cast(x) to=i32; return cast(a)", kUnchanged},
    {"a constant condition", "x = input f32[4]; return select(false, x, tanh(x))", "tanh"},
    {"a negated condition", "x = input f32[4]; return select(logical_not(less(x, 0.2)), x, 1.0)", "less select"},
    {"a dropout that keeps all",
     "x = input f32[n,4]; return tanh(mul(x, floor(add(random_uniform(shape(x)), 1.0))))", "tanh"},
    {"common subexpressions", "x = input f32[4]; return sub(add(x, tanh(x)), exp(add(tanh(x), x)))", "tanh add exp sub"},
    {"operands in another order", "x = input f32[4]; y = input f32[4]; return sub(x, y), sub(y, x)", kUnchanged},
  });
}

TEST(Simplify, IntegerSteps) {
  ExpectOperators(Simplify, {
    {"to one product", "x = input i32[9]; return add(mul(sub(x, 1), 2), 2)", "mul"},
    {"to nothing", "x = input i32[9]; return neg(sub(add(3, x), 3))", "neg"},
    {"no shorter", "x = input i32[9]; return mul(add(x, 1), 2)", kUnchanged},
    {"a second user", "x = input i32[9]; a = add(x, 1); return a, add(a, 2)", kUnchanged},
    {"taken from a number", "x = input i32[9]; return sub(5, add(x, 1))", kUnchanged},
    {"a division", "x = input i32[9]; return mul(div(x, 2), 2)", kUnchanged},
    {"a step that widens", "x = input i32[]; return add(add(x, [1]), 2)", kUnchanged},
    {"large factors", "x = input i32[9]; return mul(mul(x, 70000), 70000)", kUnchanged},
  });
}

TEST(Simplify, Broadcasts) {
  ExpectOperators(Simplify, {
    {"an attention mask", "x = input f32[n,2,3]; m = input bool[n,1,3];"
     "return select(logical_and(fill(shape(x), true), m), x, -9.0)", "select"},
    {"a function of a broadcast", "x = input f32[3]; return exp(broadcast_to(x, [2,3]))", "exp broadcast_to"},
    {"a broadcast with a second user", "x = input f32[3]; b = broadcast_to(x, [2,3]); return b, exp(b)", kUnchanged},
    {"an operand that is wider still",
     "x = input f32[3]; y = input f32[4,1,3]; return add(broadcast_to(x, [2,3]), y)", kUnchanged},
    {"a reshaped fill", "x = input f32[n,6]; return add(reshape(x, [-1,2,3]), reshape(fill(shape(x), 2.0), [-1,2,3]))",
     "add reshape"},
    {"the sum of a fill", "x = input f32[n,6]; s = sum(fill(shape(x), 2.0), [1]) keep_dims=true; return add(x, s)", "add"},
    {"along an unknown size", "x = input f32[n,6]; return sum(fill(shape(x), 2.0), [0])", kUnchanged},
    {"the product of a fill", "x = input f32[n,6]; return reduce_prod(fill(shape(x), 2.0), [1])", kUnchanged},
    {"the sum of nothing", "x = input f32[n,0]; return sum(x, [1])", "shape strided_slice fill"},
    {"all of nothing", "x = input bool[2,0]; y = input bool[2]; return logical_and(y, logical_not(reduce_any(x, [1]))), neg(cast(y))", "cast neg"},
    {"an empty result", "x = input f32[2,3]; return tanh(slice(x, [0,1], [2,0])), exp(x)", "exp"},
    {"one of two results", "x = input f32[4]; a, b = split_v(x, [0,4], 0) count=2; return a, b", kUnchanged},
  });
}

TEST(Simplify, Activations) {
  ExpectOperators(Simplify, {
    {"GELU by erf", "x = input f32[n,8]; return mul(mul(0.5, x), add(1.0, erf(div(x, 1.4142135))))", "gelu"},
    {"GELU by erfc", "x = input f32[n,8]; return mul(mul(x, erfc(mul(neg(x), 0.70710678))), 0.5)", "gelu"},
    {"GELU by tanh", "x = input f32[n,8]; u = mul(0.7978846, add(x, mul(0.044715, pow(x, 3.0))));"
     "return mul(x, mul(0.5, add(tanh(u), 1.0)))", "gelu_tanh"},
    {"another slope", "x = input f32[8]; return mul(x, add(erf(mul(x, 0.71)), 1.0))", kUnchanged},
    {"another tensor", "x = input f32[8]; y = input f32[8]; return mul(y, add(erf(mul(x, 0.70710678)), 1.0))", kUnchanged},
    {"hard-swish", "x = input f32[n,8]; g = clamp(add(x, 3.0)) lo=0 hi=6; return div(mul(x, g), 6.0)", "hard_swish"},
    {"by a hard sigmoid", "x = input f32[8]; g = clamp(add(div(x, 6.0), 0.5)) lo=0 hi=1; return mul(g, x)", "hard_swish"},
    {"by the older hard sigmoid", "x = input f32[8]; g = clamp(add(mul(x, 0.2), 0.5)) lo=0 hi=1; return mul(g, x)", kUnchanged},
    {"a gate with a second user", "x = input f32[8]; g = clamp(add(x, 3.0)) lo=0 hi=6; return g, mul(x, g)", kUnchanged},
    {"PReLU", "x = input f32[n,3]; a = constant f32[3] random; p = clamp(x) lo=0; m = clamp(neg(x)) lo=0;"
     "return add(p, mul(a, m))", "prelu"},
    {"a slope that widens", "x = input f32[n,1]; a = constant f32[3] random; p = clamp(x) lo=0; m = clamp(x) hi=0;"
     "return add(p, mul(a, m))", kUnchanged},
    {"leaky, by a difference", "x = input f32[8]; p = clamp(x) lo=0; m = clamp(neg(x)) lo=0;"
     "return sub(p, mul(m, 0.3))", "leaky_relu"},
    {"leaky, by a maximum", "x = input f32[8]; return maximum(mul(x, 0.1), x)", "leaky_relu"},
    {"a maximum with a steep slope", "x = input f32[8]; return maximum(mul(x, 2.0), x)", kUnchanged},
    {"leaky, by a select", "x = input f32[8]; return select(greater(x, 0.0), x, mul(x, 2.0))", "leaky_relu"},
    {"another threshold", "x = input f32[8]; return select(greater(x, 0.3), x, mul(x, 2.0))", kUnchanged},
  });
}

TEST(Simplify, Normalizations) {
  ExpectOperators(Simplify, {
    {"layer norm ahead of a dense layer",
     "x = input f32[n,5,8]; g = constant f32[8] random(0.5, 1.5); b = constant f32[8] random;"
     "w = constant f32[3,8] random; m = mean(x, [2]) keep_dims=true;"
     "v = mean(squared_difference(x, m), [2]) keep_dims=true; k = mul(rsqrt(add(v, 0.001)), g);"
     "return fully_connected(add(mul(x, k), add(mul(neg(m), k), b)), w) keep_dims=true",
     "mean squared_difference mean add rsqrt sub mul fully_connected"},
    {"layer norm as the channels of an image",
     "x = input f32[n,5,8]; r = reshape(x, [1,-1,8,1]); m = mean(r, [0,2,3]) keep_dims=true;"
     "v = mean(squared_difference(r, m), [0,2,3]) keep_dims=true;"
     "return reshape(mul(sub(r, m), rsqrt(add(v, 0.001))), [-1,5,8])",
     "mean sub squared_difference mean add rsqrt mul"},
    {"group norm keeps its reshapes",
     "x = input f32[n,5,8]; r = reshape(x, [-1,5,2,4]); m = mean(r, [1,3]) keep_dims=true;"
     "v = mean(squared_difference(r, m), [1,3]) keep_dims=true;"
     "return reshape(mul(sub(r, m), rsqrt(add(v, 0.001))), [-1,5,8])", kUnchanged},
    {"L2", "x = input f32[n,8]; s = sum(square(x), [1]) keep_dims=true;"
     "return mul(x, rsqrt(maximum(s, 1e-12)))", "l2_normalize"},
    {"L2 of tiny numbers, with another bound",
     "y = input f32[n,8]; x = mul(y, 1e-12); s = sum(square(x), [-1]) keep_dims=true;"
     "return mul(x, minimum(rsqrt(s), 1e12))", "mul l2_normalize"},
    {"L2 along another axis", "x = input f32[8,8]; s = sum(square(x), [0]) keep_dims=true;"
     "c = clamp(s) lo=1e-12; return mul(x, rsqrt(c))", kUnchanged},
    {"L2 that drops the axis", "x = input f32[8,8]; c = clamp(sum(square(x), [1])) lo=1e-12;"
     "return mul(x, rsqrt(c))", kUnchanged},
    {"softmax", "x = input f32[n,8]; m = reduce_max(x, [1]) keep_dims=true; e = exp(sub(x, m));"
     "s = sum(e, [1]) keep_dims=true; return div(e, s)", "softmax"},
    {"softmax along another axis", "x = input f32[8,8]; m = reduce_max(x, [0]) keep_dims=true;"
     "e = exp(sub(x, m)); s = sum(e, [0]) keep_dims=true; return div(e, s)", kUnchanged},
  });
}
// clang-format on

TEST(Simplify, KeepsWhatInfinitiesGive) {
  for (const char* expression :
       {"mul(x, 0.0)", "sub(x, x)", "div(x, x)", "maximum(x, mul(x, 0.0))", "pow(x, 0.5)",
        "mul(mul(x, 0.0), 2.0)", "div(x, 0.0)", "div(x, 1e-39)", "minimum(maximum(x, 0.0), 6.0)"}) {
    SCOPED_TRACE(expression);
    const Model before = ModelOf(Cat("x = input f32[4]; return ", expression));
    Model after = before.Clone();
    Must(Simplify(after));
    const std::vector<Tensor> inputs{Tensor::Of<float>({4}, {kInfinity, -kInfinity, 0, 1e-30F})};
    const std::vector<double> expected = NumbersOf(RunModel(before, inputs)[0]);
    const std::vector<double> actual = NumbersOf(RunModel(after, inputs)[0]);
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i])));
    }
  }
}

TEST(Simplify, KeepsRandomDrawsApart) {
  Model model = ModelOf("s = input i32[1]; return sub(random_uniform(s), random_uniform(s))");
  Must(Simplify(model));
  EXPECT_EQ(OperatorsOf(model), "random_uniform random_uniform sub");
}

}  // namespace
}  // namespace flatlite::testing
