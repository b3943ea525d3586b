#include <gtest/gtest.h>

#include "graph/ops/neural.h"
#include "tests/runtime/fast/differential.h"

namespace flatlite::fast {
namespace {

Tensor Int4Weights(Dice& dice, int64_t rows, int64_t depth, int block_size) {
  Ints levels(rows * depth);
  for (int64_t& level : levels) level = dice.Between(-8, 7);
  std::vector<float> scales(block_size != 0 ? levels.size() / block_size : rows);
  for (float& scale : scales) scale = dice.ScaleNear(0.1);
  return Tensor::OfInts(DType::kI4, {rows, depth}, levels)
      .WithQuantization(block_size != 0 ? InBlocks(scales, block_size) : PerChannel(scales, 0));
}

TEST(FastInt4, GivesTheReferencesVeryNumbers) {
  Dice dice;
  for (int round = 0; round < 120; ++round) {
    const int block_size = dice.OneOf({0, 0, 32, 64});
    const int64_t depth = block_size != 0 ? block_size * dice.Between(1, 3) : dice.Between(1, 99);
    const int64_t columns = dice.OneOf<int64_t>({1, 4, 7, 16, 17, 33, 70});
    const ops::FullyConnected op{.activation = static_cast<Activation>(dice.Between(0, 3)),
                                 .asymmetric_inputs = dice.Flip()};
    Trial trial{
        op,
        {dice.Floats({dice.Between(1, 15), depth}), Int4Weights(dice, columns, depth, block_size)}};
    if (dice.Flip()) trial.inputs.push_back(dice.Floats({columns}));
    trial.tolerance = 0;
    ExpectLikeReference(trial);
  }
}

TEST(FastInt4, SumsTheExtremesWithoutOverflow) {
  for (const int64_t level : {-8, 7}) {
    for (const float number : {-1.0F, 1.0F}) {
      const Tensor weights = Tensor::OfInts(DType::kI4, {40, 256}, Ints(40 * 256, level));
      ExpectLikeReference({.op = ops::FullyConnected{.asymmetric_inputs = true},
                           .inputs = {Tensor::Of({7, 256}, std::vector<float>(7 * 256, number)),
                                      weights.WithQuantization(PerTensor(1, 0))},
                           .tolerance = 0});
    }
  }
}

TEST(FastInt4, LeavesOddBlocksToTheReference) {
  Dice dice;
  ExpectDeclined({ops::FullyConnected{}, {dice.Floats({2, 32}), Int4Weights(dice, 4, 32, 16)}});
}

}  // namespace
}  // namespace flatlite::fast
