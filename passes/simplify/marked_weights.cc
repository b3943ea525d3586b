// Weights that arrive quantized are a FakeQuant or a Dequantize of a constant, which is never
// folded. Transposes and reshapes of such weights are applied to the constant itself.
#include <memory>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/layout.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

// Where the parameters of each channel lie after a move.
struct MovedChannels {
  int axis = 0;
  Ints sources;  // For each index along `axis`, the channel that it was.
};

std::optional<MovedChannels> MoveChannels(const Node& move, int64_t channel_axis) {
  const std::optional<Ints> from = move.input(0)->shape().numbers();
  const std::optional<Ints> to = move.output()->shape().numbers();
  const std::optional<int> axis = NormalizeAxis(channel_axis, move.input(0)->rank());
  if (!from || !to || !axis || Product(*from) == 0) return std::nullopt;
  const int64_t channels = (*from)[*axis];
  if (move.op().Is<ops::Transpose>()) {
    const std::optional<Ints> order = AxesOf(move.input(1), move.input(0)->rank());
    if (!order) return std::nullopt;
    return MovedChannels{static_cast<int>(InversePermutation(*order)[*axis]),
                         IdentityPermutation(static_cast<int>(channels))};
  }
  const int64_t stride = Product(std::span(*from).subspan(*axis + 1));
  for (size_t candidate = 0; candidate < to->size(); ++candidate) {
    const int64_t size = (*to)[candidate];
    const int64_t new_stride = Product(std::span(*to).subspan(candidate + 1));
    if (stride % new_stride != 0 || (size * new_stride) % (channels * stride) != 0) continue;
    MovedChannels moved{static_cast<int>(candidate)};
    for (int64_t i = 0; i < size; ++i) moved.sources.push_back(i * new_stride / stride % channels);
    return moved;
  }
  return std::nullopt;
}

Value* MoveFakeQuant(const Node& move, const Node& fake, Builder& builder) {
  ops::FakeQuant op = *fake.As<ops::FakeQuant>();
  Values inputs = InputsWith(fake, 0, builder.Emit(move.op(), InputsWith(move, 0, fake.input(0))));
  if (fake.input(1)->shape().element_count() == 1)
    return builder.Emit(ops::FakeQuant{op.bits, op.narrow_range}, inputs);
  const std::optional<MovedChannels> moved = MoveChannels(move, op.axis);
  if (!moved) return nullptr;
  op.axis = moved->axis;
  for (const int bound : {1, 2}) {
    inputs[bound] = builder.Gather(inputs[bound], builder.IntVector(moved->sources));
  }
  return builder.Emit(op, inputs);
}

Value* MoveDequantize(const Node& move, Value* stored, Builder& builder) {
  QuantizationPtr parameters = stored->quantization();
  if (parameters != nullptr && parameters->per_channel()) {
    const std::optional<MovedChannels> moved = MoveChannels(move, parameters->axis);
    if (!moved) return nullptr;
    Quantization changed{.axis = moved->axis};
    for (const int64_t channel : moved->sources) {
      changed.scales.push_back(parameters->scale(channel));
      changed.zero_points.push_back(parameters->zero_point(channel));
    }
    parameters = std::make_shared<const Quantization>(std::move(changed));
  }
  const auto quantize = Producer<ops::Quantize>(stored);
  const Value* constant = quantize ? quantize.input(0) : stored;
  if (quantize && constant->quantization() != nullptr) return nullptr;
  Value* plain = builder.Constant(constant->constant()->WithQuantization(nullptr));
  plain = builder.Emit(move.op(), InputsWith(move, 0, plain));
  if (plain->constant() == nullptr) return nullptr;
  stored = quantize ? builder.EmitQuantized(*quantize.op, {plain}, parameters)
                    : builder.Constant(plain->constant()->WithQuantization(parameters));
  return builder.Emit(ops::Dequantize{}, {stored});
}

void MoveThroughMarker(const Node& node, Patch& patch) {
  if (node.outputs().size() != 1) return;
  if (!node.op().Is<ops::Transpose>() && ReshapedFrom(node.output()) == nullptr) return;
  const Node* marker = node.input(0)->producer();
  if (marker == nullptr || !IsWeight(node.input(0)) || !node.output()->shape().is_static()) return;
  Value* moved = marker->op().Is<ops::FakeQuant>() ? MoveFakeQuant(node, *marker, patch)
                                                   : MoveDequantize(node, marker->input(0), patch);
  if (moved != nullptr) patch.Replace(moved);
}

}  // namespace

Rules MarkedWeightRules() {
  static constexpr Rule kRules[] = {PlainRule<MoveThroughMarker>("move_through_marker")};
  return kRules;
}

}  // namespace flatlite
