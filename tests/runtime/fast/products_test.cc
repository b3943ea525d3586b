#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/packing.h"
#include "tests/runtime/fast/differential.h"

namespace flatlite::fast {
namespace {

enum class Numbers { kFloat, kInt8, kInt16, kHybrid };

class FastProducts : public ::testing::TestWithParam<Numbers> {
 protected:
  bool int8() const { return GetParam() == Numbers::kInt8; }

  // Around the widths of vectors and panels.
  int64_t Channels() { return dice.OneOf<int64_t>({1, 2, 3, 5, 8, 9, 16, 17, 24, 33}); }

  Activation AnyActivation() { return static_cast<Activation>(dice.Between(0, 3)); }

  Tensor Weights(const Ints& dims, int axis) {
    if (GetParam() == Numbers::kFloat) return dice.Floats(dims);
    std::vector<float> scales(dice.Flip() ? dims[axis] : 1);
    for (float& scale : scales) scale = dice.ScaleNear(1.0 / 128);
    return dice.Levels(dims, PerChannel(std::move(scales), axis));
  }

  // Operands (x, weights, bias?), any of which may vary.
  Trial Layer(Op op, const Ints& x, const Ints& weights, int axis) {
    Trial trial{std::move(op), {dice.Reals(int8(), x), Weights(weights, axis)}};
    trial.term_size = 1;
    if (dice.Between(0, 3) > 0 && !trial.op.Is<ops::BatchMatMul>()) {
      const Ints channels = {weights[axis]};
      trial.inputs.push_back(int8() ? dice.Int32s(channels, 9000) : dice.Floats(channels));
      if (dice.Flip()) trial.varying.push_back(2);
    }
    if (dice.Between(0, 4) == 0) trial.varying.push_back(1);
    const int64_t depth = trial.inputs[1].size() / weights[axis];
    if (int8()) trial.result_quantization = dice.QuantizationNear(std::sqrt(depth) / 100);
    if (GetParam() == Numbers::kInt16) Widen(trial, depth);
    return trial;
  }

  void Widen(Trial& trial, int64_t depth) {
    Tensor& x = trial.inputs[0];
    x = Tensor::OfInts(DType::kI16, x.dims(), dice.Int32s(x.dims(), INT16_MAX).ToInts())
            .WithQuantization(PerTensor(dice.ScaleNear(0x1p-15), 0));
    if (trial.inputs.size() > 2) {
      Tensor& bias = trial.inputs[2];
      bias = Tensor::OfInts(dice.Flip() ? DType::kI64 : DType::kI32, bias.dims(),
                            dice.Int32s(bias.dims(), 1 << 22).ToInts());
    }
    trial.result_quantization = PerTensor(dice.ScaleNear(std::sqrt(depth) * 0x1p-15), 0);
  }

  // For a filter of [_,H,W,_], and an image that it fits.
  std::pair<Window, Ints> WindowAndImage(const Ints& filter, int64_t channels) {
    Window window{.padding = dice.Flip() ? Padding::kSame : Padding::kValid};
    Ints image = {dice.Between(1, 2), 0, 0, channels};
    for (int axis = 0; axis < 2; ++axis) {
      window.strides[axis] = dice.OneOf<int64_t>({1, 1, 2, 3});
      window.dilations[axis] = dice.OneOf<int64_t>({1, 1, 2});
      const int64_t reach = (filter[axis + 1] - 1) * window.dilations[axis];
      image[axis + 1] =
          dice.OneOf<int64_t>({1, 2, 7, 10}) + (window.padding == Padding::kValid ? reach : 0);
    }
    return {window, image};
  }

  Dice dice;
};

TEST_P(FastProducts, Convolution) {
  for (int i = 0; i < 80; ++i) {
    const int64_t groups = dice.OneOf<int64_t>({1, 1, 1, 2, 3});
    const Ints filter = {groups * Channels(), dice.Between(1, 3), dice.Between(1, 4), Channels()};
    const auto [window, image] = WindowAndImage(filter, groups * filter[3]);
    ExpectLikeReference(Layer(ops::Conv2D{window, AnyActivation()}, image, filter, 0));
  }
}

TEST_P(FastProducts, ConvolutionInManyBands) {
  const Window same{.padding = Padding::kSame};
  const Window halving{.padding = Padding::kSame, .strides = {2, 2}};
  ExpectLikeReference(Layer(ops::Conv2D{same}, {2, 23, 19, 5}, {35, 3, 3, 5}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{same}, {1, 6, 211, 3}, {8, 3, 3, 3}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{same}, {3, 17, 13, 19}, {40, 1, 1, 19}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{same}, {2, 1, 401, 3}, {20, 1, 5, 3}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{halving}, {1, 45, 45, 3}, {16, 7, 7, 3}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{halving}, {1, 41, 40, 24}, {24, 1, 1, 24}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{}, {1, 9, 9, 48}, {72, 3, 3, 16}, 0));
}

// Large enough for Winograd's method, with tiles that reach past each edge.
TEST_P(FastProducts, ThreeByThreeOfManyChannels) {
  const Window same{.padding = Padding::kSame};
  const auto expect = [&](Trial trial) {
    trial.varying = {0};
    ExpectLikeReference(trial);
  };
  expect(Layer(ops::Conv2D{same, Activation::kRelu}, {1, 12, 12, 16}, {16, 3, 3, 16}, 0));
  expect(Layer(ops::Conv2D{same}, {3, 13, 17, 21}, {19, 3, 3, 21}, 0));
  expect(Layer(ops::Conv2D{}, {1, 7, 29, 17}, {99, 3, 3, 17}, 0));
  expect(Layer(ops::Conv2D{same}, {5, 7, 7, 18}, {35, 3, 3, 18}, 0));
  expect(Layer(ops::Conv2D{same, Activation::kRelu6}, {2, 11, 13, 33}, {41, 3, 3, 33}, 0));
}

TEST_P(FastProducts, Depthwise) {
  for (int i = 0; i < 80; ++i) {
    const int64_t channels = Channels();
    const Ints filter = {1, dice.Between(1, 5), dice.Between(1, 5),
                         channels * dice.OneOf<int64_t>({1, 1, 3})};
    const auto [window, image] = WindowAndImage(filter, channels);
    const bool declined = GetParam() == Numbers::kInt16 && filter[3] != channels;
    (declined ? ExpectDeclined : ExpectLikeReference)(
        Layer(ops::DepthwiseConv2D{window, AnyActivation()}, image, filter, 3));
  }
  for (const int64_t stride : {1, 2}) {
    const Window window{.padding = Padding::kSame, .strides = {stride, stride}};
    ExpectLikeReference(Layer(ops::DepthwiseConv2D{window}, {2, 29, 30, 40}, {1, 3, 3, 40}, 3));
    ExpectLikeReference(Layer(ops::DepthwiseConv2D{window}, {1, 15, 16, 72}, {1, 5, 5, 72}, 3));
  }
}

// Around the sizes from which the input is read without a staged copy.
TEST_P(FastProducts, DepthwiseOfUsualWidths) {
  for (int i = 0; i < 80; ++i) {
    const auto channels = dice.OneOf<int64_t>({3, 4, 7, 8, 15, 16, 17, 31, 32, 41});
    const Ints filter = {1, dice.OneOf<int64_t>({1, 3, 3, 5, 7, 8}), dice.Flip() ? 3 : 5, channels};
    auto [window, image] = WindowAndImage(filter, channels);
    window.strides[1] = dice.Between(1, 2);
    window.dilations[1] = 1;
    image[2] = dice.OneOf<int64_t>({6, 7, 8, 14, 16}) * window.strides[1] - dice.Between(0, 1) +
               (window.padding == Padding::kValid ? filter[2] - 1 : 0);
    ExpectLikeReference(Layer(ops::DepthwiseConv2D{window, AnyActivation()}, image, filter, 3));
  }
}

TEST_P(FastProducts, TransposedConvolution) {
  for (int i = 0; i < 60; ++i) {
    const Ints filter = {Channels(), dice.Between(1, 4), dice.Between(1, 5), Channels()};
    Window window{.padding = dice.Flip() ? Padding::kSame : Padding::kValid};
    Ints image = {dice.Between(1, 2), 0, 0, filter[3]};
    Ints result = {image[0], 0, 0, filter[0]};
    for (int axis = 0; axis < 2; ++axis) {
      window.strides[axis] = dice.Between(1, filter[axis + 1]);
      result[axis + 1] = filter[axis + 1] + (i < 3 ? 40 : dice.Between(0, 9));
      image[axis + 1] = SlideWindow(window, axis, result[axis + 1], filter[axis + 1]).output;
    }
    Trial trial = Layer(ops::TransposeConv2D{window, AnyActivation()}, image, filter, 0);
    trial.inputs.insert(trial.inputs.begin() + 2, Tensor(trial.inputs[0]));
    trial.inputs[0] = IndexTensor(result);
    trial.varying = {2};
    ExpectLikeReference(trial);
  }
}

TEST_P(FastProducts, FullyConnected) {
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 11, 49, 301}) {
    for (int i = 0; i < 5; ++i) {
      const int64_t depth = i == 0 ? 131 : Channels();
      const ops::FullyConnected op{dice.Flip(), AnyActivation(), dice.Flip()};
      ExpectLikeReference(Layer(op, {rows, depth}, {i == 0 ? 70 : Channels(), depth}, 0));
    }
  }
}

// AMX takes 16 rows and 16 columns to a depth of 64, and leaves less than 8 rows or 48 deep.
TEST_P(FastProducts, AroundTheSizesOfTiles) {
  for (const int64_t rows : {7, 8, 16, 17, 32, 33, 145}) {
    for (const int64_t depth : {44, 45, 64, 65, 128}) {
      const auto columns = dice.OneOf<int64_t>({15, 16, 17, 32, 48, 49});
      ExpectLikeReference(Layer(ops::FullyConnected{}, {rows, depth}, {columns, depth}, 0));
    }
  }
  for (int i = 0; i < 12; ++i) {
    const int64_t groups = dice.Between(1, 2);
    const Ints filter = {groups * Channels(), dice.Between(1, 2), dice.Between(1, 2),
                         dice.OneOf<int64_t>({48, 51, 67})};
    const auto [window, image] = WindowAndImage(filter, groups * filter[3]);
    ExpectLikeReference(Layer(ops::Conv2D{window}, image, filter, 0));
  }
  const Window halving{.padding = Padding::kSame, .strides = {2, 1}};
  ExpectLikeReference(Layer(ops::Conv2D{halving}, {1, 40, 1, 50}, {20, 1, 1, 50}, 0));
  ExpectLikeReference(Layer(ops::Conv2D{}, {1, 40, 1, 50}, {20, 3, 1, 50}, 0));
}

TEST_P(FastProducts, BatchOfOneMatrix) {
  for (const bool transposed : {false, true}) {
    const ops::BatchMatMul op{.transpose_b = transposed, .asymmetric_inputs = dice.Flip()};
    ExpectLikeReference(
        Layer(op, {2, 3, 7, 19}, transposed ? Ints{37, 19} : Ints{19, 37}, transposed ? 0 : 1));
  }
}

INSTANTIATE_TEST_SUITE_P(Numbers, FastProducts,
                         ::testing::Values(Numbers::kFloat, Numbers::kInt8, Numbers::kInt16,
                                           Numbers::kHybrid));

TEST(FastBatchedProduct, BroadcastsAndTransposes) {
  Dice dice;
  const std::pair<Ints, Ints> batches[] = {
      {{}, {}}, {{2}, {2}}, {{5}, {}}, {{1}, {4}}, {{2, 1}, {1, 3}}};
  for (int i = 0; i < 80; ++i) {
    const bool int8 = i % 2 == 1;
    const ops::BatchMatMul op{dice.Flip(), dice.Flip()};
    const auto side = [&] { return i < 10 ? dice.Between(57, 70) : dice.Between(1, 35); };
    const int64_t rows = side();
    const int64_t depth = side();
    const int64_t columns = side();
    auto [a, b] = batches[i % 5];
    a.insert(a.end(), {op.transpose_a ? depth : rows, op.transpose_a ? rows : depth});
    b.insert(b.end(), {op.transpose_b ? columns : depth, op.transpose_b ? depth : columns});
    ExpectLikeReference({op,
                         {dice.Reals(int8, a), dice.Reals(int8, b)},
                         int8 ? dice.QuantizationNear(depth / 100.0) : nullptr,
                         {0, 1}});
  }
}

TEST(FastRequantization, MatchesAtEveryShift) {
  Dice dice;
  for (int exponent = -34; exponent <= 8; ++exponent) {
    std::vector<float> scales(37);
    for (float& scale : scales) scale = dice.ScaleNear(std::exp2(exponent));
    // With inputs at their zero point, the sums are the biases.
    const Tensor x = Tensor::Zeros(DType::kI8, {1, 1}).WithQuantization(PerTensor(1, 0));
    const auto in_range =
        static_cast<int32_t>(std::clamp(std::exp2(7 - exponent), 2.0, 0x1p31 - 1));
    for (const int32_t bound : {in_range, in_range, in_range, INT32_MAX}) {
      for (const Activation activation : {Activation::kNone, Activation::kRelu}) {
        ExpectLikeReference(
            {ops::FullyConnected{.activation = activation},
             {x, dice.Levels({37, 1}, PerChannel(scales, 0)), dice.Int32s({37}, bound)},
             PerTensor(1, dice.Between(-128, 127))});
      }
    }
  }
}

Tensor Filled(const Ints& dims, int8_t level, int64_t zero_point) {
  return Tensor::Of(dims, std::vector<int8_t>(flatlite::Product(dims), level))
      .WithQuantization(PerTensor(1, zero_point));
}

TEST(FastDepthwise, IsExactUpToItsLimitOfTaps) {
  const auto trial = [](int64_t taps) {
    // The bias leaves only the last few units of the largest sum that there can be.
    const auto bias = static_cast<int32_t>(7 - taps * 255 * 128);
    return Trial{ops::DepthwiseConv2D{},
                 {Filled({1, 1, taps, 1}, -128, 127), Filled({1, 1, taps, 1}, -128, 0),
                  Tensor::Of<int32_t>({1}, {bias})},
                 PerTensor(1, 0)};
  };
  ExpectLikeReference(trial(kMaxExactTaps));
  ExpectDeclined(trial(kMaxExactTaps + 1));
}

TEST(FastDepthwise, OfInt16IsExactUpToItsLimitOfTaps) {
  const auto trial = [](int64_t taps) {
    const Tensor x = Tensor::Of({1, 1, taps, 1}, std::vector<int16_t>(taps, INT16_MIN));
    return Trial{ops::DepthwiseConv2D{},
                 {x.WithQuantization(PerTensor(1, 0)), Filled({1, 1, taps, 1}, -128, 0),
                  Tensor::Of<int64_t>({1}, {7 - taps * 32768 * 128})},
                 PerTensor(1, 0)};
  };
  ExpectLikeReference(trial(kMaxWideTaps));
  ExpectDeclined(trial(kMaxWideTaps + 1));
}

TEST(FastConvolution, IsExactAroundTheDeepestWinograd) {
  for (const int64_t depth : {kDeepestInt8Winograd, kDeepestInt8Winograd + 1}) {
    const auto bias = static_cast<int32_t>(7 - depth * 9 * 255 * 128);
    ExpectLikeReference({ops::Conv2D{},
                         {Filled({1, 10, 18, depth}, -128, 127), Filled({16, 3, 3, depth}, -128, 0),
                          Tensor::Of({16}, std::vector<int32_t>(16, bias))},
                         PerTensor(1, 0)});
  }
}

TEST(FastConvolution, DeclinesWhatWouldStageMostlyPadding) {
  Dice dice;
  const Window window{.padding = Padding::kSame, .dilations = {1, 1 << 28}};
  const Tensor image = dice.Floats({1, 4, 4, 2});
  ExpectDeclined({ops::Conv2D{window}, {image, dice.Floats({2, 3, 3, 2})}});
  ExpectDeclined({ops::DepthwiseConv2D{window}, {image, dice.Floats({1, 3, 3, 2})}});
}

TEST(PackedInput, PacksAConstantOnceWhileItIsInUse) {
  const Tensor weights = Tensor::Of<int32_t>({1}, {42});
  const Tensor* inputs[] = {&weights};
  ThreadPool threads(1);
  const std::vector<bool> constant = {true};
  flatlite::Setup setup(Call(inputs, {}, threads), constant);
  int packings = 0;
  const auto pack = [&](const std::byte* from, std::byte* to) {
    std::memcpy(to, from, sizeof(int32_t));
    ++packings;
  };
  {
    const PackedInput first(setup, 0, {1}, sizeof(int32_t), pack);
    const PackedInput same(setup, 0, {1}, sizeof(int32_t), pack);
    const PackedInput other_form(setup, 0, {2}, sizeof(int32_t), pack);
    EXPECT_EQ(first.Get(setup), same.Get(setup));
    EXPECT_NE(first.Get(setup), other_form.Get(setup));
    EXPECT_EQ(packings, 2);
  }
  const PackedInput later(setup, 0, {1}, sizeof(int32_t), pack);
  EXPECT_EQ(packings, 3);
}

}  // namespace
}  // namespace flatlite::fast
