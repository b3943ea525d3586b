#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "graph/text_form.h"
#include "support/text.h"
#include "tests/passes/expect_legalized.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

// clang-format off
TEST(Legalize, ComposesAndCasts) {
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
    {"a new axis", "x = input f32[n,4]; return strided_slice(x, [0,0,1], [0,0,3], [1,1,1]) ellipsis_mask=1 new_axis_mask=2",
     "strided_slice reshape"},
  });
}

TEST(Legalize, ComposesWhatLiteRtLacks) {
  ExpectLegalized(ForLiteRt, {
    {"x = input f32[500]; return erf(mul(x, 6.0)), erfc(mul(x, 6.0)), erf(mul(x, 1e-6))", "erf erfc", "tanh exp select"},
    {"x = input i64[9]; return sign(sub(x, i64[]=[1])), pow(x, i64[]=[5]), squared_difference(x, i64[]=[7])",
     "sign pow squared_difference square", "greater less mul"},
    {"x = input f32[n,4,6,2,3]; return space_to_batch(x, [2,3,1], [[1,1],[0,3],[0,1]])", "space_to_batch", "pad transpose"},
    {"y = input f32[n,6,2,3,2]; x = reshape(y, [-1,2,3,2,1]); return batch_to_space(x, [2,3,1], [[1,0],[0,2],[0,1]])",
     "batch_to_space", "transpose"},
    {"x = input i64[n,2,3,2]; return resize_nearest(mul(x, i64[]=[-77777777777]), [5,2])", "cast", "bitcast resize_nearest"},
    {"x = input i64[n,7]; a = arg_max(x, 1); return a, arg_min(x, 0)", "arg_min", "reduce_max reduce_min equal arg_max"},
    {"x = input i64[5,2]; i = input i32[5]; return unsorted_segment_sum(x, sub(i, 1), 3)", "unsorted_segment_sum", "scatter_nd"},
    {"x = input i16[4]; return unsorted_segment_max(x, [0,0,2,2], 3), unsorted_segment_min(x, [0,0,2,2], 3)", "", "cast maximum minimum"},
    {"x = input f32[2,4,3,2]; return space_to_batch(x, [2], [[1,1]])", "space_to_batch", "pad transpose"},
  });
}

TEST(Legalize, GivesASliceByComputedBoundsAnEntryForEachAxis) {
  for (const char* graph : {
      "x = input f32[n,4,5]; i = input i32[3]; return strided_slice(x, i, [0,0,5], [1,1,1]) ellipsis_mask=1 new_axis_mask=2",
      "x = input f32[n,2,4,2,2,5]; i = input i32[2]; return strided_slice(x, i, [0,5], [1,2]) ellipsis_mask=1",
      "x = input f32[4,5]; i = input i32[3]; return strided_slice(x, i, [0,4,5], [1,1,1]) ellipsis_mask=1"}) {
    const std::string text = Print(ExpectKeepsNumbers(ForLiteRt, graph));
    EXPECT_EQ(text.find("ellipsis_mask"), std::string::npos) << text;
    EXPECT_EQ(text.find("new_axis_mask"), std::string::npos) << text;
  }
}

// The operator must remain, on no more axes than LiteRT takes.
void ExpectLowered(const std::string& graph, std::string_view name, int max_rank) {
  SCOPED_TRACE(graph);
  const Model model = ExpectKeepsNumbers(ForLiteRt, graph);
  int count = 0;
  for (const Node& node : model.functions()[0]->nodes()) {
    if (node.op().name() != name) continue;
    ++count;
    for (const Value* input : node.inputs()) EXPECT_LE(input->rank(), max_rank);
    EXPECT_LE(node.output()->rank(), max_rank);
  }
  EXPECT_GT(count, 0);
}

TEST(Legalize, LowersRanks) {
  const std::string x = "x = input f32[n,2,3,2,m,2,3]; y = input f32[n,1,3,1,m,1,3];";
  const std::pair<std::string_view, int> cases[] = {
      {"tanh(x)", 6}, {"mul(x, 2.0)", 6}, {"add(x, y)", 6}, {"less(y, x)", 4}, {"select(less(y, 0.0), x, 1.0)", 5},
      {"softmax(x)", 6}, {"prelu(y, x)", 4}, {"transpose(x, [0,1,4,5,6,2,3])", 6},
      {"transpose(x, [6,4,2,0,5,3,1])", 6}, {"pad(x, [[0,0],[1,0],[0,0],[0,0],[2,1],[0,0],[0,1]], 2.0)", 5},
      {"slice(x, [0,1,0,0,0,0,1], [-1,1,2,-1,-1,2,-1])", 5}, {"strided_slice(x, [0,1,2], [9,2,0], [1,1,-1]) shrink_mask=2", 5},
      {"mean(x, [1,4,5])", 6}, {"reduce_max(x, [0,6]) keep_dims=true", 6},
      {"concat(x, x) axis=4", 6}, {"batch_matmul(x, y) transpose_b=true", 5},
      {"fully_connected(x, [[1.0,2.0,3.0]]) keep_dims=true", 6}};
  for (const auto& [expression, max_rank] : cases) {
    ExpectLowered(Cat(x, "return ", expression), expression.substr(0, expression.find('(')), max_rank);
  }
  ExpectLowered(x + "return squared_difference(x, y)", "sub", 6);
  ExpectLowered(x + "a, b, c = split(2, x) count=3; return a, c", "split", 6);
  ExpectLowered("x = input f32[n,1,2,1,2]; y = input f32[m,2,1,2,1]; return pow(exp(x), y)", "pow", 4);
  ExpectLegalized(ForMicro, {{"x = input f32[2,1,2,1,2,1]; return broadcast_to(x, [2,2,2,2,2,2])", "", "reshape broadcast_to"}});
}

TEST(Legalize, ComposesWhatMicroLacks) {
  ExpectLegalized(ForMicro, {
    {"y = input f32[500]; x = mul(y, 8.0); return gelu(x), gelu_tanh(x)", "gelu gelu_tanh", "logistic"},
    {"x = input f32[2,3,2]; return tile(x, [2,1,3])", "tile", "broadcast_to"},
    {"x = input f32[9]; return pow(x, 3.0), pow(exp(x), -2.0), pow(exp(x), 1.7), pow(2.0, x)", "pow", "mul div log"},
    {"x = input i32[2,3]; return one_hot(x, 3, 2.0, -1.0) axis=1", "one_hot", "equal select"},
    {"x = input f32[2,7,5]; return reduce_prod(x, [1,2]), reduce_any(less(x, -0.9), [1]), sign(x)",
     "reduce_prod reduce_any sign", "mul reduce_all greater"},
    {"x = input f32[3,2]; c = input bool[3]; return select_rows(c, x, neg(x))", "select_rows", "select"},
    {"y = input i32[30]; x = sub(y, 2); return select(less(x, 0), add(x, 9), abs(x)), floor_div(x, -2), floor_mod(x, 3)",
     "select abs floor_div floor_mod", "maximum div"},
    {"x = input f32[3,9]; return bucketize(x, [-0.5,0.0,0.7])", "bucketize", "less sum"},
    {"x = input f32[]; return fill([2,3], x)", "fill", "broadcast_to"},
  });
}

TEST(Legalize, ComposesFakeQuantWhoseRangeIsComputed) {
  ExpectOperators(ForLiteRt, {
    {"a constant range", "x = input f32[99]; return fake_quant(x, -0.5, 0.7)", kUnchanged},
  });
  ExpectLegalized(ForLiteRt, {
    {"x = input f32[99]; return fake_quant(x, reduce_min(x, [0]), reduce_max(x, [0])) bits=3", "fake_quant", "floor"},
    {"x = input f32[99]; return fake_quant(x, 0.2, reduce_max(x, [0])) narrow_range=true bits=4", "fake_quant", "floor"},
    {"x = input f32[3,40]; return fake_quant(x, reduce_min(x, [1]), [1.0,0.0,0.1]) axis=0", "fake_quant", "floor"},
  });
}
// clang-format on

TEST(Legalize, DividesLargeIntegersExactly) {
  Model model = ModelOf("x = input i64[6]; y = input i64[6]; return floor_div(x, y), div(x, y)");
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
      ModelOf("x = input i32[2,2]; return batch_matmul(x, [[1,2],[3,4]]) transpose_b=true");
  Must(ForLiteRt(model));
  const std::vector<Tensor> results = RunModel(model, {Tensor::Of<int32_t>({2, 2}, {5, 6, 7, -8})});
  EXPECT_EQ(results[0].ToInts(), (Ints{17, 39, -9, -11}));
}

TEST(Legalize, KeepsTheTailsOfErf) {
  Model model = ModelOf("x = input f32[5]; return erf(x), erfc(x)");
  Must(ForLiteRt(model));
  const std::vector<float> x{-INFINITY, 1e-20F, 3, 8, INFINITY};
  const std::vector<Tensor> results = RunModel(model, {Tensor::Of({5}, x)});
  for (int i = 0; i < 5; ++i) {
    EXPECT_NEAR(results[0].NumberAt(i), std::erf(x[i]), 1e-6 * std::abs(std::erf(x[i])));
    EXPECT_NEAR(results[1].NumberAt(i), std::erfc(x[i]), 1e-5 * std::erfc(x[i]));
  }
}

TEST(Legalize, NamesEveryLayerThatCannotRun) {
  Model model = ModelOf(R"(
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
  Model model = ModelOf("x = input f32[1,t]; return tanh(x)");
  ExpectError(ForMicro(model), absl::StatusCode::kUnimplemented, "every shape known");
}

}  // namespace
}  // namespace flatlite::testing
