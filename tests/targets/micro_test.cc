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

TEST(Micro, PlansAChainInTwoBlocks) {
  const TargetArena arena =
      MicroTarget().plan_arena(GraphOf("x = input f32[1001]; return neg(abs(neg(x)))"));
  EXPECT_EQ(arena.tensors.arena_bytes, 2 * 4016);
  EXPECT_GT(arena.bytes, arena.tensors.arena_bytes);
}

}  // namespace

}  // namespace flatlite::testing
