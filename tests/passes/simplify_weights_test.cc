#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>

#include "graph/compose/weighted.h"
#include "graph/ops/neural.h"
#include "passes/passes.h"
#include "passes/simplify/shared_weights.h"
#include "support/text.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

std::string WithImage(std::string_view rest) {
  return Cat(
      "x = input f32[n,6,6,3]; w = constant f32[3,3,3,3] random; d = constant f32[1,3,3,6] random;"
      "s = constant f32[3] random(0.5, 2); t = constant f32[3] random;",
      rest);
}

// clang-format off
TEST(Simplify, FoldsScalesAndShiftsBackward) {
  ExpectOperators(Simplify, {
    {"a batch norm", WithImage("return add(mul(sub(conv2d(x, w), t), s), t)"), "conv2d"},
    {"into a depthwise filter", WithImage("c = constant f32[1,1,1,6] random;"
     "return neg(mul(add(depthwise_conv2d(x, d), 2.0), c))"), "depthwise_conv2d"},
    {"into a transposed one", WithImage("y = input f32[1,6,6,3];"
     "return add(mul(transpose_conv2d([1,8,8,3], w, y), s), t)"), "transpose_conv2d"},
    {"into a 3-D one", "x = input f32[1,3,3,3,2]; w = constant f32[2,2,2,2,2] random;"
     "return add(mul(conv3d(x, w), [2.0,3.0]), 1.0)", "conv3d"},
    {"a second user", WithImage("y = conv2d(x, w); return y, add(mul(y, s), t)"), kUnchanged},
    {"along another axis", WithImage("c = constant f32[4,1] random; return mul(conv2d(x, w), c)"), kUnchanged},
    {"a constant of higher rank", WithImage("c = constant f32[1,1,1,1,3] random; return add(conv2d(x, w), c)"), kUnchanged},
    {"one channel, widened", "x = input f32[n,4]; w = constant f32[1,4] random;"
     "return mul(fully_connected(x, w), [1.0,2.0])", kUnchanged},
    {"after an activation", WithImage("y = conv2d(x, w) activation=relu6; return add(mul(y, s), t)"), kUnchanged},
    {"a positive factor through a ReLU", WithImage("y = clamp(conv2d(x, w)) lo=0; return mul(y, 0.3)"), "conv2d clamp"},
    {"a negative one", WithImage("y = clamp(conv2d(x, w)) lo=0; return mul(y, -0.3)"), kUnchanged},
    {"through a ReLU6", WithImage("y = clamp(conv2d(x, w)) lo=0 hi=6; return mul(y, 0.3)"), kUnchanged},
    {"the scale of attention scores", "x = input f32[n,3,4]; w = constant f32[4,4] random;"
     "q = fully_connected(x, w) keep_dims=true; p = batch_matmul(q, x) transpose_b=true; return mul(p, 0.5)",
     "fully_connected batch_matmul"},
  });
}

TEST(Simplify, FoldsScalesAndShiftsForward) {
  ExpectOperators(Simplify, {
    {"into a valid convolution", WithImage("return conv2d(add(mul(x, s), t), w) dilations=[2,1]"), "conv2d"},
    {"a shift stays ahead of padding", WithImage("return conv2d(add(mul(x, s), t), w) padding=same"), "add conv2d"},
    {"with a depth multiplier", WithImage("return depthwise_conv2d(add(mul(x, s), t), d)"), "mul depthwise_conv2d"},
    {"one element reaches every feature", "x = input f32[3,5]; w = constant f32[1,5] random;"
     "return fully_connected(add(x, [0.75]), w)", "fully_connected"},
    {"a product that widens", "x = input f32[6,1]; w = constant f32[5,3] random;"
     "return fully_connected(mul(x, [1.0,2.0,3.0]), w)", kUnchanged},
    {"rows that are not the last axis", "x = input f32[n,2,3]; w = constant f32[5,6] random;"
     "return fully_connected(add(mul(x, [1.0,2.0,3.0]), [1.0,2.0,3.0]), w)", kUnchanged},
    {"into every user", WithImage("y = add(mul(x, s), t); return conv2d(y, w), conv2d(y, neg(w))"), "conv2d conv2d"},
    {"a user without weights", WithImage("y = mul(x, s); return conv2d(y, w), tanh(y)"), kUnchanged},
    {"scales far apart", WithImage("return conv2d(mul(x, [0.01,1.0,5.0]), w)"), kUnchanged},
    {"a large shift", WithImage("return conv2d(add(x, 1e5), w)"), kUnchanged},
    {"the factor of a gate", WithImage("return conv2d(mul(x, mul(tanh(x), 0.25)), w)"), "tanh mul conv2d"},
  });
}

TEST(Simplify, Convolutions) {
  ExpectOperators(Simplify, {
    {"padding as SAME", WithImage("return conv2d(pad(x, [[0,0],[0,1],[0,1],[0,0]]), w) strides=[2,2]"), "conv2d"},
    {"other padding", WithImage("return conv2d(pad(x, [[0,0],[1,1],[1,1],[0,0]]), w) strides=[2,2]"), kUnchanged},
    {"padding with ones", WithImage("return conv2d(pad(x, [[0,0],[1,1],[1,1],[0,0]], 1.0), w)"), kUnchanged},
    {"padded channels", WithImage("y = input f32[1,4,4,2]; return conv2d(pad(y, [[0,0],[1,1],[1,1],[1,0]]), w)"), kUnchanged},
    {"an unknown size", WithImage("y = input f32[1,h,h,3]; return conv2d(pad(y, [[0,0],[1,1],[1,1],[0,0]]), w)"), "conv2d"},
    {"an unknown size and a stride", WithImage("y = input f32[1,h,h,3];"
     "return conv2d(pad(y, [[0,0],[1,1],[1,1],[0,0]]), w) strides=[2,2]"), kUnchanged},
    {"zeros around a ReLU's maximum", WithImage("y = clamp(x) lo=0;"
     "return max_pool2d(pad(y, [[0,0],[1,1],[1,1],[0,0]])) size=[3,3]"), "clamp max_pool2d"},
    {"zeros around any maximum", WithImage("return max_pool2d(pad(x, [[0,0],[1,1],[1,1],[0,0]])) size=[3,3]"), kUnchanged},
    {"a group for each channel", WithImage("g = constant f32[6,3,3,1] random; return conv2d(x, g)"), "depthwise_conv2d"},
    {"dilation", WithImage("b = space_to_batch(x, [2,4], [[2,2],[4,6]]);"
     "return add(batch_to_space(conv2d(b, w), [2,4], [[0,0],[0,2]]), t)"), "conv2d"},
    {"blocks that differ", WithImage("b = space_to_batch(x, [1,2], [[0,0],[0,0]]);"
     "return batch_to_space(conv2d(b, w), [2,1], [[0,0],[0,0]])"), kUnchanged},
    {"crops beyond the padding", WithImage("b = space_to_batch(x, [2,2], [[0,0],[0,0]]);"
     "return batch_to_space(conv2d(b, w), [2,2], [[0,1],[0,0]])"), kUnchanged},
    {"causal dilation in one dimension",
     "x = input f32[n,9,2]; w = constant f32[3,1,3,2] random; p = pad(x, [[0,0],[4,0],[0,0]]);"
     "c = conv2d(expand_dims(space_to_batch(p, [2], [[0,1]]), 1), w); y = squeeze(c) axes=[1];"
     "return batch_to_space(y, [2], [[0,1]])", "reshape pad conv2d reshape"},
    {"dilation of an unknown size",
     "x = input f32[1,t,1,2]; w = constant f32[3,3,1,2] random;"
     "e = floor_mod(strided_slice(shape(x), [1], [3], [1]), [2,1]); z = add(e, [2,0]);"
     "z0 = strided_slice(z, [0], [1], [1]) shrink_mask=1; e0 = strided_slice(e, [0], [1], [1]) shrink_mask=1;"
     "b = space_to_batch(x, [2,1], pack(pack(2, z0), [0,0]));"
     "return batch_to_space(conv2d(b, w), [2,1], pack(pack(0, e0), [0,0]))", "conv2d"},
    {"a transposed convolution in blocks", WithImage("k = constant f32[3,2,2,3] random;"
     "y = transpose_conv2d(mul(shape(x), [1,2,2,1]), k, x) strides=[2,2]; return clamp(add(y, t)) lo=0"),
     "conv2d clamp depth_to_space"},
    {"one without a stride", WithImage("return transpose_conv2d(shape(x), w, x) padding=same"), "conv2d"},
    {"one whose windows overlap",
     WithImage("return transpose_conv2d(mul(shape(x), [1,2,2,1]), w, x) padding=same strides=[2,2]"), kUnchanged},
  });
}
// clang-format on

// How many different weights the model holds, once the writer has shared equal ones.
size_t CountDistinctWeights(const Model& model) {
  std::set<std::vector<double>> distinct;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (const auto layer = Weighted::InFloat(&node)) {
        distinct.insert(NumbersOf(*layer->weights()->constant()));
      }
    }
  }
  return distinct.size();
}

TEST(Simplify, KeepsALargeSharedWeightShared) {
  const Model model = ExpectKeepsNumbers(Simplify, R"(
    x = input f32[n,128]
    w = constant f32[128,128] random
    own = constant f32[128,128] random
    a = tanh(mul(fully_connected(x, w), 0.2))
    b = tanh(mul(fully_connected(a, w), 0.3))
    return mul(fully_connected(b, own), 0.4))");
  EXPECT_EQ(OperatorsOf(model),
            "fully_connected mul tanh fully_connected mul tanh fully_connected");
  EXPECT_EQ(CountDistinctWeights(model), 2);
}

TEST(Simplify, FoldsIntoASharedWeightWhereAllItsUsersAgree) {
  const Model model = ExpectKeepsNumbers(Simplify, R"(
    x = input f32[n,128]
    w = constant f32[128,128] random
    return mul(fully_connected(tanh(mul(fully_connected(x, w), 0.2)), w), 0.2))");
  EXPECT_EQ(OperatorsOf(model), "fully_connected tanh fully_connected");
  EXPECT_EQ(CountDistinctWeights(model), 1);
}

TEST(Simplify, SeesAWeightSharedBetweenSignatures) {
  Model model;
  const Tensor weights = RandomTensor(DType::kF32, {128, 128}, 1);
  for (const double scale : {2.0, 3.0}) {
    Function& function = model.AddFunction("serve");
    Builder builder(function, FoldConstants);
    Value* x = function.AddInput("x", {DType::kF32, {1, 128}});
    Value* product = builder.Emit(ops::FullyConnected{},
                                  {x, builder.Transpose(builder.Constant(weights), {1, 0})});
    function.SetOutputs({builder.Mul(product, builder.Scalar(scale))});
    model.signatures().push_back({function.name(), function.name(), {"x"}, {"y"}});
  }
  Must(Simplify(model));
  EXPECT_EQ(OperatorsOf(model), "fully_connected mul fully_connected mul");
  EXPECT_EQ(CountDistinctWeights(model), 1);
}

TEST(UniteEqualDescendants, FindsEachEqualOneWithoutReadingEveryPair) {
  constexpr int kVariants = 16;
  Model model;
  Function& function = model.AddFunction("main");
  Builder builder(function);
  Value* sum = function.AddInput("x", {DType::kF32, {128, 128}});
  int reads = 0;
  // The last two have the same elements.
  for (int variant = 0; variant < kVariants; ++variant) {
    const auto elements = [&reads, variant](Tensor& tensor) {
      ++reads;
      std::ranges::fill(tensor.mutable_values<float>(), std::min(variant, kVariants - 2));
    };
    const Lineage lineage{&reads, static_cast<uint64_t>(variant)};
    sum = builder.Add(
        sum, builder.Constant(Tensor::Deferred(DType::kF32, {128, 128}, 1, elements, lineage)));
  }
  function.SetOutputs({sum});
  UniteEqualDescendants(model);
  EXPECT_EQ(reads, kVariants + 2);
  std::set<uint64_t> recipes;
  for (const Node& node : function.nodes()) {
    recipes.insert(node.input(1)->constant()->lineage().recipe);
  }
  EXPECT_EQ(recipes.size(), kVariants - 1);
}

}  // namespace
}  // namespace flatlite::testing
