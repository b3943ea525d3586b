#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/sparsity.h"
#include "tests/runtime/fast/differential.h"

namespace flatlite::fast {
namespace {

// About half of it is zero.
Tensor Rectified(Dice& dice, const Ints& dims) {
  Tensor x = dice.Floats(dims);
  for (float& element : x.mutable_values<float>()) element = std::max(element, 0.0F);
  return x;
}

TEST(SparseProduct, MatchesForAnyCountOfRowsAndPanels) {
  Dice dice;
  for (const int64_t columns : {49, 64, 75, 96, 100, 200}) {
    for (const int64_t rows : {1, 70, 131}) {
      const auto depth = dice.OneOf<int64_t>({48, 64, 67, 131});
      Trial trial{ops::FullyConnected{.activation = static_cast<Activation>(dice.Between(0, 3))},
                  {Rectified(dice, {rows, depth}), dice.Floats({columns, depth})}};
      if (dice.Flip()) trial.inputs.push_back(dice.Floats({columns}));
      trial.term_size = 1;
      ExpectLikeReference(trial);
    }
  }
}

TEST(SparseProduct, MatchesUnderAFilterAndInGroups) {
  Dice dice;
  const Window halving{.padding = Padding::kSame, .strides = {2, 2}};
  ExpectLikeReference(
      {ops::Conv2D{halving}, {Rectified(dice, {2, 9, 7, 50}), dice.Floats({52, 3, 3, 50})}});
  ExpectLikeReference(
      {ops::Conv2D{},
       {Rectified(dice, {1, 9, 7, 100}), dice.Floats({120, 1, 1, 50}), dice.Floats({120})}});
}

TEST(SparseProduct, KeepsWhatIsNotFinite) {
  Dice dice;
  for (const float odd : {kInfinity, std::numeric_limits<float>::quiet_NaN()}) {
    for (const int operand : {0, 1}) {
      for (const int64_t rows : {1, 50}) {
        Trial trial{ops::FullyConnected{}, {Rectified(dice, {rows, 64}), dice.Floats({64, 64})}};
        trial.inputs[0].mutable_values<float>()[5] = 0;
        trial.inputs[operand].mutable_values<float>()[5] = odd;
        ExpectLikeReference(trial);
      }
    }
  }
}

TEST(IsSparse, SeesEveryChannel) {
  constexpr int kChannels = 64;
  const auto with_zeros_in = [](int channels) {
    std::vector<float> x(size_t{256} * kChannels);
    for (size_t i = 0; i < x.size(); ++i) x[i] = i % kChannels < channels ? 0 : 1;
    return IsSparse(x.data(), std::ssize(x));
  };
  EXPECT_FALSE(with_zeros_in(8));
  EXPECT_TRUE(with_zeros_in(32));
}

}  // namespace
}  // namespace flatlite::fast
