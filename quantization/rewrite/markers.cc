#include "quantization/rewrite/markers.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/builder.h"
#include "graph/ops/elementwise.h"
#include "graph/rewriter.h"
#include "quantization/plan/kernels.h"
#include "support/status.h"
#include "targets/integer_arithmetic.h"

namespace flatlite::quantization {
namespace {

// A FakeQuant's levels, counted from -128, once its ranges are nudged so that zero is one.
struct Grid {
  Quantization parameters;
  Levels levels;

  float Bound(int64_t level, int64_t channel) const {
    return parameters.scale(channel) * static_cast<float>(level - parameters.zero_point(channel));
  }
};

absl::StatusOr<Grid> GridOf(const Node& node, const ops::FakeQuant& op) {
  const Tensor* min = node.input(1)->constant();
  const Tensor* max = node.input(2)->constant();
  if (min == nullptr || max == nullptr) {
    return Unsupported("its range is computed as the model runs; export the model for inference");
  }
  FL_REQUIRE(op.bits >= 2 && op.bits <= 16 && min->size() == max->size() && min->size() > 0,
             "it has ", op.bits, " bits and ", min->size(), " ranges");
  Grid grid{.levels = {op.narrow_range ? -127 : -128, (int64_t{1} << op.bits) - 129}};
  if (min->size() > 1) {
    const std::optional<int> axis = NormalizeAxis(op.axis, node.input(0)->rank());
    FL_REQUIRE(axis && MayEqual(node.input(0)->dim(*axis), min->size()), "its ranges fit no axis");
    grid.parameters.axis = *axis;
  }
  const auto first = static_cast<float>(grid.levels.lowest + 128);
  const auto last = static_cast<float>(grid.levels.highest + 128);
  for (int64_t c = 0; c < min->size(); ++c) {
    const auto lo = static_cast<float>(min->NumberAt(c));
    const float scale = (static_cast<float>(max->NumberAt(c)) - lo) / (last - first);
    FL_REQUIRE(std::isfinite(scale) && scale >= 0, "its range runs from ", lo, " to ",
               max->NumberAt(c));
    // An empty range gives zeros, which the smallest scale comes as close to as matters.
    const bool empty = scale < kSmallestScale;
    const float zero =
        empty ? std::ceil((first + last) / 2) : std::clamp(first - lo / scale, first, last);
    grid.parameters.scales.push_back(empty ? kSmallestScale : scale);
    grid.parameters.zero_points.push_back(std::lround(zero) - 128);
  }
  return grid;
}

// As in training: clamp, then round half up.
Tensor RoundToGrid(const Tensor& real, const Grid& grid) {
  const Quantization& parameters = grid.parameters;
  const int64_t run = parameters.per_channel()
                          ? Product(std::span(real.dims()).subspan(parameters.axis + 1))
                          : real.size();
  Ints levels(real.size());
  for (int64_t i = 0; i < real.size(); ++i) {
    const int64_t channel = i / run % parameters.scales.size();
    const float lo = grid.Bound(grid.levels.lowest, channel);
    const float hi = grid.Bound(grid.levels.highest, channel);
    const float x = std::fmin(std::fmax(real.data<float>()[i], lo), hi);
    const float steps = std::floor((x - lo) * (1 / parameters.scale(channel)) + 0.5F);
    levels[i] = std::min(grid.levels.lowest + static_cast<int64_t>(steps), grid.levels.highest);
  }
  const DType dtype = grid.levels.highest <= INT8_MAX ? DType::kI8 : DType::kI32;
  return Tensor::OfInts(dtype, real.dims(), levels)
      .WithQuantization(std::make_shared<const Quantization>(parameters));
}

void ReplaceFakeQuant(const Node& node, const ops::FakeQuant& op, Patch& patch) {
  const absl::StatusOr<Grid> grid = GridOf(node, op);
  if (!grid.ok()) return patch.Replace(patch.Fail(grid.status()));
  const Quantization& parameters = grid->parameters;
  Value* x = node.input(0);
  if (x->constant() != nullptr) {
    return patch.Replace(
        patch.Emit(ops::Dequantize{}, {patch.Constant(RoundToGrid(*x->constant(), *grid))}));
  }
  const auto by_channel = [&](const auto& number) {
    std::vector<float> numbers;
    for (size_t c = 0; c < parameters.scales.size(); ++c) numbers.push_back(number(c));
    Ints dims(parameters.per_channel() ? x->rank() - parameters.axis : 0, 1);
    if (!dims.empty()) dims[0] = static_cast<int64_t>(numbers.size());
    return patch.Constant(Tensor::Of<float>(dims, numbers));
  };
  Value* lo = by_channel([&](size_t c) { return grid->Bound(grid->levels.lowest, c); });
  if (op.bits == 8 && !parameters.per_channel()) {
    Value* integers =
        patch.EmitQuantized(ops::Quantize{}, {x}, std::make_shared<const Quantization>(parameters));
    Value* rounded = patch.Emit(ops::Dequantize{}, {integers});
    return patch.Replace(op.narrow_range ? patch.Maximum(rounded, lo) : rounded);
  }
  Value* hi = by_channel([&](size_t c) { return grid->Bound(grid->levels.highest, c); });
  Value* offset = patch.Sub(patch.Minimum(patch.Maximum(x, lo), hi), lo);
  Value* steps = patch.Mul(offset, by_channel([&](size_t c) { return 1 / parameters.scale(c); }));
  steps = patch.Unary(ops::Unary::kFloor, patch.Add(steps, patch.Scalar(0.5)));
  Value* scales = by_channel([&](size_t c) { return parameters.scale(c); });
  patch.Replace(patch.Add(patch.Mul(steps, scales), lo));
}

bool IsMarkedConstant(const Node& node) {
  return node.op().Is<ops::Dequantize>() && node.input(0)->constant() != nullptr &&
         node.input(0)->quantization() != nullptr;
}

void AbsorbMarkedConstants(Function& function, CarriedConstants& carried) {
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    const Tensor* operand = node->input(0) != nullptr ? node->input(0)->constant() : nullptr;
    if (node->op().Is<ops::Quantize>() && operand && operand->dtype() == DType::kF32 &&
        node->output()->quantization() && SizeOf(node->output()->dtype()) <= 2) {
      const Type& type = node->output()->type();
      function.ReplaceUses(node->output(), function.AddConstant(QuantizeTensor(*operand, type.dtype,
                                                                               type.quantization)));
    } else if (IsMarkedConstant(*node)) {
      const bool narrow = SizeOf(operand->dtype()) == 1;
      function.ReplaceUses(node->output(), function.AddConstant(narrow ? carried.Add(*operand)
                                                                       : RealTensor(*operand)));
    }
  }
  function.RemoveDeadNodes();
}

bool AnyNode(const Model& model, bool (*test)(const Node&)) {
  return std::any_of(model.functions().begin(), model.functions().end(), [&](const auto& function) {
    return std::any_of(function->nodes().begin(), function->nodes().end(), test);
  });
}

bool MarksActivation(const Node& node) {
  if (node.op().Is<ops::FakeQuant>()) return node.input(0)->constant() == nullptr;
  const auto quantize =
      Producer<ops::Quantize>(node.op().Is<ops::Dequantize>() ? node.input(0) : nullptr);
  return quantize && IsActivation(quantize.input(0));
}

Range MarkedRange(const Type& type) {
  const bool usable =
      type.dtype == DType::kI8 && type.quantization && !type.quantization->per_channel();
  return usable ? RangeOf(*type.quantization, DType::kI8) : Range{};
}

// Whether both ends are among the 256 levels that span `grid`.
bool LiesOnLevels(Range range, Range grid) {
  const auto on_level = [&](float number) {
    const float level = (number - grid.lo) / grid.width() * 255;
    return level > -0.5F && level < 255.5F && std::abs(level - std::round(level)) < 1e-3F;
  };
  return range.empty() || (on_level(range.lo) && on_level(range.hi));
}

// The range of a node that keeps its operands' parameters, if those are all known.
Range SharedRange(const Node& node, const FunctionStatistics& values,
                  const CarriedConstants& carried, bool exact) {
  Range shared;
  Range constants;
  for (const Value* input : node.inputs()) {
    if (input == nullptr || input->dtype() != DType::kF32) continue;
    const Tensor* integers = carried.Find(*input);
    if (input->constant() != nullptr && integers == nullptr) {
      constants = constants.Union(RangeOf(*input->constant()));
      continue;
    }
    const Range range = integers ? MarkedRange(integers->type()) : values[input->id()].range;
    const bool differs = !shared.empty() && (range.lo != shared.lo || range.hi != shared.hi);
    if (range.empty() || (exact && differs)) return {};
    shared = shared.Union(range);
  }
  return shared.empty() || !LiesOnLevels(constants, shared) ? Range{} : shared;
}

}  // namespace

bool HasActivationMarkers(const Model& model) { return AnyNode(model, MarksActivation); }

bool HasMarkers(const Model& model) {
  return AnyNode(model, [](const Node& node) {
    return node.op().Is<ops::FakeQuant>() || IsMarkedConstant(node) || MarksActivation(node);
  });
}

absl::Status NormalizeMarkers(Model& model, CarriedConstants& carried) {
  static constexpr Rule kRules[] = {MakeRule<ReplaceFakeQuant>("replace_fake_quant")};
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(Rewrite(*function, kRules, nullptr).status());
    AbsorbMarkedConstants(*function, carried);
  }
  return absl::OkStatus();
}

Statistics RangesFromMarkers(const Model& model, const CarriedConstants& carried, bool exact) {
  Statistics statistics;
  for (const auto& function : model.functions()) {
    FunctionStatistics& values = statistics[*function];
    for (const Node* node = function->last_node(); node != nullptr; node = node->previous()) {
      Range marked;
      if (node->op().Is<ops::Quantize>()) marked = MarkedRange(node->output()->type());
      if (PicksElements(*node) && node->outputs().size() == 1)
        marked = values[node->output()->id()].range;
      for (const Value* input : node->inputs()) {
        if (IsActivation(input) && input->uses().size() == 1) values[input->id()].range = marked;
      }
    }
    for (const Node& node : function->nodes()) {
      const Scale scale = IntegerScale(node, DType::kI8);
      Range implied;
      if (node.op().Is<ops::Dequantize>()) {
        implied = MarkedRange(node.input(0)->type());
      } else if (scale == Scale::kFixed && !exact) {
        implied = RangeOf(*FixedParameters(node, DType::kI8), DType::kI8);
      } else if (scale == Scale::kSame && (!exact || PicksElements(node))) {
        implied = SharedRange(node, values, carried, exact);
      }
      for (const Value* output : node.outputs()) {
        Range& range = values[output->id()].range;
        if (IsActivation(output) && range.empty()) range = implied;
      }
    }
  }
  return statistics;
}

}  // namespace flatlite::quantization
