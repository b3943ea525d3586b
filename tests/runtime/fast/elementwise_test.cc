#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "tests/runtime/fast/differential.h"

namespace flatlite::fast {
namespace {

constexpr float kNotANumber = std::numeric_limits<float>::quiet_NaN();

// Both signs of magnitudes from 2^-30 up to `largest`.
Tensor EveryMagnitude(float largest) {
  std::vector<float> numbers = {0, kNotANumber};
  for (int step = 0; step < 3000; ++step) {
    const float magnitude = largest * std::exp2(-0.012F * static_cast<float>(step));
    numbers.insert(numbers.end(), {magnitude, -magnitude});
  }
  return Tensor::Of<float>({std::ssize(numbers)}, numbers);
}

TEST(FastRoutines, ExistOnCommonProcessors) {
#if defined(__x86_64__) || defined(__aarch64__)
  EXPECT_FALSE(AvailableRoutines().empty());
#else
  GTEST_SKIP() << "this architecture runs the reference kernels";
#endif
}

TEST(FastUnary, IsPreciseAtEveryMagnitude) {
  using U = ops::Unary;
  const Tensor infinities = Tensor::Of<float>({4}, {kInfinity, -kInfinity, 3e38F, -3e38F});
  for (const U::Kind kind : {U::kAbs, U::kNeg, U::kSquare, U::kSqrt, U::kRsqrt, U::kExp,
                             U::kLogistic, U::kTanh, U::kElu}) {
    for (const Tensor& x : {EveryMagnitude(120), infinities}) {
      ExpectLikeReference({.op = U{kind}, .inputs = {x}, .tolerance = 1e-6, .relative = true});
    }
  }
  for (const U::Kind kind : {U::kHardSwish, U::kGelu, U::kGeluTanh}) {
    for (const float largest : {1e-3F, 1.0F, 4.0F, 1e6F}) {
      ExpectLikeReference({.op = U{kind}, .inputs = {EveryMagnitude(largest)}, .tolerance = 1e-6});
    }
  }
}

TEST(FastUnary, TakesAnyLength) {
  Dice dice;
  for (const int64_t length : {1, 2, 3, 7, 8, 15, 17, 31, 33, 65, 40001}) {
    const Tensor x = dice.Floats({length}, 8);
    ExpectLikeReference({ops::Unary{ops::Unary::kTanh}, {x}});
    ExpectLikeReference({ops::Clamp{-1, 6}, {x}});
    ExpectLikeReference({ops::LeakyRelu{}, {x}});
    ExpectLikeReference({ops::Quantize{}, {x}, dice.QuantizationNear(0.05)});
    ExpectLikeReference(
        {.op = ops::Dequantize{}, .inputs = {dice.Reals(true, {length})}, .tolerance = 0});
  }
}

TEST(FastQuantize, RoundsTiesAwayFromZeroAndSaturates) {
  std::vector<float> numbers = {kNotANumber, kInfinity, -kInfinity, 1e30F, -1e30F, -0.0F};
  for (int halves = -600; halves <= 600; ++halves) {
    const float x = static_cast<float>(halves) / 2;
    numbers.insert(numbers.end(), {x, std::nextafter(x, 1e9F), std::nextafter(x, -1e9F)});
  }
  for (const int64_t zero_point : {-128, -3, 0, 127}) {
    ExpectLikeReference({ops::Quantize{},
                         {Tensor::Of<float>({std::ssize(numbers)}, numbers)},
                         PerTensor(1, zero_point)});
  }
}

TEST(FastLookup, ServesMapsOfLevels) {
  Dice dice;
  for (const int64_t length : {256, 3001, 40001}) {
    const Tensor x = dice.Reals(true, {length}, 6);
    const Tensor scalar = dice.Reals(true, {1}, 3);
    const QuantizationPtr result = dice.QuantizationNear(0.05);
    ExpectLikeReference({ops::Unary{ops::Unary::kLogistic}, {x}, PerTensor(1.0F / 256, -128)});
    ExpectLikeReference({ops::Unary{ops::Unary::kHardSwish}, {x}, result});
    ExpectLikeReference({ops::Clamp{0, 6}, {x}, result});
    ExpectLikeReference({ops::LeakyRelu{}, {x}, result});
    ExpectLikeReference({ops::Quantize{}, {x}, result});
    ExpectLikeReference({ops::Quantize{DType::kU8}, {x}, PerTensor(0.04F, 100)});
    ExpectLikeReference({ops::Binary{ops::Binary::kMul}, {x, scalar}, result});
    ExpectLikeReference({ops::Binary{ops::Binary::kSub}, {scalar, x}, result, {1}});
  }
}

std::vector<std::pair<Ints, Ints>> BroadcastPairs() {
  return {{{}, {}},           {{5}, {5}},           {{37}, {}},
          {{3, 33}, {33}},    {{9, 40}, {9, 1}},    {{7, 1}, {1, 19}},
          {{131, 3}, {3}},    {{70, 9}, {70, 1}},   {{2, 5, 5, 24}, {2, 1, 1, 24}},
          {{40001}, {40001}}, {{2, 600, 31}, {31}}, {{2, 1, 3, 1, 17}, {4, 1, 2, 17}}};
}

TEST(FastBinary, BroadcastsFloats) {
  using B = ops::Binary;
  Dice dice;
  for (const B::Kind kind : {B::kAdd, B::kSub, B::kMul, B::kDiv, B::kMaximum, B::kMinimum,
                             B::kPrelu, B::kSquaredDifference}) {
    for (auto [a, b] : BroadcastPairs()) {
      if (dice.Flip()) std::swap(a, b);
      const B op{kind, static_cast<Activation>(kind <= B::kDiv ? dice.Between(0, 3) : 0)};
      ExpectLikeReference({op, {dice.Floats(a, 4), dice.Floats(b, 4)}, nullptr, {0, 1}, 0});
    }
    const Tensor a = Tensor::Of<float>({4}, {kNotANumber, 1, kInfinity, -1});
    const Tensor b = Tensor::Of<float>({4}, {1, kNotANumber, 2, -kInfinity});
    ExpectLikeReference({B{kind}, {a, b}});
  }
}

TEST(FastBinary, BroadcastsLevels) {
  using B = ops::Binary;
  Dice dice;
  for (const B::Kind kind : {B::kAdd, B::kSub, B::kMul, B::kSquaredDifference}) {
    for (const float ratio : {1.0F, 3.0F, 300.0F}) {
      for (auto [a, b] : BroadcastPairs()) {
        std::vector<Tensor> inputs = {dice.Reals(true, a), dice.Reals(true, b, 1 / ratio)};
        if (dice.Flip()) std::swap(inputs[0], inputs[1]);
        const B op{kind, static_cast<Activation>(kind <= B::kDiv ? dice.Between(0, 3) : 0)};
        ExpectLikeReference({op, inputs, dice.QuantizationNear(dice.Flip() ? 0.02 : 1e-4), {0, 1}});
      }
    }
  }
}

TEST(FastBinary, AddsEveryPairOfLevels) {
  Dice dice;
  std::vector<int8_t> levels(256);
  std::iota(levels.begin(), levels.end(), INT8_MIN);
  for (int i = 0; i < 24; ++i) {
    const ops::Binary op{i % 2 == 0 ? ops::Binary::kAdd : ops::Binary::kSub};
    const double ratio = dice.OneOf({0.01, 0.3, 1.0, 1.0, 5.0});
    ExpectLikeReference({op,
                         {Tensor::Of({256, 1}, levels).WithQuantization(dice.QuantizationNear(1)),
                          Tensor::Of({256}, levels).WithQuantization(dice.QuantizationNear(ratio))},
                         dice.QuantizationNear(dice.OneOf({0.05, 1.0, 2.0, 30.0})),
                         {0, 1}});
  }
}

}  // namespace
}  // namespace flatlite::fast
