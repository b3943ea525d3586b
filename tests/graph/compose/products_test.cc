#include "graph/compose/products.h"

#include <gtest/gtest.h>

#include "graph/ops/neural.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(Contract, NeedsNothingButABuilder) {
  Model model = ModelOf("x = input f32[2,2]\nreturn x");
  Function& function = *model.functions()[0];
  Builder builder(function);
  Value* weights = builder.Constant(Tensor::Of<float>({2, 2}, {1, 10, 100, 1000}));
  function.SetOutputs(
      {Contract(builder, {function.inputs()[0], {0, 1}}, {weights, {1, 2}}, {2, 0})});
  Must(builder.status());
  EXPECT_EQ(NumbersOf(RunModel(model, {Tensor::Of<float>({2, 2}, {1, 2, 3, 4})})[0]),
            (std::vector<double>{201, 403, 2010, 4030}));
}

// 2048 terms of up to 128 * 128 pass the 2^24 that float32 holds exactly.
TEST(MultiplyMatrices, TakesIntegersDigitByDigitUnlessTheirSumsMayRound) {
  const auto product_count = [](IntegerSums sums) {
    const Model model = ModelOf("a = input i8[1,2048]\nb = input i8[2048,1]\nreturn a");
    Function& function = *model.functions()[0];
    Builder builder(function);
    MultiplyMatrices(builder, function.inputs()[0], function.inputs()[1], false, false, sums);
    Must(builder.status());
    int count = 0;
    for (const Node& node : function.nodes()) count += node.op().Is<ops::BatchMatMul>() ? 1 : 0;
    return count;
  };
  EXPECT_EQ(product_count(IntegerSums::kExact), 2);
  EXPECT_EQ(product_count(IntegerSums::kMayRound), 1);
}

}  // namespace
}  // namespace flatlite::testing
