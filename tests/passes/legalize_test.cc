#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "graph/text_form.h"
#include "passes/legalize/limits.h"
#include "passes/legalize/shared_buffers.h"
#include "passes/passes.h"
#include "support/text.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

absl::Status ForLiteRt(Model& model) { return Legalize(model, Target::kLiteRt); }
absl::Status ForMicro(Model& model) { return Legalize(model, Target::kMicro); }

// Legalize itself fails if a node is left beyond the target's limits.
void ExpectLegalized(const Pass& pass, std::initializer_list<std::string> graphs) {
  for (const std::string& graph : graphs) {
    SCOPED_TRACE(graph);
    try {
      EXPECT_NE(OperatorsOf(ExpectKeepsNumbers(pass, graph)), OperatorsOf(GraphOf(graph)));
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

TEST(Limits, CoverEveryOperatorThatHasABuiltin) {
  std::string missing;
  for (const Op& op : AllOperators()) {
    if (LimitsOf(op, Target::kLiteRt).types == 0) missing += Cat(op.name(), " ");
  }
  EXPECT_EQ(missing, "erf erfc add_n ");
}

// clang-format off
TEST(Legalize, SpellsOutAndCasts) {
  ExpectOperators(ForLiteRt, {
    {"a ReLU6", "x = input f32[9]; return clamp(x) lo=0 hi=6", kUnchanged},
    {"a clamp from zero", "x = input f32[9]; return clamp(x) lo=0 hi=0.5", "clamp minimum"},
    {"any other", "x = input f32[9]; return clamp(x) lo=-0.2 hi=0.5", "maximum minimum"},
    {"a clamp of integers", "x = input i32[9]; return clamp(x) lo=1 hi=2", "maximum minimum"},
    {"bytes wrap around", "x = input u8[30]; return mul(x, x)", "cast mul cast"},
    {"bytes compared", "x = input i8[30]; y = input i8[30]; return less(x, y)", "cast cast less"},
    {"bools stacked", "x = input bool[3]; return pack(x, x)", "cast pack cast"},
    {"doubles moved", "x = input f64[2,3]; return transpose(x, [1,0])", "bitcast transpose bitcast"},
    {"int64 without a kernel", "x = input i64[9]; return square(abs(sub(x, i64[]=[2])))", "sub neg maximum mul"},
    {"int64 unpacked", "x = input i64[2,3]; a, b = unpack(x) count=2; return a, b", "strided_slice strided_slice"},
    {"a sum of many", "x = input f32[3]; return add_n(x, x, x)", "add add"},
    {"two axes reversed", "x = input f32[2,3,4]; return reverse(x, [0,2])", "reverse reverse"},
    {"a new axis", "x = input f32[n,4]; return strided_slice(x, [0,0,1], [0,0,3], [1,1,1]) ellipsis_mask=1 new_axis_mask=2",
     "strided_slice reshape"},
    {"atan2 broadcast", "x = input f32[n,3]; y = input f32[3]; return atan2(x, y)", "shape broadcast_to atan2"},
    {"a stride over the filter", "x = input f32[n,12,11,2]; w = constant f32[2,3,3,2] random;"
     "return conv2d(x, w) padding=same strides=[10,5]", "pad conv2d"},
    {"an average over more than the image",
     "x = input f32[n,9,8,2]; return average_pool2d(x) size=[11,12] padding=same strides=[2,3]", "pad average_pool2d mul"},
    {"an average within it", "x = input f32[n,9,8,2]; return average_pool2d(x) size=[9,3] padding=same strides=[2,3]", kUnchanged},
    {"an inverse root that may meet zero", "x = input f32[9]; return rsqrt(abs(x))", "abs sqrt div"},
    {"one with an epsilon", "x = input f32[9]; return rsqrt(add(abs(x), 0.001))", kUnchanged},
    {"one with a bound", "x = input f32[9]; return clamp(rsqrt(abs(x))) hi=2", "abs maximum rsqrt minimum"},
    {"a slice that ends at zero", "x = input f32[n,4]; e = strided_slice(x, [0,0], [0,0], [1,1]) end_mask=1; return concat(x, e) axis=1", "gather concat"},
    {"a slice that ends where it begins", "x = input f32[n,m]; e = strided_slice(x, [0,-1], [0,-1], [1,1]) end_mask=1; return concat(x, e) axis=1", "gather concat"},
    {"one that does so by its size", "x = input f32[n,4]; e = strided_slice(x, [0,3], [0,-1], [1,1]) end_mask=1; return concat(x, e) axis=1", "gather concat"},
    {"one that need not", "x = input f32[n,m]; return strided_slice(x, [0,1], [0,-1], [1,1]) end_mask=1", kUnchanged},
    {"a slice that begins ahead of its axis", "x = input f32[n,4]; e = strided_slice(x, [0,-9], [0,0], [1,1]) end_mask=3; return neg(e)", "neg"},
    {"a sum of what a mask picked", "x = input f32[9]; return sum(gather_nd(x, where(less(x, -2.0))), [0])",
     "less where gather_nd pad sum"},
    {"a sum of an input", "x = input f32[n]; return sum(x, [0])", "pad sum"},
    {"a sum of known length", "x = input f32[n,3]; return sum(x, [1])", kUnchanged},
    {"a mean after a layer", "x = input f32[n,2]; return mean(fully_connected(x, [[1.0,2.0]]), [0])", kUnchanged},
    {"one ahead of a layer", "x = input f32[1,n,2]; return fully_connected(mean(x, [1]), [[1.0,2.0]])", kUnchanged},
    {"a maximum of what a slice left", "x = input f32[n]; return reduce_max(strided_slice(x, [0], [2], [1]), [0])",
     "strided_slice pad reduce_max"},
    {"a mean of what a mask picked", "x = input f32[9]; return mean(gather_nd(x, where(less(x, 2.0))), [0])",
     "less where gather_nd shape reshape cast pad sum div"},
    {"a mean ahead of a floor", "x = input f32[41]; return floor(mean(x, [0]))", "sum div floor"},
    {"one of a power of two", "x = input f32[32]; return floor(mean(x, [0]))", kUnchanged},
    {"an average ahead of a floor", "x = input f32[n,8,8,2]; y = average_pool2d(x) size=[7,7] padding=same strides=[2,2]; return floor(y)",
     "depthwise_conv2d div floor"},
    {"any other mean", "x = input f32[n,41]; return mean(x, [1])", kUnchanged},
    {"a dense layer that flattens", "x = input f32[n,2,3]; w = constant f32[4,6] random; return fully_connected(x, w)",
     "reshape fully_connected"},
    {"one of a vector", "x = input f32[6]; w = constant f32[4,6] random; return fully_connected(x, w) keep_dims=true",
     "reshape fully_connected reshape"},
    {"one of rows", "x = input f32[n,6]; w = constant f32[4,6] random; return fully_connected(x, w)", kUnchanged},
    {"a softmax of a vector", "x = input f32[6]; return softmax(x)", "reshape softmax reshape"},
    {"a running sum with both options", "x = input f32[2,5]; return cumsum(x, 1) exclusive=true reverse=true",
     "reverse pad strided_slice cumsum reverse"},
    {"a lone constant that adds axes", "x = input f32[n,6]; return mul(x, f32[1,1,1]=[1.5])", "reshape mul"},
    {"one that adds none", "x = input f32[n,6]; return mul(x, f32[1,1]=[1.5])", kUnchanged},
    {"a small average of an unknown image", "x = input f32[n,h,h,2]; return average_pool2d(x) size=[3,3] padding=same strides=[2,2]", kUnchanged},
    {"a stride over one pixel", "x = input f32[n,h,h,2]; w = constant f32[2,1,1,2] random;"
     "return conv2d(x, w) padding=same strides=[2,2]", "conv2d"},
  });
}

TEST(Legalize, ComposesWhatLiteRtLacks) {
  ExpectLegalized(ForLiteRt, {
    "x = input f32[500]; return erf(mul(x, 6.0)), erfc(mul(x, 6.0)), erf(mul(x, 1e-6))",
    "x = input i64[9]; return sign(sub(x, i64[]=[1])), pow(x, i64[]=[5]), squared_difference(x, i64[]=[7])",
    "x = input f32[1,h,h,2]; w = constant f32[2,3,2,2] random; return conv2d(x, w) padding=same strides=[1,4]",
    "x = input f32[n,4,6,2,3]; return space_to_batch(x, [2,3,1], [[1,1],[0,3],[0,1]])",
    "y = input f32[n,6,2,3,2]; x = reshape(y, [-1,2,3,2,1]); return batch_to_space(x, [2,3,1], [[1,0],[0,2],[0,1]])",
    "x = input i64[n,2,3,2]; return resize_nearest(mul(x, i64[]=[-77777777777]), [5,2])",
    "x = input i64[n,7]; a = arg_max(x, 1); return a, arg_min(x, 0)",
    "x = input i64[5,2]; i = input i32[5]; return unsorted_segment_sum(x, sub(i, 1), 3)",
    "x = input f32[n,4,5]; i = input i32[3]; return strided_slice(x, i, [0,0,5], [1,1,1]) ellipsis_mask=1 new_axis_mask=2",
    "x = input f32[n,2,4,2,2,5]; i = input i32[2]; return strided_slice(x, i, [0,5], [1,2]) ellipsis_mask=1",
    "x = input f32[4,5]; i = input i32[3]; return strided_slice(x, i, [0,4,5], [1,1,1]) ellipsis_mask=1",
    "x = input f32[n,h,h,2]; return average_pool2d(x) size=[7,8] padding=same strides=[2,2]",
    "x = input f32[]; return range(x, 9.05, 0.7)",
    "x = input i16[4]; return unsorted_segment_max(x, [0,0,2,2], 3), unsorted_segment_min(x, [0,0,2,2], 3)",
    "x = input f32[2,4,3,2]; return space_to_batch(x, [2], [[1,1]])",
  });
}

TEST(SharedBuffers, AreSeparatedOnlyWhereLiteRtWouldOverwriteOne) {
  const std::string m = "x = input f32[n,6]; m = add(tanh(x), x); ";
  ExpectOperators(SeparateSharedBuffers, {
    {"a sum that is read again", m + "return exp(mul(reshape(m, [-1]), 2.0)), exp(m)", "tanh add reshape slice mul exp exp"},
    {"a reshape that is", "x = input f32[n,6]; m = reshape(tanh(x), [-1,3]); return exp(softmax(expand_dims(m, 0))), exp(m)",
     "tanh reshape expand_dims slice softmax exp exp"},
    {"five axes", m + "return exp(mul(reshape(m, [-1,1,2,3,1]), 2.0)), exp(m)",
     "tanh add reshape reshape slice shape reshape mul exp exp"},
    {"no second reader", m + "return exp(mul(reshape(m, [-1]), 2.0)), shape(m)", kUnchanged},
    {"no reshape", m + "return exp(mul(m, 2.0)), exp(m)", kUnchanged},
    {"a writer whose result is returned", m + "return mul(reshape(m, [-1]), 2.0), exp(m)", kUnchanged},
    {"a shared value that is returned", m + "return exp(mul(reshape(m, [-1]), 2.0)), m", kUnchanged},
    {"the first in its buffer", "x = input f32[n,6]; m = tanh(x); return exp(mul(reshape(m, [-1]), 2.0)), exp(m)", kUnchanged},
  });
}

TEST(Legalize, LowersRanks) {
  const std::string x = "x = input f32[n,2,3,2,m,2,3]; y = input f32[n,1,3,1,m,1,3];";
  for (const char* expression : {
      "tanh(x)", "mul(x, 2.0)", "add(x, y)", "less(y, x)", "select(less(y, 0.0), x, 1.0)", "softmax(x)",
      "l2_normalize(x)", "prelu(y, x)", "transpose(x, [0,1,4,5,6,2,3])", "transpose(x, [6,4,2,0,5,3,1])",
      "pad(x, [[0,0],[1,0],[0,0],[0,0],[2,1],[0,0],[0,1]], 2.0)", "slice(x, [0,1,0,0,0,0,1], [-1,1,2,-1,-1,2,-1])",
      "strided_slice(x, [0,1,2], [9,2,0], [1,1,-1]) shrink_mask=2", "mean(x, [1,4,5])", "squared_difference(x, y)",
      "reduce_max(x, [0,6]) keep_dims=true", "concat(x, x) axis=4", "batch_matmul(x, y) transpose_b=true",
      "fully_connected(x, [[1.0,2.0,3.0]]) keep_dims=true"}) {
    ExpectLegalized(ForLiteRt, {Cat(x, "return ", expression)});
  }
  ExpectLegalized(ForLiteRt, {
    x + "a, b, c = split(2, x) count=3; return a, c",
    "x = input f32[n,1,2,1,2]; y = input f32[m,2,1,2,1]; return pow(exp(x), y)",
  });
}

TEST(Legalize, ComposesWhatMicroLacks) {
  ExpectLegalized(ForMicro, {
    "y = input f32[500]; x = mul(y, 8.0); return gelu(x), gelu_tanh(x)",
    "x = input f32[2,3,2]; return tile(x, [2,1,3])",
    "x = input f32[9]; return pow(x, 3.0), pow(exp(x), -2.0), pow(exp(x), 1.7), pow(2.0, x)",
    "x = input i32[2,3]; return one_hot(x, 3, 2.0, -1.0) axis=1",
    "x = input f32[2,7,5]; return reduce_prod(x, [1,2]), reduce_any(less(x, -0.9), [1]), sign(x)",
    "x = input f32[3,2]; c = input bool[3]; return select_rows(c, x, neg(x))",
    "y = input i32[30]; x = sub(y, 2); return select(less(x, 0), add(x, 9), abs(x)), floor_div(x, -2), floor_mod(x, 3)",
    "x = input f32[9]; return clamp(mul(x, 2.0)) lo=-1 hi=1",
    "x = input f32[1,3,4,2]; return space_to_batch(x, [2,2], [[1,0],[0,2]])",
    "x = input f32[3,9]; return bucketize(x, [-0.5,0.0,0.7])",
    "x = input f32[]; return fill([2,3], x)",
    "x = input f32[2]; return concat(x, x, x, x, x, x, x, x, x, x, x, x)",
    "x = input f32[2,1,2,1,2,1]; return broadcast_to(x, [2,2,2,2,2,2])",
  });
}

TEST(Legalize, SpellsOutFakeQuantWhoseRangeIsComputed) {
  ExpectOperators(ForLiteRt, {
    {"a constant range", "x = input f32[99]; return fake_quant(x, -0.5, 0.7)", kUnchanged},
  });
  ExpectLegalized(ForLiteRt, {
    "x = input f32[99]; return fake_quant(x, reduce_min(x, [0]), reduce_max(x, [0])) bits=3",
    "x = input f32[99]; return fake_quant(x, 0.2, reduce_max(x, [0])) narrow_range=true bits=4",
    "x = input f32[3,40]; return fake_quant(x, reduce_min(x, [1]), [1.0,0.0,0.1]) axis=0",
  });
}
// clang-format on

TEST(Legalize, KeepsSlicesThatMayMissTheirAxisFromXnnpack) {
  const auto has_ellipsis = [](std::string_view shape, std::string_view bounds) {
    const Model model = ExpectKeepsNumbers(
        ForLiteRt, Cat("x = input f32", shape, "; return strided_slice(x, ", bounds, ", [1])"));
    return Print(model).find("ellipsis_mask") != std::string::npos;
  };
  EXPECT_TRUE(has_ellipsis("[n]", "[1], [-1]"));
  EXPECT_TRUE(has_ellipsis("[n]", "[-3], [9]"));
  EXPECT_FALSE(has_ellipsis("[n]", "[0], [2]"));
  EXPECT_FALSE(has_ellipsis("[5]", "[1], [-1]"));
}

TEST(Legalize, DividesLargeIntegersExactly) {
  Model model = GraphOf("x = input i64[6]; y = input i64[6]; return floor_div(x, y), div(x, y)");
  Must(ForLiteRt(model));
  const std::vector<int64_t> x{INT64_MAX, -9'007'199'254'740'993,    7,
                               -7,        1'000'000'000'000'000'003, 0};
  const std::vector<int64_t> y{1, 3, -2, 2, 1'000'000'007, 5};
  const std::vector<Tensor> results = RunModel(model, {Tensor::Of({6}, x), Tensor::Of({6}, y)});
  for (int i = 0; i < 6; ++i) {
    const bool rounds_down = x[i] % y[i] != 0 && (x[i] < 0) != (y[i] < 0);
    EXPECT_EQ(results[0].IntAt(i), x[i] / y[i] - (rounds_down ? 1 : 0));
    EXPECT_EQ(results[1].IntAt(i), x[i] / y[i]);
  }
}

TEST(Legalize, MultipliesIntegerMatrices) {
  Model model =
      GraphOf("x = input i32[2,2]; return batch_matmul(x, [[1,2],[3,4]]) transpose_b=true");
  Must(ForLiteRt(model));
  const std::vector<Tensor> results = RunModel(model, {Tensor::Of<int32_t>({2, 2}, {5, 6, 7, -8})});
  EXPECT_EQ(results[0].ToInts(), (Ints{17, 39, -9, -11}));
}

TEST(Legalize, KeepsTheTailsOfErf) {
  Model model = GraphOf("x = input f32[5]; return erf(x), erfc(x)");
  Must(ForLiteRt(model));
  const std::vector<float> x{-INFINITY, 1e-20F, 3, 8, INFINITY};
  const std::vector<Tensor> results = RunModel(model, {Tensor::Of({5}, x)});
  for (int i = 0; i < 5; ++i) {
    EXPECT_NEAR(results[0].NumberAt(i), std::erf(x[i]), 1e-6 * std::abs(std::erf(x[i])));
    EXPECT_NEAR(results[1].NumberAt(i), std::erfc(x[i]), 1e-5 * std::erfc(x[i]));
  }
}

TEST(Legalize, NamesEveryLayerThatCannotRun) {
  Model model = GraphOf(R"(
    x = input f32[8]
    i = input i64[8]
    best, where = top_k(x, 2)
    twice = add(i, i)
    return best, twice)");
  const absl::Status status = ForMicro(model);
  ExpectError(status, absl::StatusCode::kUnimplemented, "'best'");
  ExpectError(status, absl::StatusCode::kUnimplemented, "it has no top_k operator");
  ExpectError(status, absl::StatusCode::kUnimplemented, "its add takes no int64; use int32");
}

TEST(Legalize, RefusesUnknownShapesForMicro) {
  Model model = GraphOf("x = input f32[1,t]; return tanh(x)");
  ExpectError(ForMicro(model), absl::StatusCode::kUnimplemented, "every shape known");
}

}  // namespace
}  // namespace flatlite::testing
