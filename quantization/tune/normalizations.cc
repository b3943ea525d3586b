#include "quantization/tune/normalizations.h"

#include <cmath>
#include <optional>

#include "graph/builder.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/rewriter.h"
#include "quantization/layer_patterns.h"

namespace flatlite::quantization {
namespace {

using ops::Binary;

constexpr int kHighestL2Rank = 4;

struct Normalization {
  Value* x = nullptr;
  double epsilon = 0;
  const Tensor* gamma = nullptr;  // Multiplies the root, if there is one.
  double mean_factor = 1;         // The length, where it is a sum that is under the root.
  double least = 0;               // A floor under the root.
};

// Where only one node reads `value`, and it is some other value combined with a constant: moves on
// to that other value, and gives the constant.
const Tensor* PeelConstant(const Value*& value, Binary::Kind kind) {
  const auto binary = SoleUseProducer<Binary>(value);
  if (!binary || binary.op->kind != kind || binary.op->activation != Activation::kNone) {
    return nullptr;
  }
  const int side = binary.input(0)->constant() != nullptr ? 0 : 1;
  const Tensor* constant = binary.input(side)->constant();
  if (constant != nullptr) value = binary.input(1 - side);
  return constant;
}

// What `value` is the mean of, along the last axis, or null.
const Value* AveragedBy(const Value* value) {
  const auto mean = Producer<ops::Reduce>(value);
  if (!mean || mean.op->kind != ops::Reduce::kMean || !mean.op->keep_dims) return nullptr;
  const std::optional<Ints> axes = mean.input(1)->Numbers();
  return axes == Ints{-1} || axes == Ints{value->rank() - 1} ? mean.input(0) : nullptr;
}

const Value* SquaredBy(const Value* value) {
  const auto square = Producer<Binary>(value);
  const bool is_square =
      square && square.op->kind == Binary::kMul && square.input(0) == square.input(1);
  return is_square ? square.input(0) : nullptr;
}

// Keras takes the squared mean of the centred numbers from their variance. That mean is zero but
// for float rounding.
const Value* WithoutCorrection(const Value* variance, const Value* x) {
  const auto less = SoleUseProducer<Binary>(variance);
  const auto centred = Producer<Binary>(x);
  if (!less || less.op->kind != Binary::kSub || less.op->activation > Activation::kRelu ||
      !centred || centred.op->kind != Binary::kSub || centred.op->activation != Activation::kNone ||
      AveragedBy(centred.input(1)) != centred.input(0)) {
    return variance;
  }
  const Value* mean = SquaredBy(less.input(1));
  return mean != nullptr && AveragedBy(mean) == x ? less.input(0) : variance;
}

std::optional<Normalization> AsNormalization(Value* x, const Value* factor) {
  Normalization found{x, 0, PeelConstant(factor, Binary::kMul)};
  const auto root = SoleUseProducer<ops::Unary>(factor);
  if (!root || root.op->kind != ops::Unary::kRsqrt || factor->rank() != x->rank()) return {};
  const Value* variance = root.input(0);
  if (const Tensor* epsilon = PeelConstant(variance, Binary::kAdd)) {
    if (epsilon->size() != 1 || !(epsilon->NumberAt(0) >= 0)) return {};
    found.epsilon = epsilon->NumberAt(0);
  }
  if (const Tensor* least =
          found.epsilon == 0 ? PeelConstant(variance, Binary::kMaximum) : nullptr) {
    const Tensor* count = PeelConstant(variance, Binary::kMul);
    if (least->size() != 1 || count == nullptr || count->size() != 1 || !(count->NumberAt(0) > 0))
      return {};
    found.least = least->NumberAt(0);
    found.mean_factor = count->NumberAt(0);
  }
  variance = WithoutCorrection(variance, x);
  if (!SoleUseProducer<ops::Reduce>(variance) || SquaredBy(AveragedBy(variance)) != x) return {};
  const bool fits = x->rank() > 0 && x->rank() <= kHighestL2Rank && x->dim(-1).is_number();
  return fits ? std::optional(found) : std::nullopt;
}

void Replace(Node& node, const Normalization& found, Builder& builder, Statistics& statistics) {
  Function& function = builder.function();
  const auto set_range = [&](Value* value, Range range) {
    statistics[function][value->id()].range = range;
    return value;
  };
  Value* x = found.x;
  const int64_t length = x->dim(-1).number();
  const auto root = static_cast<float>(std::sqrt(length / found.mean_factor));
  builder.InsertBefore(&node);
  builder.SetOrigin(node.origin());

  // Epsilon joins the sum as one more element, unless that would round to zero.
  const Range range = statistics[function][x->id()].range;
  const auto extra = static_cast<float>(root * std::sqrt(found.epsilon));
  const bool pads = extra > range.width() / 512;
  if (pads) {
    Ints paddings(2 * x->rank());
    paddings.back() = 1;
    Value* amounts = builder.Constant(Tensor::OfInts(DType::kI32, {x->rank(), 2}, paddings));
    x = set_range(builder.Emit(ops::Pad{}, {x, amounts, builder.Scalar(extra)}),
                  range.Union({extra, extra}));
  }
  constexpr Range kLevels{-1, 127.0F / 128};
  x = set_range(builder.Emit(ops::L2Normalize{}, {x}), kLevels);
  if (pads) x = set_range(builder.SliceAxis(x, x->rank() - 1, 0, length), kLevels);

  Tensor factors = found.gamma != nullptr ? found.gamma->Clone() : Tensor::Scalar(1.0F);
  for (float& factor : factors.mutable_values<float>()) factor *= root;
  Value* result = builder.Emit(node.op(), {x, builder.Constant(factors)});
  if (!builder.ok()) return;
  FunctionStatistics& values = statistics[function];
  values[result->id()] = values[node.output()->id()];
  // At the same levels, the product rounds nothing.
  if (found.gamma == nullptr) set_range(result, {root * kLevels.lo, root * kLevels.hi});
  function.ReplaceUses(node.output(), result);
}

}  // namespace

absl::StatusOr<int64_t> NormalizeByL2(Model& model, const Policy& policy, Statistics& statistics) {
  const Target& target = *policy.target;
  if (target.rewrites_for_accelerator && !target.accelerator->Has(ops::L2Normalize{})) return 0;
  int64_t count = 0;
  for (const auto& function : model.functions()) {
    Builder builder(*function);
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      const auto* product = node->As<Binary>();
      if (product == nullptr || product->kind != Binary::kMul || !IsActivation(node->output()) ||
          statistics[*function][node->output()->id()].range.empty() ||
          ActionFor(policy.rules, *node) != LayerRule::Action::kDefault) {
        continue;
      }
      std::optional<Normalization> found = AsNormalization(node->input(0), node->input(1));
      if (!found) found = AsNormalization(node->input(1), node->input(0));
      if (!found) continue;
      // The kernel has no floor under the root, so the model's must be too small to matter in int8.
      const double level = statistics[*function][found->x->id()].range.width() / 512;
      if (found->least > level * level) continue;
      Replace(*node, *found, builder, statistics);
      if (!builder.ok()) return builder.status();
      ++count;
    }
    function->RemoveDeadNodes();
  }
  return count;
}

}  // namespace flatlite::quantization
