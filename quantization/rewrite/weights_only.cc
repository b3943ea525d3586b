#include "quantization/rewrite/weights_only.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "graph/builder.h"
#include "graph/compose/matching.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/rewriter.h"
#include "quantization/layer.h"
#include "quantization/layer_patterns.h"
#include "quantization/plan/weights.h"
#include "quantization/rewrite/delicate.h"
#include "quantization/rewrite/substitutes.h"
#include "quantization/rewrite/table_rows.h"
#include "support/status.h"
#include "support/thread_pool.h"

namespace flatlite::quantization {
namespace {

// Among int8 weights, an addend as large as a transformer's table of positions is float16.
constexpr int64_t kFewestHalvedAddends = 1 << 16;

// One way of shrinking one constant, and the operands that take the result.
struct Shrinking {
  enum Form : uint8_t { kHalf, kHalfOfLayer, kPerChannel, kPerTensorRows, kSymmetric, kAsymmetric };

  Form form = kHalf;
  std::vector<std::pair<Node*, int>> readers;
  std::optional<Tensor> result;
  std::map<Node*, Tensor> corrected_biases;
};

// Empty for numbers that float16 would lose, such as a mask or a tiny epsilon.
std::optional<Tensor> ToHalf(const Tensor& real, bool may_vanish) {
  const std::span<const float> numbers = real.values<float>();
  const float magnitude = RangeOf(numbers).WithZero().magnitude();
  const auto overflows = [](float x) { return std::isfinite(x) && std::abs(x) > kLargestHalf; };
  if (!may_vanish && magnitude > 0 && magnitude < kSmallestNormalHalf) return std::nullopt;
  if (magnitude > kLargestHalf && std::any_of(numbers.begin(), numbers.end(), overflows)) {
    return std::nullopt;
  }
  Tensor half = Tensor::Uninitialized(DType::kF16, real.dims());
  std::transform(numbers.begin(), numbers.end(), half.mutable_data<uint16_t>(), FloatToHalf);
  return half;
}

std::optional<Tensor> Shrink(const Shrinking& shrinking) {
  const auto [reader, index] = shrinking.readers.front();
  const Node& node = *reader;
  const Tensor& source = *node.input(index)->constant();
  const Tensor real = source.Materialized();
  if (shrinking.form == Shrinking::kHalf) return ToHalf(real, false);
  if (shrinking.form == Shrinking::kHalfOfLayer)
    return ToHalf(real, index != Weighted::kWeightsIndex);
  const Range range = RangeOf(real);
  if (!(range.magnitude() <= kLargestMagnitude)) return std::nullopt;
  if (shrinking.form >= Shrinking::kSymmetric) {
    const auto choose =
        shrinking.form == Shrinking::kSymmetric ? SymmetricParametersFor : ParametersFor;
    const Tensor rounded = QuantizeTensor(real, DType::kI8, choose(range, DType::kI8));
    return LosesItsBulk(real, rounded) ? std::nullopt : std::optional(rounded);
  }
  const bool per_tensor = shrinking.form == Shrinking::kPerTensorRows;
  if (real.rank() == 2) return RoundRows(source, per_tensor);
  const Weighted layer = *Weighted::Of(node);
  const Tensor rows = layer.ToRows(real);
  return RoundWeights(layer, rows, ChooseWeightScales(rows, {}, per_tensor));
}

// Takes from each reader's bias what the rounding of its weights adds on average.
void CorrectBiases(Shrinking& shrinking, const FunctionStatistics& means) {
  if (!shrinking.result || shrinking.result->dtype() != DType::kI8) return;
  for (const auto& [node, index] : shrinking.readers) {
    const std::optional<Weighted> layer = Weighted::Of(*node);
    const auto is_known = [&](const Value* value) {
      return std::cmp_less(value->id(), means.size());
    };
    // Balancing has changed the input of some, whose means are then not known.
    const Node* source = layer ? layer->input()->producer() : nullptr;
    if (!layer || !layer->is_constant() || !is_known(node->output()) ||
        (source != nullptr && !is_known(source->output()) &&
         source->origin()->part == Origin::Part::kFactors)) {
      continue;
    }
    const PatchSum& patches = means[node->output()->id()].patches;
    if (std::optional<CorrectedBias> corrected = CorrectBias(
            *layer, layer->ToRows(*layer->weights()->constant()), *shrinking.result, patches)) {
      shrinking.corrected_biases[node] =
          Tensor::OfNumbers(DType::kF32, {layer->outputs}, corrected->bias);
    }
  }
}

std::optional<Shrinking::Form> FormFor(const Node& node, int index, QuantizeMode mode,
                                       LayerRule::Action action) {
  const Value* input = node.input(index);
  if (input == nullptr || input->dtype() != DType::kF32 || input->constant() == nullptr) {
    return std::nullopt;
  }
  if (ModeOf(mode).weights == DType::kF16) {
    const std::optional<Weighted> layer = Weighted::Of(node);
    if (layer && index != layer->input_index()) return Shrinking::kHalfOfLayer;
    return input->constant()->size() > 1 ? std::optional(Shrinking::kHalf) : std::nullopt;
  }
  if (input->constant()->size() < kFewestInt8Weights) return std::nullopt;
  if (const auto* binary = node.As<ops::Binary>(); binary && binary->kind == ops::Binary::kAdd) {
    return input->constant()->size() >= kFewestHalvedAddends ? std::optional(Shrinking::kHalf)
                                                             : std::nullopt;
  }
  if (node.op().Is<ops::BatchMatMul>()) return Shrinking::kSymmetric;
  // A table of one column is a list of factors, each of which needs its own digits.
  if (node.op().Is<ops::Gather>()) {
    return input->dim(-1) == 1 && input->rank() > 1 ? std::nullopt
                                                    : std::optional(Shrinking::kAsymmetric);
  }
  if (index != Weighted::kWeightsIndex || !Weighted::Of(node)) return std::nullopt;
  return action == LayerRule::Action::kPerTensor ? Shrinking::kPerTensorRows
                                                 : Shrinking::kPerChannel;
}

// A delegate reads a layer's float16 constants without widening them, unless another operator reads
// them too, and then takes the bias to be of the weights' type. So a layer has a Dequantize of its
// own for both, or for neither.
void DropHalfHalvedLayers(std::vector<Shrinking>& shrinkings) {
  std::map<const Node*, int> halved;
  for (const Shrinking& shrinking : shrinkings) {
    if (shrinking.form != Shrinking::kHalfOfLayer || !shrinking.result) continue;
    for (const auto& [node, index] : shrinking.readers) ++halved[node];
  }
  for (Shrinking& shrinking : shrinkings) {
    if (shrinking.form != Shrinking::kHalfOfLayer) continue;
    std::erase_if(shrinking.readers, [&](const auto& reader) {
      return halved[reader.first] != (Weighted::Of(*reader.first)->bias() != nullptr ? 2 : 1);
    });
  }
}

// Adds the missing bias here, since the writer would add it in float32.
void GiveConvolutionABias(const Node& node, Patch& patch) {
  const std::optional<Weighted> layer = Weighted::Of(node);
  if (layer && layer->kind != Weighted::kDense && layer->bias() == nullptr &&
      node.output()->dtype() == DType::kF32) {
    patch.Replace(patch.Emit(node.op(), InputsWithZeroBias(*layer, patch)));
  }
}

// A transposed convolution that became a 1x1 one repeats its bias for each pixel of a block. As a
// dense layer it needs the bias only once, afterwards, and its hybrid kernel scales each pixel
// alone.
void AddRepeatedBiasOnce(const Node& node, const ops::DepthToSpace& op, Patch& patch) {
  const auto convolution = SoleUseProducer<ops::Conv2D>(node.input(0));
  const std::optional<Weighted> layer =
      convolution ? Weighted::Of(*convolution.node) : std::nullopt;
  if (!layer || !layer->is_constant() || layer->bias() == nullptr || layer->taps() != 1 ||
      layer->groups() != 1 || layer->window.strides != Ints{1, 1} ||
      layer->weights()->dtype() != DType::kF32 ||
      layer->weights()->constant()->size() < kFewestInt8Weights) {
    return;
  }
  const std::vector<double> bias = layer->BiasNumbers();
  const int64_t period = layer->outputs / op.block / op.block;
  if (!std::equal(bias.begin() + period, bias.end(), bias.begin())) return;
  patch.SetOrigin(layer->node->origin());
  Value* rows =
      patch.Constant(layer->weights()->constant()->Reshaped({layer->outputs, layer->depth}));
  Value* blocks = patch.Emit(ops::FullyConnected{.keep_dims = true}, {layer->input(), rows});
  patch.SetOrigin(node.origin());
  Value* once =
      patch.Constant(Tensor::OfNumbers(DType::kF32, {period}, std::span(bias).first(period)));
  patch.Replace(patch.Emit(ops::Binary{ops::Binary::kAdd, layer->activation},
                           {patch.Emit(op, {blocks}), once}));
}

// Puts each shrunk constant behind a Dequantize.
absl::Status ShrinkConstants(Function& function, QuantizeMode mode, const Policy& policy,
                             const TiedTables& tied, NodeFilter applies,
                             const FunctionStatistics* means) {
  std::vector<Shrinking> shrinkings;
  std::map<std::tuple<int, Shrinking::Form, bool>, size_t> positions;
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    if (!applies(*node)) continue;
    const bool has_one_scale =
        ModeOf(mode).hybrid && policy.TargetNeedsOneScale(*node, DType::kF32);
    const LayerRule::Action action =
        has_one_scale ? LayerRule::Action::kPerTensor : ActionFor(policy.rules, *node);
    for (int i = 0; i < node->input_count(); ++i) {
      std::optional<Shrinking::Form> form = FormFor(*node, i, mode, action);
      if (!form) continue;
      if (const auto of_layer = tied.Find(*node); of_layer && form == Shrinking::kAsymmetric) {
        form = of_layer == LayerRule::Action::kPerTensor ? Shrinking::kPerTensorRows
                                                         : Shrinking::kPerChannel;
      }
      const bool by_columns =
          form > Shrinking::kHalfOfLayer && node->op().Is<ops::DepthwiseConv2D>();
      const auto [entry, is_new] =
          positions.try_emplace({node->input(i)->id(), *form, by_columns}, shrinkings.size());
      if (is_new) shrinkings.push_back({*form});
      shrinkings[entry->second].readers.emplace_back(node, i);
    }
  }
  if (shrinkings.empty()) return absl::OkStatus();
  ThreadPool(policy.threads).ParallelFor(shrinkings.size(), [&](int64_t i, int) {
    shrinkings[i].result = Shrink(shrinkings[i]);
    if (means != nullptr) CorrectBiases(shrinkings[i], *means);
  });
  DropHalfHalvedLayers(shrinkings);
  Builder builder(function);
  for (const Shrinking& shrinking : shrinkings) {
    if (!shrinking.result || shrinking.readers.empty()) continue;
    Node* first = shrinking.readers.front().first;
    builder.InsertBefore(first);
    builder.SetOrigin(std::make_shared<const Origin>(Origin{.operation = "Dequantize"}));
    Value* real = builder.Emit(ops::Dequantize{}, {builder.Constant(*shrinking.result)});
    for (const auto& [node, index] : shrinking.readers) {
      function.SetInput(*node, index, real);
      const auto bias = shrinking.corrected_biases.find(node);
      if (bias == shrinking.corrected_biases.end()) continue;
      function.SetInput(*node, Weighted::Of(*node)->bias_index(), builder.Constant(bias->second));
    }
  }
  function.RemoveDeadNodes();
  return builder.status();
}

bool IsSymmetric(const Value& weights) {
  return std::ranges::all_of(weights.quantization()->zero_points,
                             [](int64_t zero) { return zero == 0; });
}

// Only the rows that are picked need to become float.
void GatherBeforeDequantize(const Node& node, const ops::Gather& op, Patch& patch) {
  Value* table = Int8Behind(node.input(0));
  if (table == nullptr) return;
  if (table->quantization()->per_channel()) {
    if (!LooksUpRows(node) || table->quantization()->axis != 0 || !IsSymmetric(*table)) return;
    return patch.Replace(GatherScaledRows(patch, *table->constant(), node.input(1)));
  }
  Value* rows = patch.EmitQuantized(op, {table, node.input(1)}, table->quantization());
  patch.Replace(patch.Emit(ops::Dequantize{}, {rows}));
}

void UseHybridKernel(const Node& node, Patch& patch) {
  Value* weights = IsComposite(node) ? Int8Behind(node.input(1)) : nullptr;
  if (weights == nullptr || !IsSymmetric(*weights)) return;
  const Quantization& parameters = *weights->quantization();
  Op op = node.op();
  Values inputs = node.inputs();
  if (const auto* product = node.As<ops::BatchMatMul>()) {
    if (parameters.per_channel()) return;
    op = ops::BatchMatMul{product->transpose_a, product->transpose_b, true};
  } else {
    const std::optional<Weighted> layer = Weighted::Of(node);
    if (!layer || layer->kind == Weighted::kTransposed) return;
    if (parameters.per_channel() && parameters.axis != layer->output_axis) return;
    if (layer->kind == Weighted::kDepthwise ? !parameters.per_channel() : layer->groups() > 1)
      return;
    if (const auto* dense = node.As<ops::FullyConnected>()) {
      op = ops::FullyConnected{dense->keep_dims, dense->activation, true};
      // A delegate finds a scale for each row of the last axis, and is wrong if the layer reads
      // others.
      if (!dense->keep_dims && inputs[0]->dim(-1) != layer->depth) {
        inputs[0] = patch.Reshape(inputs[0], Ints{-1, layer->depth});
      }
    }
  }
  inputs[Weighted::kWeightsIndex] = weights;
  patch.Replace(patch.Emit(op, std::move(inputs)));
}

}  // namespace

bool HasShrinkableConstant(const Node& node, QuantizeMode mode) {
  for (int i = 0; i < node.input_count(); ++i) {
    if (FormFor(node, i, mode, LayerRule::Action::kDefault)) return true;
  }
  return false;
}

HybridReaders::HybridReaders(const Model& model, const Policy& policy) {
  const std::set<const Function*> settling = BodiesThatRunToATolerance(model);
  for (const auto& function : model.functions()) {
    if (settling.contains(function.get())) continue;
    const std::vector<bool> delicate = FindDelicateNodes(*function);
    for (const Node& node : function->nodes()) {
      if (HasInt8Weights(node) && !delicate[node.output()->id()] &&
          ActionFor(policy.rules, node) != LayerRule::Action::kKeepFloat) {
        nodes_.insert(&node);
      }
    }
  }
}

bool HybridReaders::AreAll(const Matrix& matrix) const {
  return !matrix.has_other_readers &&
         std::ranges::all_of(matrix.readers(),
                             [&](const MatrixReader& reader) { return Contains(*reader.node); });
}

absl::Status ShrinkWeights(Model& model, QuantizeMode mode, const Policy& policy,
                           NodeFilter applies, const Statistics* means,
                           const TiedTables* tied_before) {
  const TiedTables tied =
      tied_before != nullptr ? *tied_before : TiedTables(model, policy, DType::kF32);
  const SharedWeights shared(model);
  std::vector<Rule> preparations;
  if (ModeOf(mode).weights == DType::kF16) {
    preparations.push_back({"give_convolution_a_bias", nullptr, GiveConvolutionABias});
  } else if (ModeOf(mode).hybrid) {
    preparations.push_back(MakeRule<AddRepeatedBiasOnce>("add_repeated_bias_once"));
  }
  const std::set<const Function*> settling = BodiesThatRunToATolerance(model);
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(Rewrite(*function, preparations, nullptr).status());
    const std::vector<bool> delicate = FindDelicateNodes(*function);
    const auto shrinks = [&](const Node& node) {
      // A node added by balancing has no entry in `delicate`, and replaces one that is not
      // delicate.
      const size_t id = node.outputs().empty() ? delicate.size() : node.output()->id();
      return HasShrinkableConstant(node, mode) && (id >= delicate.size() || !delicate[id]) &&
             ActionFor(policy.rules, node) != LayerRule::Action::kKeepFloat &&
             tied.Find(node) != LayerRule::Action::kKeepFloat && applies(node);
    };
    if (ModeOf(mode).weights != DType::kF16) {
      FL_RETURN_IF_ERROR(BalanceTables(*function, true, [&](const Node& gather) {
        return !tied.Find(gather) && shrinks(gather);
      }));
      FL_RETURN_IF_ERROR(BalanceInputColumns(*function, [&](const Node& dense) {
        return !shared.Contains(*dense.input(Weighted::kWeightsIndex)) && shrinks(dense);
      }));
    }
    FL_RETURN_IF_ERROR(ShrinkConstants(*function, mode, policy, tied, shrinks,
                                       means ? &means->at(*function) : nullptr));
    std::vector<Rule> rules = {MakeRule<GatherBeforeDequantize>("gather_before_dequantize")};
    if (ModeOf(mode).hybrid && !settling.contains(function.get())) {
      rules.push_back({"use_hybrid_kernel", nullptr, UseHybridKernel});
    }
    FL_RETURN_IF_ERROR(Rewrite(*function, rules, nullptr).status());
  }
  return absl::OkStatus();
}

void WidenHalfConstants(Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const Tensor* half = node.op().Is<ops::Dequantize>() ? node.input(0)->constant() : nullptr;
      if (half == nullptr || half->dtype() != DType::kF16) continue;
      function->ReplaceUses(node.output(), function->AddConstant(RealTensor(*half)));
    }
    function->RemoveDeadNodes();
  }
}

}  // namespace flatlite::quantization
