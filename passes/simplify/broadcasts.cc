// Delays broadcasts as long as possible, and avoids computing empty tensors.
#include <algorithm>
#include <cmath>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

// The scalar that a Fill spreads over `value`, perhaps before a reshape. Else null.
Value* FillerOf(const Value* value) {
  const Value* source = ReshapedFrom(value);
  const auto fill = Producer<ops::Fill>(source != nullptr ? source : value);
  return fill ? fill.input(1) : nullptr;
}

// A smaller value that broadcasts to `value`, or null.
Value* Unbroadcast(Builder& builder, Value* value) {
  if (value->constant() != nullptr) {
    const std::optional<double> splat = value->rank() > 0 ? SplatOf(value) : std::nullopt;
    return splat ? builder.ScalarLike(value, *splat) : nullptr;
  }
  if (Value* filler = FillerOf(value)) return filler;
  if (const auto broadcast = Producer<ops::BroadcastTo>(value)) return broadcast.input(0);
  if (UnaryOf(value, ops::Unary::kZerosLike) != nullptr && value->dtype() != DType::kC64 &&
      value->dtype() != DType::kString) {
    return builder.ScalarLike(value, 0);
  }
  const auto tile = Producer<ops::Tile>(value);
  const std::optional<Ints> multiples = tile ? tile.input(1)->Numbers() : std::nullopt;
  if (!multiples) return nullptr;
  for (size_t axis = 0; axis < multiples->size(); ++axis) {
    if ((*multiples)[axis] != 1 && tile.input(0)->dim(axis) != 1) return nullptr;
  }
  return tile.input(0);
}

// Drops an explicit broadcast before an operator that broadcasts by itself.
void DropBroadcast(const Node& node, Patch& patch) {
  if (!node.op().Is<ops::Binary>() && !node.op().Is<ops::Select>()) return;
  for (int i = 0; i < node.input_count(); ++i) {
    Value* small = Unbroadcast(patch, node.input(i));
    if (small == nullptr) continue;
    Value* result = patch.Emit(node.op(), InputsWith(node, i, small));
    if (result->shape() == node.output()->shape()) return patch.Replace(result);
  }
}

// If the result does need the broadcast's shape, applies the operator to the small tensor and
// broadcasts afterwards. The next operator, such as the select of an attention mask, may then drop
// the broadcast.
void SinkBroadcast(const Node& node, Patch& patch) {
  const Op& op = node.op();
  if (!op.Is<ops::Binary>() && !op.Is<ops::Unary>() && !op.Is<ops::Cast>()) return;
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* large = node.input(i);
    const auto fill = SoleUseProducer<ops::Fill>(large);
    const auto broadcast = SoleUseProducer<ops::BroadcastTo>(large);
    if ((!fill && !broadcast) || large->shape() != node.output()->shape()) continue;
    Value* small = patch.Emit(op, InputsWith(node, i, fill ? fill.input(1) : broadcast.input(0)));
    if (small->dtype() == DType::kString || !small->shape().has_rank()) return;
    Value* shape = fill ? fill.input(0) : broadcast.input(1);
    return patch.Replace(patch.Emit(ops::BroadcastTo{}, {small, shape}));
  }
}

// What a reduction gives where its operand is one number throughout, or has no elements.
std::optional<double> UniformReduction(ops::Reduce::Kind kind, const Value* x, Dim count) {
  using ops::Reduce;
  if (count == 0 && x->dtype() == DType::kBool) return kind == Reduce::kAll ? 1 : 0;
  if (!IsFloat32(x) || !count.is_number()) return std::nullopt;
  if (count == 0) {
    switch (kind) {
      case Reduce::kSum: return 0;
      case Reduce::kProd: return 1;
      case Reduce::kMax: return -INFINITY;
      case Reduce::kMin: return INFINITY;
      default: return NAN;
    }
  }
  const std::optional<double> filler = ScalarOf(FillerOf(x));
  if (!filler || kind == Reduce::kProd) return std::nullopt;
  return kind == Reduce::kSum ? *filler * static_cast<double>(count.number()) : *filler;
}

void ReduceUniform(const Node& node, const ops::Reduce& op, Patch& patch) {
  Value* x = node.input(0);
  const std::optional<Ints> axes = AxesOf(node.input(1), x->rank());
  if (!axes || axes->empty()) return;
  const auto is_reduced = [&](int axis) {
    return std::count(axes->begin(), axes->end(), axis) > 0;
  };
  Dim count = 1;
  for (int axis = 0; axis < x->rank(); ++axis)
    count = is_reduced(axis) ? count * x->dim(axis) : count;
  const std::optional<double> result = UniformReduction(op.kind, x, count);
  if (!result) return;
  Values sizes;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (!is_reduced(axis)) sizes.push_back(patch.DimOf(x, axis));
    if (is_reduced(axis) && op.keep_dims) sizes.push_back(patch.Int(1));
  }
  Value* filler = patch.ScalarLike(x, *result);
  patch.Replace(sizes.empty() ? filler : patch.Emit(ops::Fill{}, {patch.Pack(sizes), filler}));
}

// Several of LiteRT's kernels fail on a result without elements.
void FoldEmpty(const Node& node, Patch& patch) {
  if (node.outputs().empty() || node.op().traits().effect != Effect::kNone) return;
  Values empties;
  for (const Value* output : node.outputs()) {
    const std::optional<Ints> dims = output->shape().numbers();
    if (!dims || Product(*dims) != 0 || output->dtype() == DType::kString) return;
    empties.push_back(patch.Constant(Tensor::Zeros(output->dtype(), *dims)));
  }
  patch.Replace(empties);
}

}  // namespace

Rules BroadcastRules() {
  static constexpr Rule kRules[] = {
      PlainRule<DropBroadcast>("drop_broadcast"),
      PlainRule<SinkBroadcast>("sink_broadcast"),
      PlainRule<ReduceUniform>("reduce_uniform"),
      PlainRule<FoldEmpty>("fold_empty"),
  };
  return kRules;
}

}  // namespace flatlite
