#include "targets/litert/releases.h"

#include <gtest/gtest.h>

#include "targets/list.h"
#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

Pass For(Release release) { return WrittenFor(litert::AsOfRelease(LiteRtTarget(), release)); }

Release NeededBy(std::string_view graph) {
  return FirstReleaseFor(ModelOf(graph).functions()[0]->nodes().back());
}

constexpr char kGelu[] = "x = input f32[n,4]; return gelu_tanh(x)";
constexpr char kGroups[] =
    "x = input f32[n,3,3,4]; w = constant f32[6,1,1,2] random; b = constant f32[6] random; return "
    "conv2d(x, w, b)";
constexpr char kFiveAxes[] = "x = input f32[n,2,3,2,2]; y = input f32[n,1,1,2,1]; return mul(x, y)";
constexpr char kRectified[] =
    "x = input f32[1,2,2,2]; w = constant f32[3,2,2,2] random\n"
    "return transpose_conv2d([1,4,4,3], w, x) strides=[2,2] activation=relu";
constexpr char kInt16Dense[] =
    "x = input i16[n,3,2]{0.001:0}\n"
    "return fully_connected(x, i8[2,2]{0.01:0,0.02:0@0}=[1,2,3,4]) keep_dims=true -> {0.001:0}";

TEST(Releases, GetWhatTheyRun) {
  ExpectOperators(For(2'08), {{"GELU", kGelu, "mul mul add mul logistic mul"},
                              {"groups", kGroups, "split conv2d conv2d concat"}});
  ExpectOperators(For(2'09), {{"GELU", kGelu, kUnchanged}, {"groups", kGroups, kUnchanged}});
  ExpectOperators(For(2'12), {{"an activation", kRectified, "transpose_conv2d clamp"}});
  ExpectOperators(For(2'13), {{"an activation", kRectified, kUnchanged}});
  ExpectLegalized(For(2'14), {{kFiveAxes, "", "reshape mul"}});
  ExpectOperators(For(2'15), {{"five axes", kFiveAxes, kUnchanged}});
  constexpr char kGated[] =
      "x = input i16[n,3,4]{0.001:0}; g = input i16[n,1,4]{0.001:0}; return mul(x, g) -> {0.04:0}";
  ExpectLegalized(For(2'14), {{kGated, "", "broadcast_to"}});
  ExpectLegalized(For(2'15), {{kGated, "broadcast_to", "mul"}});
  ExpectOperators(For(2'18), {{"kept axes", kInt16Dense, "reshape fully_connected reshape"}});
  ExpectOperators(For(2'19), {{"kept axes", kInt16Dense, kUnchanged}});
}

TEST(Releases, AllGetProductsThatSomeWouldMiscompute) {
  constexpr char kOperands[] =
      "x = input f32[n,4,3]; y = input f32[1,4,2]; z = input f32[n,4,2]; return ";
  const std::string broadcast = Cat(kOperands, "batch_matmul(x, y) transpose_a=true");
  const std::string paired = Cat(kOperands, "batch_matmul(x, z) transpose_a=true");
  const std::string upright = Cat(kOperands, "batch_matmul(z, y) transpose_b=true");
  ExpectOperators(ForLiteRt, {{"both", broadcast, "transpose batch_matmul"},
                              {"no broadcast", paired, kUnchanged},
                              {"the other one transposed", upright, kUnchanged}});
}

TEST(Releases, RefuseWhatHasNoOtherSpelling) {
  Model model = ModelOf("x = input f32[4]; return atan2(x, abs(x))");
  ExpectError(For(2'09)(model), absl::StatusCode::kUnimplemented, "TensorFlow Lite 2.9 cannot run");
  Model dense = ModelOf(kInt16Dense);
  ExpectError(CheckRunsOn(dense, litert::AsOfRelease(LiteRtTarget(), 2'14)),
              absl::StatusCode::kUnimplemented, "this FULLY_CONNECTED needs release 2.19");
}

TEST(Releases, CountFaultsThatNoVersionMarks) {
  EXPECT_EQ(NeededBy(kFiveAxes), 2'15);
  EXPECT_EQ(NeededBy("x = input f32[2,2,3,2,2]; return mul(x, x)"), 1'05);
  EXPECT_EQ(NeededBy("x = input f32[2,2,3,2,2]; return add(x, 1.0)"), 2'13);
  EXPECT_EQ(NeededBy("x = input f32[2,2,3,2,2]; return batch_matmul(x, x)"), 2'10);
  EXPECT_EQ(NeededBy("x = input i8[1,2]{0.1:0}; return fully_connected(x, "
                     "i8[2,2]{0.1:0,0.2:0@0}=[1,2,3,4]) -> {0.1:0}"),
            2'10);
  EXPECT_EQ(NeededBy("x = input i8[1,2]{0.1:0}; return fully_connected(x, "
                     "i8[2,2]{0.1:0}=[1,2,3,4]) -> {0.1:0}"),
            1'14);
}

// TensorFlow's own table names an earlier release, whose runtime does not register these versions.
TEST(Releases, AreThoseThatShippedAKernel) {
  EXPECT_EQ(NeededBy("x = input i8[4]{0.1:0}; return exp(x) -> {0.1:0}"), 2'13);
  EXPECT_EQ(NeededBy("x = input f16[4]; return cast(x) to=f32"), 2'13);
}

TEST(Releases, AreTensorFlowsFromTwoPointSeven) {
  EXPECT_EQ(Must(litert::ParseRelease("2.7")), 2'07);
  EXPECT_EQ(Must(litert::ParseRelease("2.14.1")), 2'14);
  for (const std::string_view text : {"2.4", "1.15", "2", "2.", "2.x", "2.14.0.1", "2.-9", "3.0"}) {
    ExpectError(litert::ParseRelease(text).status(), absl::StatusCode::kInvalidArgument,
                "such as 2.14");
  }
  ExpectError(TargetFor({.target = ConvertOptions::Target::kMicro, .min_runtime = "2.14"}).status(),
              absl::StatusCode::kInvalidArgument, "has no releases");
}

}  // namespace
}  // namespace flatlite::testing
