// Pooling, reductions, softmax, resizing and the kernels that move bytes.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/kernels/fast/kernels.h"
#include "tests/runtime/fast/differential.h"

namespace flatlite::fast {
namespace {

class FastImages : public ::testing::TestWithParam<bool> {
 protected:
  bool int8() const { return GetParam(); }

  // The first of a test is large enough for threads.
  Tensor Image(int index) {
    if (index == 0) return dice.Reals(int8(), {2, 40, 41, 67}, 4);
    return dice.Reals(int8(),
                      {dice.Between(1, 2), dice.Between(4, 9), dice.Between(4, 19),
                       dice.OneOf<int64_t>({1, 3, 8, 17, 40, 131})},
                      4);
  }

  Dice dice;
};

TEST_P(FastImages, Pooling) {
  for (int i = 0; i < 40; ++i) {
    const ops::Pool2D op{
        dice.Flip() ? ops::Pool2D::kMax : ops::Pool2D::kAverage,
        {dice.Between(1, 4), dice.Between(1, 4)},
        {dice.Flip() ? Padding::kSame : Padding::kValid, {dice.Between(1, 3), dice.Between(1, 3)}},
        static_cast<Activation>(dice.Between(0, 3))};
    const Tensor x = Image(i);
    ExpectLikeReference({op, {x}, x.quantization()});
  }
}

TEST_P(FastImages, Reductions) {
  using R = ops::Reduce;
  for (const R::Kind kind : {R::kSum, R::kMean, R::kMax, R::kMin}) {
    if (int8() && kind != R::kSum && kind != R::kMean) continue;
    int index = 0;
    for (const Ints& axes : {Ints{1, 2}, {1}, {2}, {-1, 2}, {0, 1}, {0, 1, 2, 3}, {2, 1, 1}}) {
      const QuantizationPtr result =
          int8() ? dice.QuantizationNear(kind == R::kSum ? 2 : 0.03) : nullptr;
      ExpectLikeReference({R{kind, dice.Flip()}, {Image(index++), IndexTensor(axes)}, result});
    }
  }
  const Tensor x = dice.Reals(int8(), {2, 3, 4});
  ExpectDeclined({R{R::kMean}, {x, IndexTensor({0, 2})}, x.quantization()});
}

TEST(FastReductions, TreatNaNAsTheReferenceDoes) {
  Tensor x = Dice().Floats({1, 4, 4, 21});
  x.mutable_data<float>()[100] = std::numeric_limits<float>::quiet_NaN();
  for (const ops::Reduce::Kind kind : {ops::Reduce::kMax, ops::Reduce::kMin}) {
    for (const int64_t axis : {1, 3})
      ExpectLikeReference({ops::Reduce{kind}, {x, IndexTensor({axis})}});
  }
  ExpectLikeReference({ops::Pool2D{.size = {2, 2}}, {x}});
  ExpectLikeReference({ops::Softmax{}, {x}});
}

TEST_P(FastImages, Softmax) {
  for (const int64_t width : {1, 2, 7, 16, 33, 1001, 9000}) {
    for (const float bound : {0.01F, 4.0F, 60.0F}) {
      ExpectLikeReference({ops::Softmax{dice.OneOf({1.0F, 0.3F})},
                           {dice.Reals(int8(), {width > 1001 ? 2 : 11, width}, bound)},
                           int8() ? PerTensor(1.0F / 256, -128) : nullptr});
    }
  }
}

TEST_P(FastImages, Resizing) {
  for (int i = 0; i < 36; ++i) {
    const ops::Resize op{i % 2 == 0 ? ops::Resize::kBilinear : ops::Resize::kNearest, i % 3 == 1,
                         i % 3 == 2};
    ExpectLikeReference(
        {op, {Image(i / 2), IndexTensor({dice.Between(1, 30), dice.Between(1, 30)})}});
  }
}

TEST_P(FastImages, EveryTransposition) {
  for (const Ints& dims : {Ints{2, 19, 3, 70}, {17, 1, 33, 1}, {1, 1, 1, 1}}) {
    const Tensor x = dice.Reals(int8(), dims);
    Ints permutation = {0, 1, 2, 3};
    do {
      ExpectLikeReference({ops::Transpose{}, {x, IndexTensor(permutation)}});
    } while (std::next_permutation(permutation.begin(), permutation.end()));
  }
  ExpectLikeReference({ops::Transpose{}, {Image(0), IndexTensor({0, 3, 1, 2})}});
}

TEST_P(FastImages, Concatenation) {
  for (int i = 0; i < 12; ++i) {
    const int axis = 3 - i % 4;
    const Tensor x = Image(i);
    Ints dims = x.dims();
    dims[axis] = dice.Between(1, 5);
    const Tensor other = dice.Reals(int8(), dims).WithQuantization(x.quantization());
    ExpectLikeReference({ops::Concat{axis}, {x, other, x}});
  }
}

TEST_P(FastImages, Padding) {
  for (int i = 0; i < 30; ++i) {
    Ints margins(8);
    for (int64_t& margin : margins) margin = dice.OneOf<int64_t>({0, 0, 1, 3});
    ExpectLikeReference({ops::Pad{}, {Image(i), IndexTensor(margins).Reshaped({4, 2})}});
  }
}

INSTANTIATE_TEST_SUITE_P(Int8, FastImages, ::testing::Bool());

}  // namespace
}  // namespace flatlite::fast
