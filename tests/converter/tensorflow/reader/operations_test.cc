#include "converter/tensorflow/reader/operations.h"

#include <gtest/gtest.h>

#include "converter/tensorflow/reader/body.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

TEST(KnownOperation, ParsesEveryKindOfDefault) {
  const OperationDefinition norm = KnownOperation("FusedBatchNormV3");
  EXPECT_EQ(norm.outputs.value_or(std::vector<OperationDefinition::Output>()).size(), 6);
  EXPECT_EQ(IntOf(norm.defaults, "is_training"), 1);
  EXPECT_EQ(norm.defaults.at("epsilon").floats, std::vector{1e-4F});
  EXPECT_EQ(TextOf(norm.defaults, "data_format"), "NHWC");
  EXPECT_EQ(KnownOperation("Conv2D").defaults.at("dilations").ints, (Ints{1, 1, 1, 1}));
  EXPECT_EQ(KnownOperation("ArgMax").defaults.at("output_type").types[0].dtype, DType::kI64);
  EXPECT_EQ(TextOf(KnownOperation("InitializeTableFromTextFileV2").defaults, "delimiter"), "\t");
  EXPECT_FALSE(KnownOperation("HouseActivation").outputs.has_value());
}

}  // namespace
}  // namespace flatlite::testing
