// Layers that a front end spells out in primitives, as JAX does.
#include <gtest/gtest.h>

#include "passes/passes.h"
#include "passes/simplify/rules.h"
#include "support/text.h"
#include "tests/passes/expect_rewrite.h"

namespace flatlite::testing {
namespace {

Pass OnlyRule(std::string_view name) {
  return [rule = FindRule(name)](Model& model) {
    return Rewrite(*model.functions().front(), {&rule, 1}, FoldConstants).status();
  };
}

std::string OfMatrix(std::string_view rest) { return Cat("x = input f32[4,4];", rest); }

// clang-format off
TEST(SpelledOut, Logistic) {
  ExpectOperators(OnlyRule("recognise_logistic"), {
    {"a gate", OfMatrix("return div(x, add(exp(x), 1.0))"), "neg logistic mul"},
    {"a product", OfMatrix("return mul(x, add(exp(x), 1.0))"), kUnchanged},
    {"another shift", OfMatrix("return div(x, add(exp(x), 2.0))"), kUnchanged},
    {"a shift that adds an axis", OfMatrix("return div(x, add(exp(x), [[[1.0]]]))"), kUnchanged},
    {"a sum that is used again", OfMatrix("s = add(exp(x), 1.0); return div(x, s), s"), kUnchanged},
    {"an exponential that is used again", OfMatrix("e = exp(x); return div(x, add(e, 1.0)), e"), kUnchanged},
  });
}

TEST(SpelledOut, Pieces) {
  ExpectOperators(OnlyRule("recognise_piecewise"), {
    {"a clamp", OfMatrix("return select(greater(x, 0.5), 0.5, select(less(x, -0.25), -0.25, x))"), "clamp"},
    {"ELU", OfMatrix("return select(greater(x, 0.0), x, sub(exp(x), 1.0))"), "elu"},
    {"a scaled ELU", OfMatrix("return select(greater(x, 0.0), x, mul(sub(exp(x), 1.0), 2.0))"), "elu leaky_relu"},
    {"a jump", OfMatrix("return select(greater(x, 0.5), 0.75, x)"), kUnchanged},
    {"a joint far out", OfMatrix("y = select(greater(x, 0.5), 0.5, x); return select(equal(x, 12345.0), 0.0, y)"), "clamp equal select"},
    {"a hidden joint", OfMatrix("y = select(equal(add(x, 7.0), 12345.0), 0.0, 0.5); return select(greater(x, 0.5), y, x)"), kUnchanged},
    {"a NaN that is lost", OfMatrix("return select(less(x, 0.5), x, 0.5)"), kUnchanged},
    {"two values", OfMatrix("y = input f32[4,4]; return select(greater(x, 0.5), y, x)"), kUnchanged},
  });
}

TEST(SpelledOut, LogSoftmax) {
  const auto along = [](int largest, int sum) {
    return OfMatrix(Cat("m = reduce_max(x, [", largest, "]) keep_dims=true; d = sub(x, m);",
                        "s = sum(exp(d), [", sum, "]) keep_dims=true; return sub(d, log(s))"));
  };
  ExpectOperators(OnlyRule("recognise_log_softmax"), {
    {"the last axis", along(1, 1), "log_softmax"},
    {"a maximum along another", along(0, 1), kUnchanged},
    {"a sum along another", along(1, 0), kUnchanged},
    {"a sum of something else", OfMatrix("m = reduce_max(x, [1]) keep_dims=true;"
     "s = sum(exp(x), [1]) keep_dims=true; return sub(sub(x, m), log(s))"), kUnchanged},
  });
}

TEST(SpelledOut, Mean) {
  const auto over_size = [](int axis) {
    return Cat("x = input f32[n,t]; c = cast(gather(shape(x), ", axis, ")) to=f32; return div(sum(x, [1]), c)");
  };
  ExpectOperators(OnlyRule("recognise_mean"), {
    {"by the count", OfMatrix("return div(sum(x, [1]), 4.0)"), "mean"},
    {"by another number", OfMatrix("return div(sum(x, [1]), 3.0)"), kUnchanged},
    {"by a count that adds an axis", OfMatrix("return div(sum(x, [1]), [[4.0]])"), kUnchanged},
    {"of a maximum", OfMatrix("return div(reduce_max(x, [1]), 4.0)"), kUnchanged},
    {"of integers", "x = input i32[4,4]; return div(sum(x, [1]), 4)", kUnchanged},
    {"of a sum that is used again", OfMatrix("s = sum(x, [1]); return div(s, 4.0), s"), kUnchanged},
    {"by a computed count", over_size(1), "mean"},
    {"by another computed size", over_size(0), kUnchanged},
  });
}

TEST(SpelledOut, Variance) {
  ExpectOperators(OnlyRule("center_variance"), {
    {"by two means", OfMatrix("return sub(mean(square(x), [1]), square(mean(x, [1])))"), "mean squared_difference mean"},
    {"along two axes", OfMatrix("return sub(mean(square(x), [1]), square(mean(x, [0])))"), kUnchanged},
    {"of two values", OfMatrix("return sub(mean(square(x), [1]), square(mean(sin(x), [1])))"), kUnchanged},
    {"of which one keeps the axis", OfMatrix("m = mean(x, [1]) keep_dims=true; return sub(mean(square(x), [1]), square(m))"), kUnchanged},
    {"with a mean that is used again", OfMatrix("q = mean(square(x), [1]); return sub(q, square(mean(x, [1]))), q"), kUnchanged},
    {"ahead of a floor", OfMatrix("return floor(sub(mean(square(x), [1]), square(mean(x, [1]))))"), kUnchanged},
  });
  ExpectOperators(OnlyRule("drop_bound_of_variance"), {
    {"at zero", OfMatrix("return clamp(mean(squared_difference(x, 0.5), [1])) lo=0"), "squared_difference mean"},
    {"above zero", OfMatrix("return clamp(mean(squared_difference(x, 0.5), [1])) lo=0.5"), kUnchanged},
    {"on both sides", OfMatrix("return clamp(mean(squared_difference(x, 0.5), [1])) lo=0 hi=0.5"), kUnchanged},
    {"of any mean", OfMatrix("return clamp(mean(x, [1])) lo=0"), kUnchanged},
  });
}

TEST(SpelledOut, ScaleOfNormalization) {
  const std::string head = OfMatrix("v = input f32[4,1]; r = rsqrt(exp(v)); g = constant f32[4] random;");
  ExpectRewrite("scale_after_normalizing", head + "return mul(x, mul(r, g))", head + "return mul(mul(x, r), g)");
  for (const std::string_view rest : {"return mul(x, mul(exp(v), g)), r", "return mul(x, mul(r, 2.0))", "return mul(v, mul(r, g))",
                                      "f = mul(r, g); return mul(x, f), f"}) {
    ExpectRewrite("scale_after_normalizing", Cat(head, rest), Cat(head, rest));
  }
}

TEST(SpelledOut, AveragePool) {
  const auto pool = [](std::string_view filter, std::string_view window, std::string_view counts) {
    return Cat("x = input f32[n,2,3,2]; w = constant f32[1,2,2,2] ", filter, "; s = depthwise_conv2d(x, w) ", window, "; return div(s, ", counts, ")");
  };
  ExpectOperators(OnlyRule("recognise_average_pool"), {
    {"whole windows", pool("[1]", "", "4.0"), "average_pool2d"},
    {"windows past the edge", pool("[1]", "padding=same", "f32[2,3,1]=[4,4,2,2,2,1]"), "average_pool2d"},
    {"padding that counts", pool("[1]", "padding=same", "4.0"), kUnchanged},
    {"another divisor", pool("[1]", "", "3.0"), kUnchanged},
    {"other weights", pool("[2]", "", "4.0"), kUnchanged},
    {"gaps in the window", pool("[1]", "dilations=[1,2]", "4.0"), kUnchanged},
  });
}

TEST(SpelledOut, Resizes) {
  const std::string image = "x = input f32[n,2,2,2];";
  ExpectOperators(Simplify, {
    {"each row twice", image + "return gather(x, [0,0,1,1]) axis=1", "resize_nearest"},
    {"the rows twice over", image + "return gather(x, [0,1,0,1]) axis=1", kUnchanged},
    {"each channel twice", image + "return gather(x, [0,0,1,1]) axis=3", kUnchanged},
    {"rows of integers", "x = input i32[n,2,2,2]; return gather(x, [0,0,1,1]) axis=1", kUnchanged},
    {"a broadcast", "x = input f32[1,2,1,2,2]; return reshape(broadcast_to(x, [1,2,3,2,2]), [1,6,2,2])", "reshape resize_nearest"},
    {"one axis at a time", image + "return resize_bilinear(resize_bilinear(x, [5,2]), [5,3])", "resize_bilinear"},
    {"one axis twice", image + "return resize_bilinear(resize_bilinear(x, [5,2]), [7,3])", kUnchanged},
    {"in two ways", image + "return resize_bilinear(resize_bilinear(x, [5,2]), [5,3]) align_corners=true", kUnchanged},
    {"with a step that is used again", image + "a = resize_bilinear(x, [5,2]); return resize_bilinear(a, [5,3]), a", kUnchanged},
  });
}
// clang-format on

}  // namespace
}  // namespace flatlite::testing
