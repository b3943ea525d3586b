// The clamps that a .tflite operator can apply to its own result.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace flatlite {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

enum class Activation : uint8_t { kNone, kRelu, kReluN1To1, kRelu6 };
inline constexpr std::array<std::string_view, 4> kActivationNames{"none", "relu", "relu_n1_to_1",
                                                                  "relu6"};

struct Bounds {
  float lo = -kInfinity;
  float hi = kInfinity;
  bool operator==(const Bounds&) const = default;
};

constexpr Bounds BoundsOf(Activation activation) {
  switch (activation) {
    case Activation::kRelu: return {0, kInfinity};
    case Activation::kReluN1To1: return {-1, 1};
    case Activation::kRelu6: return {0, 6};
    case Activation::kNone: break;
  }
  return {};
}

constexpr std::optional<Activation> ActivationOf(Bounds bounds) {
  for (const Activation activation :
       {Activation::kNone, Activation::kRelu, Activation::kReluN1To1, Activation::kRelu6}) {
    if (BoundsOf(activation) == bounds) return activation;
  }
  return std::nullopt;
}

}  // namespace flatlite
