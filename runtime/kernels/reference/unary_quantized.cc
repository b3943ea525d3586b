// Each quantized operator of one operand, as a function from level to level.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/fixed_functions.h"
#include "runtime/kernels/reference/quantized_params.h"
#include "runtime/kernels/reference/unary.h"

namespace flatlite::reference {
namespace {

using LevelMap = std::function<int32_t(int32_t)>;

struct UnaryScales {
  explicit UnaryScales(const Call& call, Bounds bounds = {})
      : wide(call.input(0).dtype() == DType::kI16),
        input_scale(call.input(0).quantization()->scale()),
        input_zero_point(ZeroPointOf(call.input(0))),
        output_scale(call.output().quantization()->scale()),
        output(MakeOutputStage(call.output().dtype(), *call.output().quantization(), bounds)) {}

  bool wide;
  float input_scale;
  int32_t input_zero_point;
  float output_scale;
  OutputStage output;
};

// Evaluates in float32: at each level of 8 bits, or at every 128th of 16.
LevelMap SampledMap(const std::function<float(float)>& function, const UnaryScales& s) {
  if (s.wide) return InterpolatedTable(function, s.input_scale, s.input_zero_point, s.output_scale);
  return [function, s](int32_t level) {
    const float real = function(s.input_scale * static_cast<float>(level - s.input_zero_point));
    return s.output(SaturatingCast<int32_t>(std::round(real * (1 / s.output_scale))));
  };
}

LevelMap AbsMap(const UnaryScales& s) {
  return [s, ratio = QuantizeMultiplier(s.input_scale / s.output_scale)](int32_t level) {
    return s.output(Rescale(std::abs(level - s.input_zero_point), ratio));
  };
}

// What is not above zero gives the lowest level.
LevelMap LogMap(const UnaryScales& s) {
  const float lowest = static_cast<float>(s.output.lo - s.output.zero_point) * s.output_scale;
  return SampledMap([lowest](float x) { return x > 0 ? std::log(x) : lowest; }, s);
}

// What is not above zero gives the highest level.
LevelMap RsqrtMap(const UnaryScales& s) {
  if (s.wide) {
    const float highest = INT16_MAX * s.output_scale;
    return SampledMap([highest](float x) { return x > 0 ? 1 / std::sqrt(x) : highest; }, s);
  }
  constexpr int kExtraBits = 20;
  Multiplier ratio = QuantizeMultiplier(1.0 / (std::sqrt(s.input_scale) * s.output_scale));
  ratio.shift = std::max(ratio.shift - kExtraBits, -31);
  return [s, ratio](int32_t level) {
    if (level <= s.input_zero_point) return s.output.hi;
    const int32_t root = Rescale(1 << kExtraBits, InverseSqrt(level - s.input_zero_point));
    return s.output(Rescale(root, ratio));
  };
}

// Calls `function` with the input in units of 1 / (3 * 4096). Empty unless the result has the scale
// that it gives.
LevelMap SigmoidMap(int32_t (*function)(int64_t), int most_doublings, const UnaryScales& s) {
  // LiteRT treats a scale that is almost a power of two as that power.
  const auto near_power = [](float scale, int power) {
    return std::abs(std::log2(scale) - static_cast<float>(power)) < 1e-3F;
  };
  if (!near_power(s.output_scale, -15)) return nullptr;
  double factor = s.input_scale * 4096.0 * 3.0;
  for (int doublings = 0; doublings <= most_doublings; ++doublings) {
    if (near_power(s.input_scale, doublings - 12)) factor = 3 << doublings;
  }
  int shift = 0;
  for (; factor <= 32767.0 / 2 && shift <= 30; factor *= 2) ++shift;
  return [function, shift, whole = SaturatingCast<int32_t>(factor)](int32_t level) {
    return function((int64_t{level} * whole + (int64_t{1} << shift) / 2) >> shift);
  };
}

// x * clamp(x + 3, 0, 6) / 6, in 16-bit steps.
LevelMap HardSwishMap(const UnaryScales& s) {
  const float fine_scale = s.input_scale / 128;
  const Multiplier to_output = QuantizeMultiplier(fine_scale / s.output_scale);
  const Multiplier to_gate = QuantizeMultiplier(fine_scale / (3.0F / 32768));
  if (s.wide || to_output.shift > 0) return nullptr;
  return [=](int32_t level) {
    const auto times_fraction = [](int32_t x, Multiplier multiplier) {
      return RescaleWide(x, {multiplier.fraction, 0});
    };
    const auto shift_left = [](int32_t x, int shift) {
      return static_cast<int32_t>(std::clamp<int64_t>(int64_t{x} << shift, INT16_MIN, INT16_MAX));
    };
    const int32_t fine = (level - s.input_zero_point) * 128;
    // From -1 to 1 as x goes from -3 to 3. The last doubling comes after the product.
    int32_t gate = times_fraction(shift_left(fine, std::max(to_gate.shift - 1, 0)), to_gate);
    gate = to_gate.shift > 0 ? shift_left(gate, 1) : RoundingShiftRight(gate, -to_gate.shift);
    const int32_t gated = (gate + 32768) / 2 * times_fraction(fine, to_output) / 32768;
    return s.output(RoundingShiftRight(gated, -to_output.shift));
  };
}

LevelMap FindLevelMap(ops::Unary::Kind kind, const UnaryScales& s) {
  if (s.wide && (s.input_zero_point != 0 || s.output.zero_point != 0)) return nullptr;
  switch (kind) {
    case ops::Unary::kAbs: return AbsMap(s);
    case ops::Unary::kLog: return LogMap(s);
    case ops::Unary::kRsqrt: return RsqrtMap(s);
    case ops::Unary::kHardSwish: return HardSwishMap(s);
    case ops::Unary::kLogistic:
      return s.wide ? SigmoidMap(Logistic16, 0, s) : SampledMap(FindRealFunction(kind), s);
    case ops::Unary::kTanh:
      return s.wide ? SigmoidMap(Tanh16, 1, s) : SampledMap(FindRealFunction(kind), s);
    case ops::Unary::kExp:
    case ops::Unary::kElu:
    case ops::Unary::kGelu:
    case ops::Unary::kGeluTanh: return SampledMap(FindRealFunction(kind), s);
    default: return nullptr;
  }
}

}  // namespace

Kernel LevelMapKernel(LevelMap function, const Call& call) {
  return VisitQuantized(call.output().dtype(), [&]<class Out>(Out) {
    const DType from = call.input(0).dtype();
    if (from == DType::kI16) return MapKernel<int16_t, Out>(std::move(function));
    std::array<Out, 256> table;
    for (int byte = 0; byte < 256; ++byte) {
      table[byte] =
          static_cast<Out>(function(from == DType::kI8 ? static_cast<int8_t>(byte) : byte));
    }
    return MapKernel<uint8_t, Out>([table](uint8_t byte) { return table[byte]; });
  });
}

Kernel QuantizedUnaryKernel(ops::Unary::Kind kind, const Call& call) {
  LevelMap map = FindLevelMap(kind, UnaryScales(call));
  return map ? LevelMapKernel(std::move(map), call) : nullptr;
}

Kernel QuantizedClampKernel(Bounds bounds, const Call& call) {
  const UnaryScales s(call, bounds);
  const Multiplier ratio = QuantizeMultiplier(s.input_scale / s.output_scale);
  return LevelMapKernel(
      [=](int32_t level) { return s.output(Rescale(level - s.input_zero_point, ratio)); }, call);
}

Kernel QuantizedLeakyReluKernel(float alpha, const Call& call) {
  const UnaryScales s(call);
  const Multiplier above = QuantizeMultiplier(s.input_scale / s.output_scale);
  const Multiplier below = QuantizeMultiplier(s.input_scale * alpha / s.output_scale);
  return LevelMapKernel(
      [=](int32_t level) {
        const int32_t x = level - s.input_zero_point;
        return s.output(Rescale(x, x >= 0 ? above : below));
      },
      call);
}

}  // namespace flatlite::reference
