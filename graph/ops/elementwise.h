// Operators that treat each element by itself.
#pragma once

#include "graph/op.h"
#include "graph/ops/activation.h"

namespace flatlite::ops {

// (x). kRound takes ties to even. The last three take complex numbers to float32.
struct Unary {
  enum Kind : uint8_t {
    kAbs,
    kNeg,
    kExp,
    kLog,
    kSin,
    kCos,
    kSqrt,
    kRsqrt,
    kSquare,
    kFloor,
    kCeil,
    kRound,
    kSign,
    kLogicalNot,
    kLogistic,
    kTanh,
    kElu,
    kHardSwish,
    kGelu,
    kGeluTanh,
    kErf,  // These two have no builtin. Legalize expands them.
    kErfc,
    kZerosLike,
    kReal,
    kImag,
    kComplexAbs,
  };
  static constexpr int kKindCount = kComplexAbs + 1;

  Kind kind = kAbs;

  std::string_view Name() const;
  Traits GetTraits() const;
  absl::Status Infer(Inference& in) const;
};

// (a, b), broadcast. Integer kDiv truncates. Only the first four kinds take an activation.
struct Binary {
  enum Kind : uint8_t {
    kAdd,
    kSub,
    kMul,
    kDiv,
    kFloorDiv,
    kFloorMod,
    kPow,
    kMaximum,
    kMinimum,
    kSquaredDifference,
    kAtan2,
    kPrelu,
    kEqual,
    kNotEqual,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,
    kLogicalAnd,
    kLogicalOr,
    kBitwiseXor,
    kRightShift,
  };
  static constexpr int kKindCount = kRightShift + 1;
  bool is_comparison() const { return kind >= kEqual && kind <= kGreaterEqual; }

  Kind kind = kAdd;
  Activation activation = Activation::kNone;

  std::string_view Name() const;
  Traits GetTraits() const;
  void Fields(FieldVisitor& visit) { visit.Choice("activation", activation, kActivationNames); }
  absl::Status Infer(Inference& in) const;
};

// (x). A file holds only the bounds of the four ReLU builtins; Legalize expands any others.
struct Clamp {
  float lo = -kInfinity;
  float hi = kInfinity;

  static constexpr std::string_view kName = "clamp";
  static constexpr Traits kTraits{.scale = Scale::kFree, .elementwise = true};
  void Fields(FieldVisitor& visit) {
    visit("lo", lo);
    visit("hi", hi);
  }
  absl::Status Infer(Inference& in) const;
};

// (x)
struct LeakyRelu {
  float alpha = 0.2F;

  static constexpr std::string_view kName = "leaky_relu";
  static constexpr Traits kTraits{.scale = Scale::kFree, .elementwise = true};
  void Fields(FieldVisitor& visit) { visit("alpha", alpha); }
  absl::Status Infer(Inference& in) const;
};

// (x...), all of one shape.
struct AddN {
  static constexpr std::string_view kName = "add_n";
  static constexpr Traits kTraits{
      .min_operands = 2, .max_operands = kAnyCount, .elementwise = true};
  absl::Status Infer(Inference& in) const;
};

// (condition, if_true, if_false), broadcast.
struct Select {
  static constexpr std::string_view kName = "select";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame, .elementwise = true};
  absl::Status Infer(Inference& in) const;
};

// (condition, if_true, if_false), where the condition has their shape, is a scalar, or picks rows.
struct SelectRows {
  static constexpr std::string_view kName = "select_rows";
  static constexpr Traits kTraits{.min_operands = 3, .scale = Scale::kSame};
  absl::Status Infer(Inference& in) const;
};

// (x). Float to integer truncates.
struct Cast {
  DType to = DType::kF32;

  static constexpr std::string_view kName = "cast";
  static constexpr Traits kTraits{.elementwise = true};
  void Fields(FieldVisitor& visit) { visit("to", to); }
  absl::Status Infer(Inference& in) const;
};

// (x). A last axis is added or consumed where the element sizes differ.
struct Bitcast {
  DType to = DType::kF32;

  static constexpr std::string_view kName = "bitcast";
  static constexpr Traits kTraits{};
  void Fields(FieldVisitor& visit) { visit("to", to); }
  absl::Status Infer(Inference& in) const;
};

// (x), from float32 or from other parameters. The parameters are those of the result's type.
struct Quantize {
  DType to = DType::kI8;

  static constexpr std::string_view kName = "quantize";
  static constexpr Traits kTraits{.elementwise = true};
  void Fields(FieldVisitor& visit) { visit("to", to); }
  absl::Status Infer(Inference& in) const;
};

// (x), from quantized integers or float16 to float32.
struct Dequantize {
  static constexpr std::string_view kName = "dequantize";
  static constexpr Traits kTraits{.elementwise = true};
  absl::Status Infer(Inference& in) const;
};

// (x, min, max). Rounds to the levels of a quantized type and stays float32, as in training. The
// range is nudged so that zero is a level. With several ranges, there is one for each index of
// `axis`.
struct FakeQuant {
  int bits = 8;
  bool narrow_range = false;
  int axis = -1;

  static constexpr std::string_view kName = "fake_quant";
  static constexpr Traits kTraits{.min_operands = 3};
  void Fields(FieldVisitor& visit) {
    visit("bits", bits);
    visit("narrow_range", narrow_range);
    visit("axis", axis);
  }
  absl::Status Infer(Inference& in) const;
};

}  // namespace flatlite::ops
