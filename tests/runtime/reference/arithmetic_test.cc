// Expected values are worked out by hand.
#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "tests/runtime/reference/kernel_cases.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(ReferenceArithmetic, Unary) {
  ExpectKernelResults({
      {"abs([-2,3,-2147483648])", "[2,3,-2147483648]"},
      {"neg([1.5,-2.0])", "[-1.5,2.0]"},
      {"sign([-3,0,2])", "[-1,0,1]"},
      {"square([-3,65536])", "[9,0]"},
      {"exp(1.0), log(2.0), sqrt(9.0), rsqrt(4.0)", "2.7182818, 0.6931472, 3.0, 0.5"},
      {"sin(1.0), cos(1.0), tanh(1.0)", "0.841471, 0.5403023, 0.7615942"},
      {"erf(1.0), erfc(1.0)", "0.8427008, 0.1572992"},
      {"floor(-1.5), ceil(-1.5), round([0.5,1.5,-2.5])", "-2.0, -1.0, [0.0,2.0,-2.0]"},
      {"logistic([-200.0,1.0,200.0])", "[0.0,0.7310586,1.0]"},
      {"elu([-1.0,2.0])", "[-0.6321206,2.0]"},
      {"hard_swish([-4.0,1.5,4.0])", "[0.0,1.125,4.0]"},
      {"gelu(1.0), gelu_tanh(1.0)", "0.8413447, 0.841192"},
      {"logical_not([true,false]), zeros_like([1,2])", "[false,true], [0,0]"},
      {"clamp([-1.0,0.5,7.0]) lo=0 hi=6", "[0.0,0.5,6.0]"},
      {"clamp([-1,7]) lo=0", "[0,7]"},
      {"leaky_relu([-2.0,3.0]) alpha=0.25", "[-0.5,3.0]"},
  });
}

TEST(ReferenceArithmetic, Binary) {
  ExpectKernelResults({
      {"add([[10],[20]], [1,2,3])", "[[11,12,13],[21,22,23]]"},
      {"sub(1.0, [1.0,2,3,4,5,6,7,8,9])", "[0.0,-1,-2,-3,-4,-5,-6,-7,-8]"},
      {"div([2.0,4,6,8,10,12,14,16,18], 2.0) activation=relu6", "[1.0,2,3,4,5,6,6,6,6]"},
      {"mul(f32[2,9]=3, f32[9]=2)", "f32[2,9]=6"},
      {"add(2147483647, 1)", "-2147483648"},
      {"div([7,-7,-2147483648], [2,2,-1])", "[3,-3,-2147483648]"},
      {"floor_div([7,-7,7,-6], [2,2,-2,2])", "[3,-4,-4,-3]"},
      {"floor_mod([7,-7,7,-2147483648], [3,3,-3,-1])", "[1,2,-2,0]"},
      {"floor_div(-7.5, 2.0), floor_mod(-7.5, 2.0)", "-4.0, 0.5"},
      {"pow([2,-3,0], [10,3,0]), pow(4.0, -0.5)", "[1024,-27,1], 0.5"},
      {"maximum([1,5], 3), minimum([1.0,5.0], 3.0)", "[3,5], [1.0,3.0]"},
      {"squared_difference(1.0, 4.0), atan2(1.0, -1.0)", "9.0, 2.3561945"},
      {"prelu([-2.0,2.0], 0.5)", "[-1.0,2.0]"},
      {"less([1,2,3], 2), less_equal([1,2,3], 2)", "[true,false,false], [true,true,false]"},
      {"greater([1,2,3], 2), greater_equal([1,2,3], 2)", "[false,false,true], [false,true,true]"},
      {"equal([nan,1.0], [nan,1.0]), not_equal(true, false)", "[false,true], true"},
      {"logical_and([true,false], true), logical_or([true,false], false)",
       "[true,false], [true,false]"},
      {"bitwise_xor(6, 3), right_shift([-8,8,8], [1,40,-1])", "5, [-4,0,8]"},
      {"add_n([1,2], [10,20], [100,200])", "[111,222]"},
  });
  ExpectKernelErrors(absl::StatusCode::kDataLoss, {{"div([1,2], [1,0])", "divided by zero"},
                                                   {"floor_mod(1, 0)", "divided by zero"},
                                                   {"pow(2, -1)", "negative power"}});
  ExpectKernelErrors(absl::StatusCode::kUnimplemented,
                     {{"sin(1)", "no kernel from (int32)"}, {"add(true, true)", "no kernel"}});
}

TEST(ReferenceArithmetic, Casts) {
  ExpectKernelResults({
      {"cast([1.9,-1.9,1e20,-inf,nan]) to=i32", "[1,-1,2147483647,-2147483648,0]"},
      {"cast([257,-1]) to=u8", "u8[2]=[1,255]"},
      {"cast([0.0,0.5]) to=bool", "[false,true]"},
      {"cast([2049.0,2051.0]) to=f16", "f16[2]=[2048,2052]"},
      {"cast([257,259]) to=bf16", "bf16[2]=[256,260]"},
      {"cast(f16[1000]=1.5) to=f64", "f64[1000]=1.5"},
  });
}

TEST(ReferenceArithmetic, CastsBetweenEveryPairOfTypes) {
  for (int from = 0; from <= static_cast<int>(DType::kC64); ++from) {
    for (int to = 0; to <= static_cast<int>(DType::kC64); ++to) {
      const std::string text = Cat("a = cast([0,1]) to=", DType(from),
                                   "\nb = cast(a) to=", DType(to), "\nreturn cast(b) to=i32");
      EXPECT_EQ(RunModel(ModelOf(text), {})[0].ToInts(), Ints({0, 1})) << text;
    }
  }
}

TEST(ReferenceArithmetic, Reductions) {
  ExpectKernelResults({
      {"sum([[1,2,3],[4,5,6]], [0])", "[5,7,9]"},
      {"sum([[[1,2],[3,4]],[[5,6],[7,8]]], [0,-1,0]) keep_dims=true", "[[[14],[22]]]"},
      {"sum(f32[0,2]=0, [0]), sum([1,2], i32[0]=0)", "[0.0,0.0], [1,2]"},
      {"mean([[1.0,2.0],[4.0,8.0]], [1]), mean([-3,-4], [0])", "[1.5,6.0], -3"},
      {"reduce_prod([[2,3],[4,5]], [1])", "[6,20]"},
      {"reduce_max([[-1.0,-2.0],[3.0,4.0]], [1]), reduce_min([3,-2], [0])", "[-1.0,4.0], -2"},
      {"reduce_any([[true,false],[false,false]], [1])", "[true,false]"},
      {"reduce_all([[true,false],[true,true]], [0])", "[true,false]"},
      {"arg_max([[1,3,3],[5,4,5]], 1), arg_min([[1,5],[2,4]], 0)", "[1,0], [0,1]"},
      {"cumsum([[1,2],[3,4]], 0)", "[[1,2],[4,6]]"},
      {"cumsum([[1,2,3],[4,5,6]], 1) exclusive=true reverse=true", "[[5,3,0],[11,6,0]]"},
      {"top_k([[-1.0,3.0,-0.5,3.0]], 3)", "[[3.0,3.0,-0.5]], [[1,3,2]]"},
      {"bucketize([-3.0,0.0,0.5,9.0], [0.0,1.0,1.0])", "[0,1,1,3]"},
      {"unique([4,2,4,7,2])", "[4,2,7], [0,1,0,2,1]"},
      {"unsorted_segment_sum([[1,2],[3,4],[5,6]], [1,-1,1], 2)", "[[0,0],[6,8]]"},
      {"unsorted_segment_prod([2,3], [0,0], 2)", "[6,1]"},
      {"unsorted_segment_max([2,3], [1,1], 2)", "[-2147483648,3]"},
      {"unsorted_segment_min([2,3], [1,1], 2)", "[2147483647,2]"},
      {"segment_sum([1,2,4], [0,0,2])", "[3,0,4]"},
  });
}

TEST(ReferenceArithmetic, Convolutions) {
  ExpectKernelResults({
      {"conv2d(f32[1,2,3,1]=[1,2,3,4,5,6], f32[2,2,2,1]=[1,0,0,1,0,-1,0,0], [10.0,2.5]) "
       "activation=relu",
       "f32[1,1,2,2]=[16,0.5,18,0]"},
      {"conv2d(f32[1,1,4,1]=[1,2,3,4], f32[1,1,3,1]=[1,10,100]) padding=same strides=[1,2]",
       "f32[1,1,2,1]=[321,43]"},
      {"conv2d(f32[1,3,1,1]=[1,2,3], f32[1,2,1,1]=[1,10]) dilations=[2,1]", "f32[1,1,1,1]=31"},
      {"conv2d(f32[1,1,1,4]=[1,2,3,4], f32[2,1,1,2]=[1,10,2,20])", "f32[1,1,1,2]=[21,86]"},
      {"depthwise_conv2d(f32[1,1,2,2]=[1,2,3,4], f32[1,1,2,4]=[1,0,1,0,0,1,10,1])",
       "f32[1,1,1,4]=[1,3,42,4]"},
      {"transpose_conv2d([1,1,5,1], f32[1,1,3,1]=[1,2,3], f32[1,1,2,1]=[1,10], [0.5]) "
       "strides=[1,2]",
       "f32[1,1,5,1]=[1.5,2.5,13.5,20.5,30.5]"},
      {"conv3d(f32[1,2,1,1,1]=[1,2], f32[2,1,1,1,2]=[1,2,10,20])", "f32[1,1,1,1,2]=[21,42]"},
      {"transpose_conv3d([1,2,1,1,1], f32[2,1,1,1,2]=[1,2,3,4], f32[1,1,1,1,2]=[1,10])",
       "f32[1,2,1,1,1]=[21,43]"},
  });
}

TEST(ReferenceArithmetic, MatrixProducts) {
  ExpectKernelResults({
      {"fully_connected([[1.0,2,3,4,5]], [[1.0,1,1,1,1],[0.0,0,0,0,-1]], [1.0,1.0])",
       "[[16.0,-4.0]]"},
      {"batch_matmul([[[1.0,2.0]],[[3.0,4.0]]], [[1.0,2.0],[10.0,20.0]])",
       "[[[21.0,42.0]],[[43.0,86.0]]]"},
      {"batch_matmul([[1.0,2.0],[3.0,4.0]], [[1.0,10.0]]) transpose_a=true transpose_b=true",
       "[[31.0],[42.0]]"},
      {"batch_matmul(i8[2,2]=[127,-128,1,2], i8[1,2]=[127,-128]) transpose_b=true",
       "i32[2,1]=[32513,-129]"},
      {"batch_matmul(f32[2,0]=0, f32[0,2]=0)", "f32[2,2]=0"},
  });
}

TEST(ReferenceArithmetic, PoolsAndNormalizes) {
  ExpectKernelResults({
      {"max_pool2d(f32[1,1,3,1]=[-3,-2,-5]) size=[1,2] padding=same", "f32[1,1,3,1]=[-2,-2,-5]"},
      {"average_pool2d(f32[1,1,3,1]=[1,2,6]) size=[1,3] padding=same", "f32[1,1,3,1]=[1.5,3,4]"},
      {"l2_pool2d(f32[1,2,1,1]=[1,7]) size=[2,1]", "f32[1,1,1,1]=5"},
      {"softmax([[1000.0,1000.0],[0.0,0.5]]) beta=2", "[[0.5,0.5],[0.2689414,0.7310586]]"},
      {"log_softmax([0.0,1.0])", "[-1.3132617,-0.3132617]"},
      {"l2_normalize([[3.0,4.0],[0.0,0.0]])", "[[0.6,0.8],[0.0,0.0]]"},
      {"local_response_norm([1.0,2.0,2.0]) radius=1 bias=0 beta=1", "[0.2,0.2222222,0.25]"},
  });
}

TEST(ReferenceArithmetic, Signals) {
  ExpectKernelResults({
      {"resize_bilinear(f32[1,1,2,1]=[0,4], [1,4])", "f32[1,1,4,1]=[0,2,4,4]"},
      {"resize_bilinear(f32[1,2,1,1]=[0,4], [4,1]) half_pixel_centers=true",
       "f32[1,4,1,1]=[0,1,3,4]"},
      {"resize_bilinear(f32[1,1,2,1]=[0,4], [1,3]) align_corners=true", "f32[1,1,3,1]=[0,2,4]"},
      {"resize_nearest(i32[1,1,4,1]=[1,2,3,4], [1,2]) half_pixel_centers=true",
       "i32[1,1,2,1]=[2,4]"},
      {"real(rfft2d([[1.0,2.0,3.0]], [1,4])), imag(rfft2d([[1.0,2.0,3.0]], [1,4]))",
       "[[6.0,-2.0,2.0]], [[0.0,-2.0,0.0]]"},
      {"complex_abs(rfft2d([[1.0,2.0,9.0],[3.0,5.0,9.0]], [2,2]))", "[[11.0,3.0],[5.0,1.0]]"},
      {"non_max_suppression([[0.0,0,1,1],[1.0,1,0,0.1],[2.0,2,3,3]], [0.5,0.9,0.3], 3, 0.5, 0.0)",
       "[1,2,0], 2"},
      {"non_max_suppression([[0.0,0,1,1],[0.0,0,1,0.5]], [1.0,0.8], 2, 1.0, 0.0, 0.125)",
       "[0,1], [1.0,0.2943036], 2"},
  });
}

TEST(ReferenceArithmetic, RandomNumbersFollowTheirDistributions) {
  const std::vector<Tensor> moments = RunModel(ModelOf(R"(
    u = random_uniform([10001]) seed=1
    n = random_normal([10001]) seed=2
    c = multinomial([[0.0,-inf,1.0986123]], 10001) seed=3
    f = cast(c) to=f32
    return mean(u, [0]), mean(n, [0]), mean(square(n), [0]), mean(f, [0,1]))"),
                                               {});
  const std::vector<double> expected{0.5, 0, 1, 1.5};
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(moments[i].NumberAt(0), expected[i], 0.05);
}

}  // namespace
}  // namespace flatlite::testing
