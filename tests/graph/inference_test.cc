#include <gtest/gtest.h>

#include "graph/text_form.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

// The symbols n and t print as s1 and s2.
constexpr std::string_view kInferenceInputs = R"(
  x = input f32[n,4,6]
  sequence = input f32[n,t,6]
  image = input f32[n,9,8,4]
  any = input f32[*]
  index = input i32[]
  return )";

absl::StatusOr<std::string> InferredType(std::string_view expression) {
  FL_ASSIGN_OR_RETURN(const Model model, Parse(Cat(kInferenceInputs, expression)));
  return ToString(model.functions()[0]->outputs().back()->type());
}

TEST(Inference, GivesShapesWithTheirSymbols) {
  const std::pair<const char*, const char*> cases[] = {
      {"add(x, f32[4,1]=[0])", "f32[s1,4,6]"},
      {"add(x, sequence)", "f32[s1,4,6]"},
      {"less(any, 1.0)", "bool[*]"},
      {"reshape(x, [-1,6])", "f32[4*s1,6]"},
      {"reshape(reshape(sequence, [-1,6]), shape(sequence))", "f32[s1,s2,6]"},
      {"reshape(sequence, [-1,3])", "f32[2*s1*s2,3]"},
      {"reshape(x, pack(gather(shape(x), 0), -1))", "f32[s1,24]"},
      {"fill(pack(reduce_prod(shape(x), [0])), 1.0)", "f32[24*s1]"},
      {"fill(strided_slice(shape(sequence), [0], [2], [1]), true)", "bool[s1,s2]"},
      {"range(0, gather(shape(sequence), 1), 1)", "i32[s2]"},
      {"range(10, 1, -4)", "i32[3]"},
      {"concat(sequence, sequence) axis=1", "f32[s1,2*s2,6]"},
      {"strided_slice(x, [0,-1], [0,0], [1,-2]) ellipsis_mask=1 end_mask=2", "f32[s1,4,3]"},
      {"strided_slice(x, [0,0,1], [0,0,2], [1,1,1]) begin_mask=1 end_mask=1 new_axis_mask=2 "
       "shrink_mask=4",
       "f32[s1,1,6]"},
      {"slice(x, [0,1,0], [-1,-1,2])", "f32[s1,3,2]"},
      {"split_v(x, [1,-1], 2) count=2", "f32[s1,4,5]"},
      {"conv2d(image, f32[6,3,3,2]=[0]) padding=same strides=[2,2]", "f32[s1,5,4,6]"},
      {"depthwise_conv2d(image, f32[1,3,3,8]=[0]) dilations=[2,2]", "f32[s1,5,4,8]"},
      {"transpose_conv2d(pack(index, 18, 16, 2), f32[2,2,2,4]=[0], image) strides=[2,2]",
       "f32[s1,18,16,2]"},
      {"fully_connected(sequence, f32[5,6]=[0]) keep_dims=true", "f32[s1,s2,5]"},
      {"fully_connected(x, f32[5,6]=[0])", "f32[4*s1,5]"},
      {"batch_matmul(x, sequence) transpose_b=true", "f32[s1,4,s2]"},
      {"mean(image, [1,-2]) keep_dims=true", "f32[s1,1,1,4]"},
      {"gather(x, i32[2,3]=[0]) axis=1", "f32[s1,2,3,6]"},
      {"space_to_batch(image, [2,2], [[0,1],[0,0]])", "f32[4*s1,5,4,4]"},
      {"rfft2d(x, [1,8])", "c64[s1,1,5]"},
      {"transpose(i8[2,1]{1:0,2:0@0}=[1], [1,0])", "i8[1,2]{1:0,2:0@1}"},
  };
  for (const auto& [expression, type] : cases) {
    EXPECT_EQ(Must(InferredType(expression)), type) << expression;
  }
}

TEST(Inference, TakesNeitherOfTwoSymbolsThatMayBroadcast) {
  const Model model = ModelOf("a = input f32[n]\nb = input f32[m]\nreturn add(a, b)");
  const Function& main = *model.functions()[0];
  EXPECT_NE(main.outputs()[0]->dim(0), main.inputs()[0]->dim(0));
  EXPECT_NE(main.outputs()[0]->dim(0), main.inputs()[1]->dim(0));
}

TEST(Inference, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"add(x, f32[5]=[0])", "do not broadcast"},
      {"add(x, index)", "float32 and int32"},
      {"add(x)", "cannot take 1 operand"},
      {"reshape(f32[6]=[0], [-1,4])", "cannot become"},
      {"reshape(x, [-1,-1])", "cannot become"},
      {"transpose(x, [0,1,1])", "no permutation"},
      {"sum(x, [3])", "axis 3 is outside rank 3"},
      {"conv2d(image, f32[6,3,3,3]=[0])", "channels"},
      {"conv2d(image, f32[6,3,3,4]=[0]) strides=[0,1]", "strides"},
      {"conv2d(image, f32[6,3,3,4]=[0], f32[5]=[0])", "bias"},
      {"transpose_conv2d([1,30,16,2], f32[2,2,2,4]=[0], image) strides=[2,2]", "does not fit"},
      {"transpose_conv2d([1,1,1,1], f32[1,1,1,0]=[0], f32[1,1,1,0]=[0])", "channels"},
      {"strided_slice(x, [0,4], [0,5], [1,1]) shrink_mask=2", "index 4 is outside"},
      {"strided_slice(x, [0], [1], [0])", "stride is 0"},
      {"slice(x, [0,3,0], [-1,2,1])", "does not fit"},
      {"split(1, x) count=3", "does not divide"},
      {"pad(x, [[0,0],[-1,0],[0,0]])", "paddings"},
      {"mirror_pad(x, [[0,0],[4,0],[0,0]])", "too large to mirror"},
      {"range(0, 5, -1)", "leads away"},
      {"fill([-2], 1.0)", "dimension of -2"},
      {"top_k(x, 7)", "no 7 largest"},
  };
  for (const auto& [expression, words] : cases) {
    SCOPED_TRACE(expression);
    ExpectError(InferredType(expression).status(), absl::StatusCode::kDataLoss, words);
  }
}

TEST(Inference, HoldsResultsToTheLimits) {
  EXPECT_TRUE(InferredType("fill([1,1,1,1,1,1,1,1], 0.0)").ok());
  EXPECT_TRUE(InferredType("fill(i64[1]=[2147483647], 0.0)").ok());
  EXPECT_TRUE(InferredType("fill([1048576,1048576], 0.0)").ok());
  EXPECT_TRUE(InferredType("unpack(any) count=65536").ok());
  for (const char* expression : {"fill([1,1,1,1,1,1,1,1,1], 0.0)", "fill(i64[1]=[2147483648], 0.0)",
                                 "fill([1048576,1048577], 0.0)", "fill([0,1048576,1048577], 0.0)",
                                 "unpack(any) count=65537"}) {
    ExpectError(InferredType(expression).status(), absl::StatusCode::kUnimplemented, "limit");
  }
}

}  // namespace
}  // namespace flatlite::testing
