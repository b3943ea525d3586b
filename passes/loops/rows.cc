#include "passes/loops/rows.h"

#include <algorithm>
#include <map>
#include <vector>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/weighted.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// A list of one element, as Keras keeps for a recurrent layer's last output.
void OverwriteWhole(const Node& node, const ops::DynamicUpdateSlice& /*op*/, Patch& patch) {
  if (node.input(0)->shape() == node.input(1)->shape()) patch.Replace(node.input(1));
}

// Replaces writes to every row of a buffer, one after another, by joining those rows.
void JoinWrittenRows(const Node& node, const ops::DynamicUpdateSlice& op, Patch& patch) {
  const Node* user = SoleUser(node.output());
  if (user != nullptr && user->As<ops::DynamicUpdateSlice>() && user->input(0) == node.output()) {
    return;
  }
  const int64_t count = node.output()->dim(0).number_or(0);
  if (count == 0) return;
  Dims row = node.output()->shape().dims();
  row[0] = 1;
  std::map<int64_t, Value*> rows;
  for (Match<ops::DynamicUpdateSlice> write{&node, &op}; write && std::ssize(rows) < count;
       write = SoleUseProducer<ops::DynamicUpdateSlice>(write.input(0))) {
    const std::optional<Ints> start = write.input(2)->Numbers();
    if (!start || write.input(1)->shape() != Shape(row)) return;
    rows.emplace(std::clamp<int64_t>(start->front(), 0, count - 1), write.input(1));
  }
  if (std::ssize(rows) < count) return;

  const Shape element(Dims(row.begin() + 1, row.end()));
  Values parts, elements;
  for (const auto& entry : rows) {
    parts.push_back(entry.second);
    Value* source = ReshapedFrom(entry.second);
    if (source != nullptr && source->shape() == element) elements.push_back(source);
  }
  patch.Replace(elements.size() == parts.size() ? patch.Pack(elements) : patch.Concat(parts, 0));
}

// `a && a` is left over when two counters with the same limit are merged.
void DropRepeatedTest(const Node& node, const ops::Binary& op, Patch& patch) {
  if (op.kind == ops::Binary::kLogicalAnd && node.input(0) == node.input(1)) {
    patch.Replace(node.input(0));
  }
}

// (row + product) + bias, as in an LSTM, where the recurrent product can add the bias itself.
void BiasRecurrentProduct(const Node& node, const ops::Binary& /*op*/, Patch& patch) {
  const WithConstant shift = ShiftOf(node.output());
  const Node* sum = shift && HasOneUse(shift.x) ? BinaryOf(shift.x, ops::Binary::kAdd) : nullptr;
  if (sum == nullptr || shift.constant->rank() != 1) return;
  for (const int side : {1, 0}) {
    std::optional<Weighted> product = Weighted::LinearProducer(sum->input(side));
    if (!product || product->bias() != nullptr || shift.constant->dim(0) != product->outputs) {
      continue;
    }
    product->SetBias(shift.constant);
    patch.SetOrigin(Covering(*node.origin(), *product->node->origin()));
    Value* biased = product->Emit(patch);
    patch.SetOrigin(node.origin());
    return patch.Replace(patch.Add(sum->input(1 - side), biased));
  }
}

// Keras runs a whole step before a masked loop, only to get the shape for a tensor of zeros.
void FillZerosByShape(const Node& node, const ops::Unary& op, Patch& patch) {
  if (op.kind != ops::Unary::kZerosLike || !IsFloat32(node.input(0)) || !HasOneUse(node.input(0)) ||
      node.input(0)->producer() == nullptr) {
    return;
  }
  patch.Replace(patch.Emit(ops::Fill{}, {patch.ShapeOf(node.input(0)), patch.Scalar(0)}));
}

std::optional<int64_t> GatheredRow(const Node& node) {
  const auto* gather = node.As<ops::Gather>();
  if (gather == nullptr || gather->axis != 0 || node.input(1)->rank() != 0 ||
      node.input(1)->constant() == nullptr || node.input(0)->constant() != nullptr ||
      node.input(0)->dtype() == DType::kString) {
    return std::nullopt;
  }
  const int64_t row = node.input(1)->constant()->IntAt(0);
  if (row < 0 || row >= node.input(0)->dim(0).number_or(0)) return std::nullopt;
  return row;
}

}  // namespace

std::span<const Rule> RowRules() {
  static constexpr Rule kRules[] = {
      PlainRule<OverwriteWhole>("overwrite_whole"),
      PlainRule<JoinWrittenRows>("join_written_rows"),
      PlainRule<DropRepeatedTest>("drop_repeated_test"),
      PlainRule<BiasRecurrentProduct>("bias_recurrent_product"),
      PlainRule<FillZerosByShape>("fill_zeros_by_shape"),
  };
  return kRules;
}

absl::Status UnpackGatheredRows(Function& function) {
  std::map<int, std::vector<Node*>> gathers;  // By the id of the tensor, in running order.
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    if (GatheredRow(*node)) gathers[node->input(0)->id()].push_back(node);
  }
  Builder builder(function);
  for (const auto& entry : gathers) {
    const std::vector<Node*>& nodes = entry.second;
    Value* whole = nodes[0]->input(0);
    const int64_t count = whole->dim(0).number();
    if (nodes.size() < 2 || count > 2 * std::ssize(nodes) || count > limits::kResults) continue;
    builder.InsertBefore(nodes[0]);
    builder.SetOrigin(nodes[0]->origin());
    const Values rows = builder.EmitAll(ops::Unpack{0, static_cast<int>(count)}, {whole}, count);
    FL_RETURN_IF_ERROR(builder.status());
    for (Node* node : nodes) {
      function.ReplaceUses(node->output(), rows[node->input(1)->constant()->IntAt(0)]);
    }
  }
  function.RemoveDeadNodes();
  return absl::OkStatus();
}

}  // namespace flatlite
