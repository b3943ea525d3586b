#include <gtest/gtest.h>

#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

// clang-format off
TEST(Micro, WorksAroundItsKernels) {
  ExpectOperators(ForMicro, {
    {"a clamp to [-1, 1]", "x = input f32[9]; return clamp(mul(x, 2.0)) lo=-1 hi=1", "mul maximum minimum"},
    {"a ReLU6", "x = input f32[9]; return clamp(x) lo=0 hi=6", kUnchanged},
    {"blocks with padding", "x = input f32[1,3,4,2]; return space_to_batch(x, [2,2], [[1,0],[0,2]])", "pad space_to_batch"},
    {"blocks without", "x = input f32[1,4,4,2]; return space_to_batch(x, [2,2], [[0,0],[0,0]])", kUnchanged},
    {"an int32 index", "x = input f32[2,5]; return arg_max(x, 1) to=i32", kUnchanged},
    {"twelve parts", "x = input f32[2]; return concat(x, x, x, x, x, x, x, x, x, x, x, x)", "concat concat concat"},
    {"ten parts", "x = input f32[2]; return concat(x, x, x, x, x, x, x, x, x, x)", kUnchanged},
    {"what only XNNPACK gets wrong", "x = input f32[9]; return rsqrt(abs(x))", kUnchanged},
  });
}
// clang-format on

TEST(Micro, RescalesAheadOfARelu6WhoseScaleChanges) {
  const auto operators_for = [](float scale) {
    Model model;
    Builder builder(model.AddFunction("main"));
    Value* x = builder.function().AddInput("x", {DType::kI8, Shape{4}, PerTensor(0.5F, 0)});
    builder.function().SetOutputs(
        {builder.EmitQuantized(ops::Clamp{0, 6}, {x}, PerTensor(scale, 0))});
    Must(ApplyLateWorkarounds(model, MicroTarget()));
    return OperatorsOf(model);
  };
  EXPECT_EQ(operators_for(0.25F), "quantize clamp");
  EXPECT_EQ(operators_for(0.5F), "clamp");
}

// clang-format off
TEST(Micro, AvoidsWhatBoardsGetWrong) {
  ExpectOperators(WrittenFor(MicroTarget()), {
    {"groups", "x = input f32[1,3,3,4]; w = constant f32[6,1,1,2] random; return conv2d(x, w)", "split conv2d conv2d concat"},
    {"a unit length of five axes", "x = input f32[1,2,3,2,2]; return l2_normalize(x)", "reshape l2_normalize reshape"},
    {"five axes", "x = input f32[1,2,3,2,2]; return transpose(x, [0,1,2,4,3])", "reshape transpose reshape"},
    {"one scale and kept axes", "x = input i8[1,3,2]{0.01:0}; return fully_connected(x, i8[2,2]{0.1:0}=[1,2,3,4]) keep_dims=true -> {0.01:0}", "reshape fully_connected reshape"},
    {"two scales and kept axes", "x = input i8[1,3,2]{0.01:0}; return fully_connected(x, i8[2,2]{0.1:0,0.2:0@0}=[1,2,3,4]) keep_dims=true -> {0.01:0}", kUnchanged},
    {"an int16 activation", "x = input i16[1,2,2,1]{0.01:0}; return transpose_conv2d([1,2,2,1], i8[1,1,1,1]{0.1:0}=[9], x) activation=relu -> {0.01:0}", "transpose_conv2d clamp"},
    {"an int16 clamp to [-1, 1]", "x = input i16[1,2,2,1]{0.0001:0}; return transpose_conv2d([1,2,2,1], i8[1,1,1,1]{0.1:0}=[9], x) activation=relu_n1_to_1 -> {0.0001:0}", "transpose_conv2d maximum minimum"},
    {"an int8 activation", "x = input i8[1,2,2,1]{0.01:0}; return transpose_conv2d([1,2,2,1], i8[1,1,1,1]{0.1:0}=[9], x) activation=relu -> {0.01:0}", kUnchanged},
    {"weights with two scales", "x = input f32[1,2]; return fully_connected(x, dequantize(i8[2,2]{0.1:0,0.2:0@0}=[1,2,3,4]))", "fully_connected"},
    {"weights with one", "x = input f32[1,2]; return fully_connected(x, dequantize(i8[2,2]{0.1:0}=[1,2,3,4]))", kUnchanged},
  });
}
// clang-format on

TEST(Micro, RefusesBoundsThatAreComputed) {
  Model model = ModelOf(
      "x = input f32[6]; i = input i32[1]; return strided_slice(x, i, add(i, 1), [1]) "
      "shrink_mask=1");
  ExpectError(ForMicro(model), absl::StatusCode::kUnimplemented, "needs bounds that are known");
}

TEST(Micro, InitializesByAFlagUnlessEveryVariableStartsFromZero) {
  const auto graph = [](std::string_view initial) {
    return Cat("function start:; h = var_handle() name=v; assign_variable(h, f32[2]=[", initial,
               "]); return\n",
               "function main:; x = input f32[2]; call_once() initializer=start; h = var_handle() "
               "name=v\n",
               "old = read_variable(h) results=(f32[2]); y = add(old, x); assign_variable(h, y); "
               "return y");
  };
  ExpectLegalized(WrittenFor(MicroTarget()),
                  {{graph("0,1"), "", "if"}, {graph("0,0"), "if", "call_once"}});
}

TargetArena ArenaOf(std::string_view graph) { return MicroTarget().memory->plan(ModelOf(graph)); }

TEST(MicroArena, HoldsAChainOfElementwiseOperatorsInOneBlock) {
  const TargetArena arena =
      ArenaOf("x = input f32[1001]; return neg(reshape(abs(neg(x)), [7,143]))");
  EXPECT_TRUE(arena.is_offline);
  EXPECT_EQ(arena.tensors.arena_bytes, 4016);
  EXPECT_GT(arena.bytes, arena.tensors.arena_bytes);
}

TEST(MicroArena, OverwritesNothingThatIsStillRead) {
  for (const std::string_view graph : {
           "x = input f32[1000]; return add(neg(x), x)",
           "x = input f32[1000]; return neg(reshape(x, [10,100])), abs(x)",
           "x = input f32[1000]; y = abs(x); return y, neg(y)",
           "x = input f32[10,100]; return transpose(x, [1,0])",
       }) {
    EXPECT_EQ(ArenaOf(graph).tensors.arena_bytes, 2 * 4000) << graph;
  }
  EXPECT_EQ(ArenaOf("x = input f32[1000]; return less(x, 0.0)").tensors.arena_bytes, 4000 + 1008);
}

TEST(MicroArena, LeavesThePlanToTheInterpreterWhereThatIsAsGood) {
  EXPECT_FALSE(ArenaOf("x = input f32[10,100]; return transpose(x, [1,0])").is_offline);
}

TEST(MicroArena, HasRoomForTheScratchOfCmsisNn) {
  const TargetArena arena = ArenaOf(
      "x = input i8[1,16,16,32]{0.1:0}; w = constant i8[32,3,3,32]{0.1:0} [1]\n"
      "return conv2d(x, w) padding=same -> {0.1:0}");
  // Four columns of 3 x 3 x 32 bytes, and the larger records.
  EXPECT_GE(arena.bytes_with_fast_kernels, arena.bytes + 4 * 288);
  EXPECT_LE(arena.bytes_with_fast_kernels, arena.bytes + 4 * 288 + 64);
}

}  // namespace

}  // namespace flatlite::testing
