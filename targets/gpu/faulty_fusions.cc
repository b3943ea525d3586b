// The GPU folds a padding, a sum or a product into its neighbour, also where that changes the
// result or loses a value that is read outside its part of the graph. Subtracting zero keeps the
// two apart. A plain copy would not, since the GPU drops it.
#include <algorithm>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/compose/weighted.h"
#include "support/status.h"
#include "targets/gpu/accelerator.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {
namespace {

// For a sum or a product with a constant for each channel: its other operand.
const Value* ScaledOrShifted(const Node& node) {
  const auto* op = node.As<ops::Binary>();
  if (op == nullptr || (op->kind != ops::Binary::kAdd && op->kind != ops::Binary::kMul))
    return nullptr;
  const int side = IsWeight(node.input(0)) ? 1 : 0;
  const Value* constant = node.input(1 - side);
  const Dim count = constant->shape().element_count();
  return IsWeight(constant) && (count == 1 || count == constant->dim(-1)) ? node.input(side)
                                                                          : nullptr;
}

bool AddsChannels(const Node& node) {
  return ScaledOrShifted(node)->dim(-1) != node.output()->dim(-1);
}

bool IsNeverNegative(const Value* x) {
  const std::optional<Weighted> layer = Weighted::InFloat(x->producer());
  if (layer) return BoundsOf(layer->activation).lo >= 0;
  const auto clamp = Producer<ops::Clamp>(x);
  return clamp && clamp.op->lo >= 0;
}

enum class Fusion : uint8_t { kNone, kRight, kWrong };

// When the GPU fuses a padding, a pool ignores the padded elements and a convolution treats them as
// zeros.
Fusion FusionOfPadding(const Node& pad, const Node& reader) {
  const bool has_zeros = pad.input_count() == 2;
  if (const auto* pool = reader.As<ops::Pool2D>()) {
    const bool is_harmless =
        has_zeros && pool->kind == ops::Pool2D::kMax && IsNeverNegative(pad.input(0));
    return is_harmless ? Fusion::kRight : Fusion::kWrong;
  }
  const auto* sum = reader.As<ops::Binary>();
  if (!Weighted::InFloat(&reader) && (sum == nullptr || sum->kind != ops::Binary::kAdd))
    return Fusion::kNone;
  return has_zeros ? Fusion::kRight : Fusion::kWrong;
}

Fusion FusionOf(const Node& writer, const Node& reader) {
  if (writer.op().Is<ops::Pad>()) return FusionOfPadding(writer, reader);
  const std::optional<Weighted> before = Weighted::InFloat(&writer);
  const std::optional<Weighted> after = Weighted::InFloat(&reader);
  const Node* affine = nullptr;
  if (before && before->activation == Activation::kNone && ScaledOrShifted(reader))
    affine = &reader;
  if (after && after->input() == writer.output() && ScaledOrShifted(writer) &&
      writer.As<ops::Binary>()->activation == Activation::kNone) {
    affine = &writer;
  }
  return affine == nullptr       ? Fusion::kNone
         : AddsChannels(*affine) ? Fusion::kWrong
                                 : Fusion::kRight;
}

// Numbers the graph's partitions, by each node's first result. They alternate: even ones run on the
// GPU, odd ones on the CPU.
std::vector<int> PartsOf(const Function& function) {
  std::vector<int> parts(function.value_id_limit());
  for (const Node& node : function.nodes()) {
    int part = 0;
    for (const Value* input : node.inputs()) part = std::max(part, parts[input->id()]);
    if (ObstacleOf(node, Accelerator()).empty() != (part % 2 == 0)) ++part;
    for (const Value* output : node.outputs()) parts[output->id()] = part;
  }
  return parts;
}

// Null unless exactly one node of its own part reads the value.
Node* OnlyReaderInPart(const Value& value, const std::vector<int>& parts) {
  Node* only = nullptr;
  for (const Use& use : value.uses()) {
    if (use.node == nullptr || use.node->outputs().empty()) continue;
    if (parts[use.node->output()->id()] != parts[value.id()]) continue;
    if (only != nullptr) return nullptr;
    only = use.node;
  }
  return only;
}

}  // namespace

absl::Status PreventFusions(Model& model) {
  for (const auto& function : model.functions()) {
    const std::vector<int> parts = PartsOf(*function);
    std::vector<std::pair<Value*, Node*>> pairs;
    for (const Node& node : function->nodes()) {
      if (node.outputs().size() != 1 || !IsFloat32(node.output())) continue;
      Value* value = node.output();
      Node* reader = parts[value->id()] % 2 == 0 ? OnlyReaderInPart(*value, parts) : nullptr;
      const Fusion fusion = reader != nullptr ? FusionOf(node, *reader) : Fusion::kNone;
      if (fusion == Fusion::kWrong || (fusion == Fusion::kRight && !HasOneUse(value))) {
        pairs.emplace_back(value, reader);
      }
    }
    Builder builder(*function);
    for (const auto& [value, reader] : pairs) {
      builder.InsertBefore(reader);
      builder.SetOrigin(value->producer()->origin());
      const auto index = std::ranges::find(reader->inputs(), value) - reader->inputs().begin();
      function->SetInput(*reader, static_cast<int>(index), builder.Sub(value, builder.Scalar(0)));
    }
    FL_RETURN_IF_ERROR(builder.status());
  }
  return absl::OkStatus();
}

}  // namespace flatlite::gpu
