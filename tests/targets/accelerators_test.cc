// Spellings for the GPU and the NPU, and what each accelerator is said to leave to the CPU.
#include <gtest/gtest.h>

#include "targets/ethos_u/ethos_u.h"
#include "targets/gpu/gpu.h"
#include "targets/list.h"
#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

absl::Status ForGpu(Model& model) { return Legalize(model, GpuTarget()); }
absl::Status ForEthosU(Model& model) { return Legalize(model, EthosUTarget()); }

std::string ReasonsOf(const Target& target, std::string_view graph) {
  const Model model = ModelOf(graph);
  std::string reasons;
  for (const Node& node : model.functions()[0]->nodes())
    reasons += ObstacleOf(node, *target.accelerator);
  return reasons;
}

// clang-format off
TEST(Gpu, GetsSpellingsThatItTakes) {
  ExpectOperators(ForGpu, {
    {"a dropped axis", "x = input f32[2,5]; return strided_slice(x, [1,0], [2,5], [1,1]) shrink_mask=1", "slice reshape"},
    {"backwards in steps", "x = input f32[2,7]; return strided_slice(x, [0,5], [2,0], [1,-2])", "strided_slice reverse"},
    {"forwards in steps", "x = input f32[2,7]; return strided_slice(x, [0,1], [2,7], [1,2])", kUnchanged},
    {"one row", "x = input f32[4,5]; return gather(x, 2)", "slice reshape"},
    {"uneven rows", "x = input f32[4,5]; return gather(x, [0,1,3])", kUnchanged},
    {"a matrix of indices", "x = input f32[4,5]; i = input i32[2,3]; return gather(x, i) axis=1", "reshape gather reshape"},
    {"indices for each batch", "x = input f32[2,4,3]; i = input i32[2,5]; return gather(x, i) axis=1 batch_dims=1", "reshape add reshape gather reshape"},
    {"pairs of indices", "x = input f32[4,5,2]; i = input i32[3,2]; return gather_nd(x, i)", "reshape mul sum gather"},
    {"a temperature", "x = input f32[2,5]; return softmax(x) beta=0.5", "mul softmax"},
    {"a repeated edge", "x = input f32[2,5]; return mirror_pad(x, [[0,0],[2,1]]) symmetric=true", "slice reverse slice concat"},
    {"a padded matrix", "x = input f32[2,5]; return pad(x, [[0,0],[2,1]])", "reshape pad reshape"},
    {"a broadcast", "x = input f32[1,5]; return broadcast_to(x, [3,2,5])", "reshape mul mul"},
    {"a broadcast choice", "c = input bool[2,5]; x = input f32[2,5]; y = input f32[1,5]; return select(c, x, y)", "mul select"},
    {"scalars", "x = input f32[]; y = input f32[]; return pack(x, y)", "reshape reshape concat"},
    {"the least", "x = input f32[2,5]; return arg_min(x, 1)", "neg arg_max"},
    {"a log softmax", "x = input f32[2,5]; return log_softmax(x)", "maximum reduce_max sub exp sum log sub"},
    {"five axes", "x = input f32[2,2,3,2,2]; return tanh(x)", "reshape tanh reshape"},
    {"what no spelling helps", "x = input i64[1,5]; return broadcast_to(x, [2,5])", kUnchanged},
  });
}

TEST(EthosU, GetsSpellingsThatItTakes) {
  ExpectOperators(ForEthosU, {
    {"a unit length", "x = input f32[1,5]; return l2_normalize(x)", "mul sum maximum rsqrt mul"},
    {"a log softmax", "x = input f32[1,5]; return log_softmax(x)", kUnchanged},
    {"channels to blocks", "x = input f32[1,2,3,8]; return depth_to_space(x) block=2", "reshape transpose reshape"},
    {"blocks to channels", "x = input f32[1,4,6,2]; return space_to_depth(x) block=2", "reshape transpose reshape"},
    {"a mean of channels", "x = input f32[1,2,3,8]; return mean(x, [3])", "reshape mean reshape"},
    {"a mean of pixels", "x = input f32[1,2,3,8]; return mean(x, [1,2])", kUnchanged},
    {"a padded stride of 4", "x = input f32[1,9,9,2]; w = constant f32[2,5,5,2] random; return conv2d(x, w) padding=same strides=[4,4]", "pad conv2d"},
    {"a padded stride of 3", "x = input f32[1,9,9,2]; w = constant f32[2,5,5,2] random; return conv2d(x, w) padding=same strides=[3,3]", kUnchanged},
    {"short rows of a constant", "x = input f32[1,9,2]; c = constant f32[9,2] random; return add(x, c)", "reshape add reshape"},
    {"long rows of a constant", "x = input f32[1,9,16]; c = constant f32[9,16] random; return add(x, c)", kUnchanged},
    {"a broadcast constant", "x = input f32[1,9,2]; c = constant f32[2] random; return add(x, c)", kUnchanged},
  });
  ExpectOperators(WrittenFor(EthosUTarget()), {
    {"padding and a stride of 4", "x = input i8[1,7,7,1]{0.1:3}; return conv2d(pad(x, [[0,0],[0,1],[0,1],[0,0]]), i8[1,1,1,1]{0.1:0}=[9]) strides=[4,4] -> {0.1:0}", "pad maximum conv2d"},
    {"padding and a stride of 3", "x = input i8[1,7,7,1]{0.1:3}; return conv2d(pad(x, [[0,0],[0,1],[0,1],[0,0]]), i8[1,1,1,1]{0.1:0}=[9]) strides=[3,3] -> {0.1:0}", kUnchanged},
  });
}
// clang-format on

TEST(Gpu, RefusesSizesThatTheDataDecides) {
  Model model = ModelOf("x = input f32[6]; i = input i32[1]; return slice(x, i, [2])");
  ExpectError(ForGpu(model), absl::StatusCode::kUnimplemented, "the data decides");
}

TEST(EthosU, PromisesNoArena) {
  ExpectError(TargetFor({.target = ConvertOptions::Target::kEthosU, .max_arena = 1000}).status(),
              absl::StatusCode::kInvalidArgument, "--arena-cache-size");
}

TEST(Accelerators, SayWhatTheyLeave) {
  constexpr char kInt8Softmax[] =
      "x = input i8[1,4]{0.5:0}; return softmax(x) -> {0.00390625:-128}";
  EXPECT_EQ(ReasonsOf(LiteRtTarget(), kInt8Softmax), "its softmax takes no quantized int8");
  EXPECT_EQ(ReasonsOf(GpuTarget(), kInt8Softmax), "");
  EXPECT_EQ(ReasonsOf(EthosUTarget(), kInt8Softmax), "");

  constexpr char kFloat[] = "x = input f32[1,4]; return softmax(x)";
  EXPECT_EQ(ReasonsOf(LiteRtTarget(), kFloat), "");
  EXPECT_EQ(ReasonsOf(EthosUTarget(), kFloat), "it takes no float");
  EXPECT_EQ(ReasonsOf(GpuTarget(), "x = input i64[4]; return cast(x)"), "its cast takes no int64");
  EXPECT_EQ(
      ReasonsOf(EthosUTarget(), "x = input i8[1,2,2,1]{0.5:0}; return resize_nearest(x, [6,6])"),
      "it enlarges only by 2, 4 or 8");
  EXPECT_EQ(
      ReasonsOf(EthosUTarget(), "x = input i8[1,2,2,1]{0.5:0}; return resize_nearest(x, [8,8])"),
      "");
}

}  // namespace
}  // namespace flatlite::testing
