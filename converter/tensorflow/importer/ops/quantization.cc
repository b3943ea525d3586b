// Fake quantization, as training leaves it, and the dequantizing of stored weights.
#include <cmath>
#include <limits>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/digits.h"
#include "graph/compose/axes.h"

namespace flatlite::importer {
namespace {

Expr FakeQuantize(NodeImporter& in, Value* min, Value* max) {
  const ops::FakeQuant op{in.IntAttr("num_bits", 8), in.BoolAttr("narrow_range", false)};
  return in(in.Emit(op, {in.Input(0), min, max}));
}

Results ImportFakeQuantArgs(NodeImporter& in) {
  const float min = in.FloatAttr("min", -6);
  const float max = in.FloatAttr("max", 6);
  if (!(min < max)) return Reject(in, "its range from ", min, " to ", max, " is empty");
  return FakeQuantize(in, in.Scalar(min), in.Scalar(max));
}

Results ImportFakeQuantVars(NodeImporter& in) { return FakeQuantize(in, in.Input(1), in.Input(2)); }

// How many levels there are to each unit: as many as let both ends of the range fit.
Expr LevelsPerUnit(Expr min, Expr max, double lowest, double highest) {
  constexpr float kUnbounded = std::numeric_limits<float>::max();
  return Min(Where(min * lowest > 0, lowest / min, kUnbounded),
             Where(max * highest > 0, highest / max, kUnbounded));
}

struct InputRange {
  Expr min;
  Expr max;
};

InputRange RangeToQuantize(NodeImporter& in, Expr x, int axis, bool is_given) {
  if (is_given && in.input_count() == 1) {
    return {in(in.Scalar(in.FloatAttr("input_min", 0))),
            in(in.Scalar(in.FloatAttr("input_max", 0)))};
  }
  if (is_given) return {in.Input(1), in.Input(2)};
  Ints axes = AxesFrom(0, KnownRank(in, x));
  std::erase(axes, axis);
  return {in(in.Reduce(ops::Reduce::kMin, x, axes)), in(in.Reduce(ops::Reduce::kMax, x, axes))};
}

// Whether FakeQuant has levels for this range. A range of only zero has none.
bool HasLevels(const Value* step) {
  const Tensor* steps = step->constant();
  if (steps == nullptr || steps->dtype() != DType::kF32) return false;
  for (const float size : steps->values<float>()) {
    if (!std::isnormal(size) || size < 0) return false;
  }
  return true;
}

// Whether a convolution or a product lies ahead of the node or behind it, which integer kernels
// could compute. Also true if the search gives up.
bool BordersOnLayer(NodeImporter& in) {
  constexpr size_t kMaxVisited = 64;
  const Neighbours& neighbours = in.parent().neighbours();
  for (const bool forwards : {false, true}) {
    std::vector<const SourceNode*> pending{&in.node()};
    for (size_t i = 0; i < pending.size(); ++i) {
      const SourceNode& node = *pending[i];
      if (i == kMaxVisited || DigitsOf(node) == Digits::kMixed || node.op.starts_with("Conv"))
        return true;
      if (forwards) {
        for (const Neighbours::User& user : neighbours.UsersOf(node)) {
          if (user.node != nullptr) pending.push_back(user.node);
        }
      } else {
        for (const SourceEdge& edge : node.inputs) pending.push_back(&neighbours.ProducerOf(edge));
      }
    }
  }
  return false;
}

Results ImportQuantizeAndDequantize(NodeImporter& in) {
  const Expr x = in.Input(0);
  const bool has_bits_input = in.input_count() == 4;
  const int bits = has_bits_input ? in.KnownInt(3, "num_bits") : in.IntAttr("num_bits", 8);
  if (bits < 1 || bits > 62) return Reject(in, "it cannot have ", bits, " bits");
  const bool is_signed = in.BoolAttr("signed_input", true);
  const bool narrow = is_signed && in.BoolAttr("narrow_range", false);
  const bool is_given = in.BoolAttr("range_given", has_bits_input);
  const bool half_up = in.ChoiceAttr("round_mode", {"HALF_TO_EVEN", "HALF_UP"}) == 1;
  int axis = in.IntAttr("axis", -1);
  if (axis != -1) axis = CheckedAxis(in, axis, KnownRank(in, x));
  const int axes_after = axis == -1 ? 0 : x->rank() - 1 - axis;

  const double lowest = is_signed ? (narrow ? 1 : 0) - std::ldexp(1, bits - 1) : 0;
  const double highest = std::ldexp(1, is_signed ? bits - 1 : bits) - 1;
  const InputRange range = RangeToQuantize(in, x, axis, is_given);
  const Expr levels = LevelsPerUnit(range.min, range.max, lowest, highest);
  const Expr step = 1 / levels;
  Expr scaled = x * AlongAxis(in, levels, axes_after);
  if (is_given) scaled = Clamp(scaled, lowest, highest);
  const Expr rounded =
      (half_up ? Floor(scaled + 0.5) : Round(scaled)) * AlongAxis(in, step, axes_after);
  if (bits < 2 || bits > 16 || !HasLevels(step) || (!is_given && !is_signed) ||
      !BordersOnLayer(in)) {
    return rounded;
  }
  // FakeQuant rounds ties up. Constants are rounded beforehand, so only an activation's can differ.
  return in.Emit(ops::FakeQuant{bits, narrow, axis},
                 {rounded->constant() != nullptr ? rounded : x, step * lowest, step * highest});
}

Results ImportDequantize(NodeImporter& in) {
  const Expr integers = in.Input(0);
  const DType dtype = integers->dtype();
  if (!IsInteger(dtype) || SizeOf(dtype) > 2) return Refuse(in, "it takes 8 or 16 bits");
  const double steps = std::ldexp(1, 8 * static_cast<int>(SizeOf(dtype))) - 1;
  const double lowest = dtype == DType::kI8 || dtype == DType::kI16 ? -(steps + 1) / 2 : 0;
  const int axis = in.IntAttr("axis", -1);
  const int axes_after =
      axis == -1 ? 0 : KnownRank(in, integers) - 1 - CheckedAxis(in, axis, integers->rank());
  const Expr min = AlongAxis(in, in.Input(1), axes_after);
  const Expr max = AlongAxis(in, in.Input(2), axes_after);
  const Expr x = CastTo(integers, DType::kF32);
  const int mode = in.ChoiceAttr("mode", {"MIN_COMBINED", "MIN_FIRST", "SCALED"});
  if (mode == 2) {
    const Expr by_max = max / (lowest + steps);
    const int narrowing = in.BoolAttr("narrow_range", false) ? 1 : 0;
    return x * (lowest == 0 ? by_max : Max(min / (lowest + narrowing), by_max));
  }
  const Expr step = (max - min) / steps;
  if (mode == 0) return (x - lowest) * step + min;
  const Expr first_level = Floor(Abs(min / step) + 0.5) * Sign(min) * step;
  return (x - lowest) * step + Where(step > 0, first_level, min);
}

}  // namespace

Operations QuantizationOperations() {
  constexpr std::string_view kTies =
      "Next to a convolution or a product, a constant range becomes quantization parameters.";
  return {
      {"FakeQuantWithMinMaxArgs", 1, ImportFakeQuantArgs},
      {"FakeQuantWithMinMaxVars", 3, ImportFakeQuantVars},
      {"FakeQuantWithMinMaxVarsPerChannel", 3, ImportFakeQuantVars},
      {"QuantizeAndDequantize", 1, ImportQuantizeAndDequantize, kTies},
      {"QuantizeAndDequantizeV2", 3, ImportQuantizeAndDequantize, kTies},
      {"QuantizeAndDequantizeV3", 4, ImportQuantizeAndDequantize, kTies},
      {"QuantizeAndDequantizeV4", 3, ImportQuantizeAndDequantize, kTies},
      {"Dequantize", 3, ImportDequantize, "8 or 16 bits."},
  };
}

}  // namespace flatlite::importer
