#include "graph/compose/matching.h"

#include <algorithm>
#include <cmath>
#include <memory>

namespace flatlite {
namespace {

bool HoldsNumbers(const Tensor& tensor) {
  return IsFloat(tensor.dtype()) || IsInteger(tensor.dtype()) || tensor.dtype() == DType::kBool;
}

WithConstant WithConstantOf(const Value* value, ops::Binary::Kind kind) {
  const Node* node = BinaryOf(value, kind);
  if (node == nullptr || !IsFloat32(value)) return {};
  for (const int side : {1, 0}) {
    if (node->input(side)->constant() != nullptr) {
      return {node, node->input(1 - side), node->input(side)};
    }
  }
  return {};
}

}  // namespace

bool TouchesQuantized(const Node& node) {
  const auto quantized = [](const Value* value) { return value->quantization() != nullptr; };
  return std::any_of(node.inputs().begin(), node.inputs().end(), quantized) ||
         std::any_of(node.outputs().begin(), node.outputs().end(), quantized);
}

bool IsFloat32(const Value* value) { return value->dtype() == DType::kF32; }

bool HasOneUse(const Value* value) { return value->uses().size() == 1; }

const Node* SoleUser(const Value* value) {
  return HasOneUse(value) ? value->uses().front().node : nullptr;
}

std::optional<double> SplatOf(const Value* value) {
  constexpr size_t kMaxSplatBytes = size_t{256} << 10;
  constexpr double kLargestExactInteger = 0x1p53;
  const Tensor* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->size() == 0 || !HoldsNumbers(*tensor) ||
      tensor->byte_size() > kMaxSplatBytes || tensor->deferred_depth() > 0) {
    return std::nullopt;
  }
  const double first = tensor->NumberAt(0);
  if (IsInteger(tensor->dtype()) && std::abs(first) >= kLargestExactInteger) return std::nullopt;
  for (int64_t i = 0; i < tensor->size(); ++i) {
    if (tensor->NumberAt(i) != first) return std::nullopt;
  }
  return first;
}

std::optional<double> ScalarOf(const Value* value) {
  if (value == nullptr || value->shape().element_count() != 1) return std::nullopt;
  return SplatOf(value);
}

std::optional<Magnitudes> MagnitudesOf(const Value* value) {
  if (value->constant() == nullptr || !IsFloat32(value)) return std::nullopt;
  const Tensor tensor = value->constant()->Materialized();
  Magnitudes found;
  for (const float element : tensor.values<float>()) {
    if (!std::isfinite(element)) return std::nullopt;
    const double size = std::abs(element);
    found.has_zero |= size == 0;
    found.largest = std::max(found.largest, size);
    if (size != 0 && (found.smallest == 0 || size < found.smallest)) found.smallest = size;
  }
  return found;
}

bool IsWeight(const Value* value) {
  if (const auto fake = Producer<ops::FakeQuant>(value)) value = fake.input(0);
  if (const auto dequantize = Producer<ops::Dequantize>(value)) value = dequantize.input(0);
  if (const auto quantize = Producer<ops::Quantize>(value)) value = quantize.input(0);
  return value->constant() != nullptr;
}

Value* Int8Behind(const Value* value) {
  const auto dequantize = Producer<ops::Dequantize>(value);
  Value* integers = dequantize ? dequantize.input(0) : nullptr;
  const bool found = integers && integers->constant() && integers->dtype() == DType::kI8;
  return found && integers->quantization() ? integers : nullptr;
}

bool BroadcastsInto(const Shape& small, const Shape& large) {
  if (small.rank() == 0) return true;
  if (!small.has_rank() || small.rank() > large.rank()) return false;
  for (int axis = -1; axis >= -small.rank(); --axis) {
    if (small[axis] != 1 && small[axis] != large[axis]) return false;
  }
  return true;
}

const Node* UnaryOf(const Value* value, ops::Unary::Kind kind) {
  const auto unary = Producer<ops::Unary>(value);
  return unary && unary.op->kind == kind ? unary.node : nullptr;
}

const Node* BinaryOf(const Value* value, ops::Binary::Kind kind) {
  const auto binary = Producer<ops::Binary>(value);
  const bool matches =
      binary && binary.op->kind == kind && binary.op->activation == Activation::kNone;
  return matches ? binary.node : nullptr;
}

Value* OtherOperand(const Node* node, const Value* known) {
  if (node == nullptr) return nullptr;
  if (node->input(0) == known) return node->input(1);
  return node->input(1) == known ? node->input(0) : nullptr;
}

WithConstant ShiftOf(const Value* value) { return WithConstantOf(value, ops::Binary::kAdd); }

WithConstant ScaleOf(const Value* value) { return WithConstantOf(value, ops::Binary::kMul); }

std::optional<Ints> AxesOf(const Value* axes, int rank) {
  std::optional<Ints> numbers = axes->Numbers();
  if (!numbers || rank < 0) return std::nullopt;
  for (int64_t& axis : *numbers) {
    const std::optional<int> normal = NormalizeAxis(axis, rank);
    if (!normal) return std::nullopt;
    axis = *normal;
  }
  return numbers;
}

Values InputsWith(const Node& node, int index, Value* replacement) {
  Values inputs = node.inputs();
  inputs[index] = replacement;
  return inputs;
}

OriginPtr Covering(const Origin& earlier, const Origin& last) {
  constexpr size_t kMaxCovered = 24;  // Or folding a long chain would take quadratic time.
  auto both = std::make_shared<Origin>(last);
  both->covers.clear();
  const auto cover = [&covers = both->covers](const std::string& layer) {
    if (layer.empty() || std::find(covers.begin(), covers.end(), layer) != covers.end()) return;
    if (covers.size() == kMaxCovered) covers.pop_back();
    covers.push_back(layer);
  };
  for (const Origin* origin : {&earlier, &last}) {
    for (const std::string& layer : origin->covers) cover(layer);
    cover(origin->layer);
  }
  if (!earlier.composite.empty()) both->composite = earlier.composite;
  return both;
}

}  // namespace flatlite
