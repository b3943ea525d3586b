#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "runtime/kernels/reference/fixed_point.h"
#include "tests/runtime/reference/kernel_cases.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(FixedPoint, SplitsMultipliers) {
  const auto parts = [](double real) {
    const Multiplier multiplier = QuantizeMultiplier(real);
    return Ints{multiplier.fraction, multiplier.shift};
  };
  EXPECT_EQ(parts(0.375), Ints({3 << 29, -1}));
  EXPECT_EQ(parts(1 - 0x1p-40), Ints({1 << 30, 1}));
  EXPECT_EQ(parts(0x1p-33), Ints({0, 0}));
  EXPECT_EQ(parts(1e300), Ints({INT32_MAX, 30}));
}

TEST(FixedPoint, RoundsTwice) {
  // 5 / 4 is 2.5 halves, which go up to 3, and 1.5 then goes away from zero.
  EXPECT_EQ(Rescale(5, QuantizeMultiplier(0.25)), 2);
  EXPECT_EQ(Rescale(-5, QuantizeMultiplier(0.25)), -1);
  EXPECT_EQ(Rescale(-6, QuantizeMultiplier(0.25)), -2);
  EXPECT_EQ(RescaleWide(5, QuantizeMultiplier(0.25)), 1);
  EXPECT_EQ(RescaleWide(-6, QuantizeMultiplier(0.25)), -1);
}

// The values of the next four tests are recorded from TensorFlow 2.19.1's reference kernels.
TEST(ReferenceQuantized, UnaryAsRecorded) {
  ExpectKernelResults({
      {"abs(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.02:-128}",
       "i8[6]=[54,-63,-126,-117,-68,73]"},
      {"abs(i16[5]{0.0002}=[-32768,-5000,-1,777,20000]) -> {0.0003}",
       "i16[5]=[21845,3333,1,518,13333]"},
      {"exp(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.2:-128}",
       "i8[6]=[-128,-127,-123,-122,-111,127]"},
      {"exp(i16[5]{0.0002}=[-32768,-5000,-1,777,20000]) -> {0.002}",
       "i16[5]=[1,185,500,583,27295]"},
      {"logistic(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.00390625:-128}",
       "i8[6]=[-121,-73,-2,13,69,123]"},
      {"logistic(i16[5]{0.0002}=[-32768,-5000,-1,777,20000]) -> {3.0517578125e-05}",
       "i16[5]=[47,8812,16383,17654,32178]"},
      {"tanh(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.0078125}",
       "i8[6]=[-128,-110,-4,26,107,127]"},
      {"tanh(i16[5]{0.0002}=[-32768,-5000,-1,777,20000]) -> {3.0517578125e-05}",
       "i16[5]=[-32767,-24956,-5,5050,32746]"},
      {"elu(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.02:-77}",
       "i8[6]=[-126,-113,-78,-66,-17,124]"},
      {"hard_swish(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.017:-105}",
       "i8[6]=[-105,-127,-106,-98,-56,127]"},
      {"gelu(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.017:-110}",
       "i8[6]=[-110,-117,-111,-103,-48,126]"},
      {"log(i8[5]{0.03:-128}=[-128,-127,-100,0,127]) -> {0.03:-60}", "i8[5]=[-128,-128,-66,-15,8]"},
      {"log(i16[4]{0.0002}=[0,1,777,20000]) -> {0.0003}", "i16[4]=[-28796,-28666,-6206,4621]"},
      {"rsqrt(i8[5]{0.03:-128}=[-128,-127,-100,0,127]) -> {0.03:-60}",
       "i8[5]=[127,127,-24,-43,-48]"},
      {"rsqrt(i16[4]{0.0002}=[0,1,777,20000]) -> {0.0003}", "i16[4]=[32767,32671,8455,1667]"},
      // From a build with FMA. One without gives 27841 and 20938.
      {"rsqrt(i16[2]{0.0002}=[7168,12672]) -> {0.00003}", "i16[2]=[27840,20939]"},
      {"clamp(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) lo=0 hi=6 -> {0.05:-100}",
       "i8[6]=[-100,-100,-100,-96,-76,-20]"},
      {"leaky_relu(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) alpha=0.3 -> {0.02:-80}",
       "i8[6]=[-128,-100,-81,-69,-20,121]"},
  });
}

TEST(ReferenceQuantized, NormalizesAsRecorded) {
  ExpectKernelResults({
      {"softmax(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.00390625:-128}",
       "i8[6]=[-128,-127,-124,-123,-114,104]"},
      {"softmax(i16[5]{0.0002}=[-32768,-5000,-1,777,20000]) -> {3.0517578125e-05}",
       "i16[5]=[2,211,573,670,31311]"},
      {"log_softmax(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.0625:127}",
       "i8[6]=[3,40,61,64,80,125]"},
      {"l2_normalize(i8[6]{0.03:-7}=[-128,-50,-8,0,33,127]) -> {0.0078125}",
       "i8[6]=[-82,-29,-1,5,27,90]"},
  });
}

TEST(ReferenceQuantized, CombinesAsRecorded) {
  ExpectKernelResults({
      {"add(i8[4]{0.03:-7}=[-128,-8,33,127], i8[4]{0.07:11}=[100,-50,12,3]) -> {0.11:-3}",
       "i8[4]=[21,-42,9,28]"},
      {"sub(i8[4]{0.03:-7}=[-128,-8,33,127], i8[4]{0.07:11}=[100,-50,12,3]) -> {0.11:-3}",
       "i8[4]=[-93,36,7,39]"},
      {"mul(i8[4]{0.03:-7}=[-128,-8,33,127], i8[4]{0.07:11}=[100,-50,12,3]) -> {0.11:-3}",
       "i8[4]=[-128,-2,-2,-23]"},
      {"squared_difference(i8[4]{0.03:-7}=[-128,-8,33,127], i8[4]{0.07:11}=[100,-50,12,3]) -> "
       "{0.11:-3}",
       "i8[4]=[127,127,9,127]"},
      {"prelu(i8[4]{0.03:-7}=[-128,-8,33,127], i8[4]{0.07:11}=[100,-50,12,3]) -> {0.11:-3}",
       "i8[4]=[-128,-2,8,34]"},
      {"less(i8[4]{0.03:-7}=[-128,-8,33,127], i8[4]{0.07:11}=[100,-50,12,3])",
       "bool[4]=[true,false,false,false]"},
      {"add(i16[5]{0.0002}=[-32768,-5000,-1,777,20000], i16[1]{0.0007}=[1234]) -> {0.0003}",
       "i16[5]=[-18966,-454,2879,3397,16213]"},
      {"mean(i8[2,3]{0.03:-7}=[-128,-50,-8,0,33,127], [1]) -> {0.02:5}", "i8[2]=[-77,96]"},
      {"reduce_prod(i8[2,3]{0.03:-7}=[-128,-50,-8,0,33,127], [1]) -> {0.02:5}", "i8[2]=[-2,56]"},
      {"resize_bilinear(i8[1,1,3,1]{1}=[-100,7,90], [1,7]) half_pixel_centers=true -> {1}",
       "i8[1,1,7,1]=[-100,-85,-39,7,43,78,90]"},
  });
}

TEST(ReferenceRandom, DrawsAsRecorded) {
  ExpectKernelResults({
      {"random_uniform([5]) seed=7 seed2=9",
       "[0.5363449,0.47323656,0.46388888,0.517418,0.7000724]"},
      {"random_normal([5]) seed=7 seed2=9",
       "[0.1868204,-1.1004789,-0.13537489,-1.2320284,-0.8370753]"},
  });
}

// The values from here on are worked out by hand.
TEST(ReferenceQuantized, GoesBetweenRealsAndLevels) {
  ExpectKernelResults({
      {"quantize([0.25,-0.25,0.7,inf,-1e30]) -> {0.5:1}", "i8[5]=[2,0,2,127,-128]"},
      {"quantize([[1.0,1.0]]) to=u8 -> {0.5:10,0.25:20@1}", "u8[1,2]=[12,24]"},
      {"quantize(i8[2]{1:-128}=[-128,127]) to=u8 -> {1:0}", "u8[2]=[0,255]"},
      {"quantize(i16[2]{0.25}=[8,-32768]) -> {1:1}", "i8[2]=[3,-128]"},
      {"dequantize(i8[2,2]{0.5:1,2:0@0}=[3,-1,3,-1])", "[[1.0,-1.0],[6.0,-2.0]]"},
      {"dequantize(i32[1]{0.5}=100001), dequantize(f16[1]=0.375)", "[50000.5], [0.375]"},
      {"fake_quant([-5.0,0.5,1.49,300.0], 1.0, 256.0)", "[0.0,1.0,1.0,255.0]"},
      {"fake_quant([[0.8,0.8]], [0.0,0.0], [3.0,1.0]) bits=2", "[[1.0,0.6666667]]"},
  });
}

TEST(ReferenceQuantized, WeighsAndPools) {
  ExpectKernelResults({
      // The sums are 2 * 3 + 4 * -1 + 8 and 2 * 1 + 4 * 2 - 50.
      {"conv2d(i8[1,1,2,1]{0.5:1}=[3,5], i8[2,1,2,1]{1,0.5@0}=[3,-1,1,2], [8,-50]) -> {1:-3}",
       "i8[1,1,1,2]=[2,-13]"},
      {"depthwise_conv2d(i8[1,1,1,2]{1:9}=[10,90], i8[1,1,3,2]{1}=[9,9,2,3,9,9]) padding=same "
       "activation=relu6 -> {0.5:-128}",
       "i8[1,1,1,2]=[-124,-116]"},
      {"fully_connected(u8[1,2]{1:128}=[130,125], u8[1,2]{1:100}=[110,90]) -> {2:5}", "u8[1,1]=30"},
      {"fully_connected(i16[1,2]{1}=[30000,30000], i8[1,2]{1}=[100,100], i64[1]=4294967296) -> "
       "{262144}",
       "i16[1,1]=16407"},
      {"batch_matmul(i8[1,2]{1:1}=[2,3], i8[2,1]{1:-1}=[3,4]) -> {2:0}", "i8[1,1]=7"},
      {"average_pool2d(i8[1,1,2,2]{1:7}=[1,-1,2,-2]) size=[1,2]", "i8[1,1,1,2]=[2,-2]"},
      {"sum(i8[3]{0.5:-10}=[0,10,20], [0]) -> {2:1}", "i8[]=16"},
  });
}

TEST(ReferenceQuantized, HybridKernelsRoundTheirInput) {
  ExpectKernelResults({
      // Symmetric, the first row has steps of 1 and the second of 2.
      {"fully_connected([[127.0,1.4],[-254.0,3.2]], i8[1,2]{0.5}=[1,10], [0.25])",
       "[[68.75],[-106.75]]"},
      {"fully_connected([[255.0,1.4]], i8[1,2]{0.5}=[1,10]) asymmetric_inputs=true", "[[132.5]]"},
      {"batch_matmul([[127.0,0.0],[1.4,0.0]], i8[2,1]{1}=[1,10]) transpose_a=true",
       "[[137.0],[0.0]]"},
      {"conv2d(f32[1,1,2,1]=[255,1.4], i8[2,1,1,1]{1,2@0}=[1,3])", "f32[1,1,2,2]=[255,1530,1,6]"},
  });
}

TEST(ReferenceQuantized, RefusesWhatItCannotCompute) {
  ExpectKernelErrors(absl::StatusCode::kUnimplemented,
                     {
                         {"sin(i8[1]{1}=0)", "no kernel from (quantized int8)"},
                         {"add(i8[2]{1,2@0}=0, i8[2]{1}=0)", "per-channel int8"},
                         {"concat(i8[1]{1}=0, i8[1]{2}=0)", "share one scale"},
                         {"softmax(i8[1]{1}=0) -> {0.5:-128}", "must have scale"},
                         {"conv2d(i8[1,1,1,1]{1}=0, i8[1,1,1,1]{1:3}=0)", "zero point of 0"},
                         {"fully_connected(i8[1,2]{1}=0, i8[2,2]{1,2@1}=0)", "scales along axis 1"},
                         {"fully_connected(i8[1,1]{1}=0, i8[1,1]{1}=0, [1.0])", "no kernel"},
                     });
}

// Takes each "Q" for random parameters, from the smallest scale to the largest.
std::string WithExtremeParameters(std::string_view call, DType dtype, std::mt19937& bits) {
  const std::vector<float> scales{1e-44F, 1e-20F, 1e-7F, 0.003F, 1, 300, 1e9F, 1e20F, 3e38F};
  const Ints zero_points = dtype == DType::kI16 ? Ints{0} : Ints{-128, 0, 127};
  std::string text;
  for (const char letter : call) {
    const float scale = scales[bits() % scales.size()];
    if (letter == 'Q') {
      text += Cat("{", scale, ":", zero_points[bits() % zero_points.size()], "}");
    } else if (letter == 'W') {
      text += Cat("{", scale, "}");
    } else {
      text += letter == 'T' ? std::string(ToString(dtype)) : std::string(1, letter);
    }
  }
  return text;
}

// Under the sanitizers, this also shows that no parameters lead to undefined behaviour.
TEST(ReferenceQuantized, BothKernelSetsAgreeOnExtremeParameters) {
  std::mt19937 bits(1);
  for (const DType dtype : {DType::kI8, DType::kI16}) {
    const bool wide = dtype == DType::kI16;
    std::vector<std::string> calls{
        Cat("softmax(x) -> ", wide ? "{3.0517578e-5}" : "{0.00390625:-128}"),
        "logistic(x) -> {3.0517578e-5}",
        "tanh(x) -> {3.0517578e-5}",
        "conv2d(x, w, b) activation=relu6 -> Q",
        "depthwise_conv2d(x, w) padding=same -> Q",
        "batch_matmul(x, y) transpose_b=true -> Q",
        "average_pool2d(x) size=[2,2] activation=relu_n1_to_1 -> Q",
        "mean(x, [1,2]) -> Q",
        "sum(x, [3]) -> Q",
        "reduce_prod(x, [1,2]) -> Q",
        "clamp(x) lo=-1 hi=1 -> Q",
        "leaky_relu(x) alpha=-3 -> Q",
        "quantize(dequantize(x)) to=T -> Q",
        "less(x, y)",
    };
    for (const char* name : {"abs", "exp", "log", "rsqrt", "elu", "gelu"}) {
      calls.push_back(Cat(name, "(x) -> Q"));
    }
    for (const char* name : {"add", "sub", "mul", "squared_difference", "prelu"}) {
      calls.push_back(Cat(name, "(x, y) -> Q"));
    }
    if (!wide) {
      calls.insert(calls.end(), {"log_softmax(x) -> {0.0625:127}", "l2_normalize(x) -> {0.0078125}",
                                 "hard_swish(x) -> {3e38}", "quantize(x) -> Q"});
    }
    for (int trial = 0; trial < 40; ++trial) {
      for (const std::string& call : calls) {
        const std::string text = WithExtremeParameters(
            Cat("x = input T[1,3,3,9]Q\ny = input T[3,9]Q\nw = constant i8[1,2,2,9]W\n",
                "b = constant ", wide ? "i64[1] [9e18]" : "i32[1] [2147483647]", "\nreturn ", call),
            dtype, bits);
        const Model model = ModelOf(text);
        const std::vector<Tensor> inputs = RandomInputs(model, trial);
        ASSERT_TRUE(
            Identical(RunModel(model, inputs, KernelSet::kFast)[0], RunModel(model, inputs)[0]))
            << text;
      }
    }
  }
}

}  // namespace
}  // namespace flatlite::testing
