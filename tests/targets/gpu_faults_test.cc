// What every file for LiteRT avoids. tests/conformance/test_gpu.py runs such forms on the GPU.
#include <gtest/gtest.h>

#include "targets/gpu/gpu.h"
#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

// clang-format off
TEST(GpuFaults, OfSingleOperatorsAreSpelledAround) {
  ExpectOperators(WrittenFor(LiteRtTarget()), {
    {"a slope above 1", "x = input f32[n,4]; return leaky_relu(x) alpha=1.7", "mul minimum"},
    {"a negative slope", "x = input f32[n,4]; return leaky_relu(x) alpha=-0.5", "mul maximum"},
    {"a usual slope", "x = input f32[n,4]; return leaky_relu(x) alpha=0.3", kUnchanged},
    {"six channels reversed", "x = input f32[n,6]; return reverse(x, [1])", "reshape reverse reshape"},
    {"eight channels reversed", "x = input f32[n,8]; return reverse(x, [1])", kUnchanged},
    {"rows reversed", "x = input f32[6,6]; return reverse(x, [0])", kUnchanged},
    {"the largest three", "x = input f32[n,6]; a, b = top_k(x, 3); return a, b", "reshape top_k reshape reshape"},
    {"the largest integers", "x = input i32[n,6]; a, b = top_k(x, 3); return a, b", kUnchanged},
    {"an int32 index", "x = input f32[n,6]; return arg_max(x, 1) to=i32", "arg_max cast"},
    {"an int64 index", "x = input f32[n,6]; return arg_max(x, 1) to=i64", kUnchanged},
    {"the bits of a float", "x = input f32[n,6]; return bitcast(x) to=i32", "reshape bitcast reshape"},
    {"a cast to half", "x = input f32[n,6]; h = cast(x) to=f16; return cast(h)", "reshape cast reshape cast"},
    {"three axes padded", "x = input f32[n,4,6]; return pad(x, [[0,0],[1,2],[0,1]])", "reshape pad reshape"},
    {"an image padded", "x = input f32[n,4,6,2]; return pad(x, [[0,0],[1,2],[0,1],[0,0]])", kUnchanged},
    {"a matrix padded", "x = input f32[n,6]; return pad(x, [[0,0],[1,2]])", kUnchanged},
    {"integers padded", "x = input i32[n,4,6,2]; return pad(x, [[0,0],[1,2],[0,1],[0,0]])", "reshape pad reshape"},
    {"three axes mirrored", "x = input f32[n,4,6]; return mirror_pad(x, [[0,0],[1,2],[0,1]])", "reshape mirror_pad reshape"},
    {"a maximum behind a mask", "x = input f32[n,4]; return reduce_max(select(bool[1,4]=[0,1,1,1], x, -inf), [1])", "select reshape reduce_max reshape"},
    {"a maximum behind a finite one", "x = input f32[n,4]; return reduce_max(select(bool[1,4]=[0,1,1,1], x, -9.0), [1])", kUnchanged},
    {"a unit length", "x = input f32[n,4]; return l2_normalize(x)", "mul sum maximum rsqrt mul"},
    {"a unit length behind a factor", "x = input f32[n,4]; return l2_normalize(mul(x, 1000.0))", "mul sum maximum rsqrt mul"},
    {"and behind a negative one", "x = input f32[n,4]; return l2_normalize(mul(x, -2.0))", "mul mul sum maximum rsqrt mul"},
    {"an odd image enlarged", "x = input f32[1,3,3,2]; w = constant f32[4,3,3,2] random; return transpose_conv2d([1,6,6,4], w, x) padding=same strides=[2,2]", "transpose_conv2d slice"},
    {"an even image enlarged", "x = input f32[1,4,4,2]; w = constant f32[4,3,3,2] random; return transpose_conv2d([1,8,8,4], w, x) padding=same strides=[2,2]", kUnchanged},
    {"a row written", "x = input f32[4,6]; r = input f32[1,6]; i = input i32[]; return dynamic_update_slice(x, r, pack(i, 0))", "reshape reshape pack dynamic_update_slice reshape"},
    {"a column written", "x = input f32[4,6]; r = input f32[4,1]; i = input i32[]; return dynamic_update_slice(x, r, pack(0, i))", kUnchanged},
  });
}

TEST(GpuFaults, OfInt8WeightsAreSpelledAround) {
  ExpectOperators(WrittenFor(LiteRtTarget()), {
    {"int8 weights widened", "x = input f32[n,3,2]; return fully_connected(x, dequantize(i8[2,2]{0.5:0,0.25:0@0}=[1,2,3,4])) keep_dims=true", "reshape dequantize conv2d reshape"},
    {"a strided shortcut in int8", "x = input f32[n,5,4,2]; q = quantize(x) to=i8 -> {0.02:-7}; y = conv2d(q, i8[2,1,1,2]{0.5:0}=[1,-2,3,4], i32[2]{0.01:0}=[9,-9]) padding=same strides=[2,2] activation=relu -> {0.05:-128}; return dequantize(y)", "quantize depthwise_conv2d conv2d dequantize"},
    {"a strided shortcut with int8 weights", "x = input f32[1,1,9,2]; return conv2d(sign(x), i8[2,1,1,2]{0.5:0}=[1,-2,3,4], [0.0,1.0]) strides=[1,2]", "sign dequantize depthwise_conv2d conv2d"},
    {"a shortcut with no stride", "x = input f32[1,4,4,2]; return conv2d(x, i8[2,1,1,2]{0.5:0}=[1,-2,3,4], [0.0,1.0])", kUnchanged},
    {"a wider strided filter", "x = input f32[1,4,4,1]; return conv2d(x, i8[1,2,2,1]{0.5:0}=[1,-2,3,4], [0.0]) strides=[2,2]", kUnchanged},
    {"a strided shortcut in float", "x = input f32[1,4,4,2]; w = constant f32[2,1,1,2] random; return conv2d(x, w, [0.0,1.0]) strides=[2,2]", kUnchanged},
    {"a 1x1 convolution in groups", "x = input f32[n,3,2,4]; q = quantize(x) to=i8 -> {0.02:-7}; y = conv2d(q, i8[4,1,1,2]{0.5:0,0.25:0,1:0,0.125:0@0}=[1,-2,3,4,2,1,-5,6], i32[4]{0.01:0,0.005:0,0.02:0,0.0025:0@0}=[9,-9,30,70]) -> {0.05:3}; return dequantize(y)", "quantize slice conv2d slice conv2d concat dequantize"},
    {"a wider filter in groups", "x = input f32[n,3,2,2]; q = quantize(x) to=i8 -> {0.02:-7}; y = conv2d(q, i8[2,2,1,1]{0.5:0}=[1,-2,3,4], i32[2]{0.01:0}=[9,-9]) -> {0.05:3}; return dequantize(y)", kUnchanged},
    {"widened weights in groups", "x = input f32[n,3,3,2]; return conv2d(x, dequantize(i8[2,2,1,1]{0.5:0,0.25:0@0}=[1,-2,3,4]), [0.0,1.0])", "conv2d"},
    {"widened weights in one group", "x = input f32[n,3,3,1]; return conv2d(x, dequantize(i8[2,2,1,1]{0.5:0,0.25:0@0}=[1,-2,3,4]), [0.0,1.0])", kUnchanged},
    {"widened weights with a multiplier", "x = input f32[n,3,3,1]; return depthwise_conv2d(x, dequantize(i8[1,2,1,2]{0.5:0}=[1,-2,3,4]), [0.0,1.0])", "depthwise_conv2d"},
    {"widened weights with no multiplier", "x = input f32[n,3,3,2]; return depthwise_conv2d(x, dequantize(i8[1,2,1,2]{0.5:0}=[1,-2,3,4]), [0.0,1.0])", kUnchanged},
  });
}

TEST(GpuFaults, ThatOnlyStopItCostBytesOnlyWhereItIsTheTarget) {
  constexpr char kWidened[] = "x = input f32[2,3,2]; return batch_matmul(x, dequantize(i8[2,2,1]{0.5:0}=[1,2,3,4]))";
  ExpectOperators(WrittenFor(LiteRtTarget()), {{"int8 weights", kWidened, kUnchanged}});
  ExpectOperators(WrittenFor(GpuTarget()), {
    {"int8 weights", kWidened, "batch_matmul"},
    {"computed factors", "x = input f32[2,3,2]; y = input f32[2,2,1]; return batch_matmul(x, y)", kUnchanged},
  });
}

TEST(GpuFaults, OfOperandsAreSpelledAround) {
  ExpectOperators(WrittenFor(LiteRtTarget()), {
    {"a constant vector", "x = input f32[6]; c = constant f32[6] random; return sub(c, x)", "reshape sub reshape"},
    {"a constant matrix", "x = input f32[3,6]; c = constant f32[3,6] random; return mul(x, c)", "reshape mul reshape"},
    {"a constant for each channel", "x = input f32[n,6]; c = constant f32[6] random; return mul(x, c)", kUnchanged},
    {"a constant for each place", "x = input f32[n,3,6]; c = constant f32[1,3,6] random; return add(x, c)", kUnchanged},
    {"a constant batch", "x = input f32[1,2,3,4]; c = constant f32[2,2,3,4] random; return add(x, c)", "concat add"},
    {"a scalar", "x = input f32[6]; return mul(x, 2.0)", kUnchanged},
    {"integers for each column", "x = input i32[n,2]; return mul(x, [3,1])", "mul"},
    {"integers ahead", "x = input i32[n,2]; return less([2,1], x)", "minimum maximum less"},
    {"a constant base", "x = input f32[n,2]; return pow(2.0, x)", "minimum maximum pow"},
    {"a condition with fewer axes", "c = input bool[6]; x = input f32[n,6]; return select(c, x, 0.0)", "reshape select"},
    {"a condition with as many", "c = input bool[1,6]; x = input f32[n,6]; return select(c, x, 0.0)", kUnchanged},
    {"a matrix times itself", "x = input f32[n,3,3]; return batch_matmul(x, x)", "reshape batch_matmul"},
    {"a square", "x = input f32[n,3]; return mul(x, x)", kUnchanged},
    {"one result twice", "x = input f32[n,3]; y = abs(x); return y, y", "abs reshape"},
    {"an input as a result", "x = input f32[n,3]; return x", "reshape"},
  });
}

TEST(GpuFaults, OfInt16AreLeftToTheCpu) {
  ExpectOperators(WrittenFor(LiteRtTarget()), {
    {"a product and a sum", "x = input i16[n,4]{0.001:0}; y = mul(x, x) -> {0.04:0}; return add(y, i16[4]{0.5:0}=[1,2,3,4]) -> {0.05:0}", "reshape reshape mul add reshape"},
    {"a scalar, which it declines", "x = input i16[n,4]{0.001:0}; return mul(x, i16[]{0.5:0}=[3]) -> {0.002:0}", kUnchanged},
    {"int8", "x = input i8[n,4]{0.1:0}; return mul(x, x) -> {2.0:0}", kUnchanged},
    {"a reduction", "x = input i16[n,4]{0.001:0}; return sum(x, [-1]) -> {0.004:0}", "reshape sum reshape"},
    {"a constant joined", "x = input i16[2,2]{0.5:0}; return concat(x, i16[2,1]{0.5:0}=[1,2]) axis=1", "reshape concat reshape"},
    {"a constant stacked", "x = input i16[2]{0.5:0}; return pack(x, i16[2]{0.5:0}=[1,2]) axis=1", "reshape pack reshape"},
    {"only a move", "x = input i16[n,2]{0.5:0}; return concat(x, x) axis=1", kUnchanged},
    {"a table", "i = input i32[n]; return gather(i16[4,1]{0.5:0}=[5,6,7,8], i)", "reshape gather squeeze"},
    {"padding", "x = input i16[n,2,2,2]{0.5:0}; return pad(x, [[0,0],[1,1],[0,0],[0,0]])", "reshape pad reshape"},
  });
}

TEST(GpuFaults, OfFusionsAreKeptApart) {
  ExpectOperators(WrittenFor(LiteRtTarget()), {
    {"zeros ahead of a pool", "x = input f32[n,4,4,2]; return max_pool2d(pad(x, [[0,0],[1,1],[1,1],[0,0]])) size=[2,2]", "pad sub max_pool2d"},
    {"zeros that no maximum picks", "x = input f32[n,4,4,2]; r = clamp(x) lo=0; return max_pool2d(pad(r, [[0,0],[1,1],[1,1],[0,0]])) size=[2,2]", kUnchanged},
    {"ones ahead of a convolution", "x = input f32[n,4,4,2]; w = constant f32[2,3,3,2] random; return conv2d(pad(x, [[0,0],[1,1],[1,1],[0,0]], 1.0), w)", "pad sub conv2d"},
    {"zeros ahead of a convolution", "x = input f32[n,4,4,2]; w = constant f32[2,3,3,2] random; return conv2d(pad(x, [[0,0],[1,1],[1,1],[0,0]]), w)", kUnchanged},
    {"a factor that adds channels", "x = input f32[n,1]; c = constant f32[4] random; w = constant f32[3,4] random; return fully_connected(mul(x, c), w)", "mul sub fully_connected"},
    {"a layer that is also a result", "x = input f32[n,4]; w = constant f32[3,4] random; y = fully_connected(x, w); return y, mul(y, 2.0)", "fully_connected sub mul"},
    {"a layer that the CPU reads too", "x = input f32[n,4]; w = constant f32[3,4] random; y = fully_connected(x, w); return log_softmax(y), mul(y, 2.0)", "fully_connected log_softmax sub mul"},
    {"a layer that the GPU reads twice", "x = input f32[n,4]; w = constant f32[3,4] random; y = fully_connected(x, w); return tanh(y), mul(y, 2.0)", kUnchanged},
    {"a layer that is read once", "x = input f32[n,4]; w = constant f32[3,4] random; return mul(fully_connected(x, w), 2.0)", kUnchanged},
  });
}
// clang-format on

TEST(GpuFaults, ALoopCarriesItsListAsAnImage) {
  const Model model = ExpectKeepsNumbers(WrittenFor(LiteRtTarget()), R"(
    function more:
      i = input i32[]; list = input f32[3,4]; x = input f32[1,4]
      return less(i, 3)
    function step:
      i = input i32[]; list = input f32[3,4]; x = input f32[1,4]
      return add(i, 1), dynamic_update_slice(list, x, pack(i, 0)), tanh(x)
    function main:
      x = input f32[1,4]; zeros = constant f32[3,4] [0]
      i, list, last = while(0, zeros, x) condition=more body=step results=(i32[], f32[3,4], f32[1,4])
      return list)");
  const Function& step = *model.FindFunction("step");
  EXPECT_EQ(ToString(step.inputs()[1]->shape()), "[1,1,3,4]");
  EXPECT_EQ(step.outputs()[1]->producer()->input(0), step.inputs()[1]);
}

}  // namespace
}  // namespace flatlite::testing
