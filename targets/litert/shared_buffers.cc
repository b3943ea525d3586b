// LiteRT lets a reshape share its input's buffer, and some operators write their result over an
// operand that has no other reader. In a chain of values that share a buffer, it counts the readers
// of only the first and the last, and so overwrites one in the middle that is still needed. Each
// such writer is given a copy.
#include <algorithm>
#include <vector>

#include "graph/builder.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "support/status.h"
#include "targets/litert/workarounds.h"

namespace flatlite::litert {
namespace {

// How many of its first operands the node may write its result over.
int OverwritableOperands(const Node& node) {
  if (const auto* op = node.As<ops::Binary>()) return op->kind <= ops::Binary::kDiv ? 2 : 0;
  return node.op().Is<ops::Softmax>() || node.op().Is<ops::DynamicUpdateSlice>() ? 1 : 0;
}

bool IsReturned(const Value* value) {
  return std::ranges::any_of(value->uses(), [](const Use& use) { return use.node == nullptr; });
}

bool HasSeveralReaders(const Value* value) {
  return std::ranges::count_if(value->uses(), [](const Use& use) {
           return use.node == nullptr || !use.node->op().Is<ops::ShapeOf>();
         }) > 1;
}

// Whether a writer may take the operand's buffer. Inputs and constants keep theirs.
bool MayBeOverwritten(const Value* operand, const Value* result) {
  const Dim count = operand->shape().element_count();
  return operand->producer() != nullptr && HasOneUse(operand) && !IsReturned(result) &&
         MayEqual(count, result->shape().element_count());
}

Value* CopyOf(Builder& b, Value* x) {
  constexpr int kHighestSlicedRank = 4;
  if (x->rank() < 1 || x->rank() > kHighestSlicedRank) {
    const std::optional<Ints> dims = x->shape().numbers();
    Value* flat = CopyOf(b, b.Reshape(x, b.IntVector({-1})));
    return b.Reshape(flat, dims ? b.IntVector(*dims) : b.ShapeOf(x));
  }
  Ints sizes;
  for (const Dim& dim : x->shape().dims()) sizes.push_back(dim.number_or(-1));
  return b.Emit(ops::Slice{}, {x, b.IntVector(Ints(sizes.size())), b.IntVector(sizes)});
}

// Describes the earlier values that may share a value's buffer.
struct Sharers {
  bool one_has_one_use = false;
  // Whether a value after the single-use one has several readers, which LiteRT overlooks.
  bool later_one_has_readers = false;
};

absl::Status SeparateBuffersOf(Function& function) {
  std::vector<Sharers> sharers(function.value_id_limit());
  Builder builder(function);
  for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
    if (node->outputs().size() != 1) continue;
    const Value* result = node->output();
    Sharers& found = sharers[result->id()];
    if (ReshapedFrom(result) != nullptr || node->op().Is<ops::Bitcast>()) {
      const Value* source = node->input(0);
      if (source->producer() == nullptr || IsReturned(result)) continue;
      found = sharers[source->id()];
      found.later_one_has_readers |= found.one_has_one_use && HasSeveralReaders(source);
      found.one_has_one_use |= HasOneUse(source);
    }
    for (int i = 0; i < OverwritableOperands(*node); ++i) {
      Value* operand = node->input(i);
      if (!MayBeOverwritten(operand, result)) continue;
      found.one_has_one_use = true;
      if (!sharers[operand->id()].later_one_has_readers) continue;
      builder.InsertBefore(node);
      builder.SetOrigin(node->origin());
      Value* copy = CopyOf(builder, operand);
      FL_RETURN_IF_ERROR(builder.status());
      function.SetInput(*node, i, copy);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SeparateSharedBuffers(Model& model) {
  for (const auto& function : model.functions()) FL_RETURN_IF_ERROR(SeparateBuffersOf(*function));
  return absl::OkStatus();
}

}  // namespace flatlite::litert
