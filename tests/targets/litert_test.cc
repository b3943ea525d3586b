#include <gtest/gtest.h>

#include "graph/ops/indexing.h"
#include "graph/text_form.h"
#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

TEST(LiteRt, HasEveryOperatorThatHasAGoodBuiltin) {
  std::string missing;
  for (const Op& op : AllOperators()) {
    if (!LiteRtTarget().Has(op) && op.name() != "opaque") missing += Cat(op.name(), " ");
  }
  EXPECT_EQ(missing, "erf erfc add_n reduce_window ");
}

TEST(LiteRt, HasAnInt8KernelForEveryOperatorWithAScale) {
  for (const Op& op : AllOperators()) {
    if (op.traits().scale == Scale::kNone) continue;
    // A loop's list of results stays in float there.
    if (op.Is<ops::DynamicUpdateSlice>()) continue;
    EXPECT_TRUE(LiteRtTarget().KernelFor(op).TakesQuantized(DType::kI8)) << op.name();
  }
}

// clang-format off
TEST(LiteRt, WorksAroundItsKernels) {
  ExpectOperators(ForLiteRt, {
    {"two axes reversed", "x = input f32[2,3,4]; return reverse(x, [0,2])", "reverse reverse"},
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
     "less where gather_nd pad sum shape reshape cast div"},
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
  ExpectLegalized(ForLiteRt, {
    {"x = input f32[1,h,h,2]; w = constant f32[2,3,2,2] random; return conv2d(x, w) padding=same strides=[1,4]", "", "floor_mod pad conv2d"},
    {"x = input f32[n,h,h,2]; return average_pool2d(x) size=[7,8] padding=same strides=[2,2]", "", "pad fill div"},
    {"x = input f32[]; return range(x, 9.05, 0.7)", "", "ceil range cast mul add"},
  });
}
// clang-format on

TEST(LiteRt, KeepsSlicesThatMayMissTheirAxisFromXnnpack) {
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

}  // namespace

}  // namespace flatlite::testing
