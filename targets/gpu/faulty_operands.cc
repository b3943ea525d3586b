// The GPU holds every tensor as [batch, height, width, channels], and takes the first axis of any
// rank for the batch. It lays a float constant out from the last axis instead, so below rank 4 the
// two may be aligned along different axes.
#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/shaping.h"
#include "support/status.h"
#include "targets/equivalents.h"
#include "targets/gpu/faults.h"

namespace flatlite::gpu {
namespace {

using ops::Binary;

// Not counting leading axes of size 1.
int SignificantRank(const Value* constant) {
  const Dims& dims = constant->shape().dims();
  return static_cast<int>(dims.end() -
                          std::ranges::find_if(dims, [](const Dim& dim) { return dim != 1; }));
}

bool IsCommutative(Binary::Kind kind) {
  static const std::set kKinds{Binary::kAdd,        Binary::kMul,       Binary::kMaximum,
                               Binary::kMinimum,    Binary::kEqual,     Binary::kNotEqual,
                               Binary::kLogicalAnd, Binary::kLogicalOr, Binary::kSquaredDifference};
  return kKinds.contains(kind);
}

// The constant, as a value that is computed, in the shape that it has beside x.
Value* AsComputed(Builder& b, Value* constant, Value* x) {
  return b.Maximum(b.Minimum(x, constant), constant);
}

Value* AlignWithReals(Builder& b, const Node& node, int side) {
  Value* x = node.input(side);
  const Value* constant = node.input(1 - side);
  const int rank = node.output()->rank();
  const int significant = SignificantRank(constant);
  if (significant == kImageRank) {
    x = AtRank(b, x, kImageRank);
    // The GPU would read past the end of a single image.
    if (x->dim(0) == 1) x = b.Concat(Values(constant->dim(0).number(), x), 0);
  } else if (x->rank() < rank || (significant > 0 && significant == rank)) {
    x = AtRank(b, x, std::max(rank, significant + 1));
  }
  if (x == node.input(side)) return nullptr;
  Values operands = InputsWith(node, side, x);
  // ATAN2 broadcasts nothing.
  if (node.As<Binary>()->kind == Binary::kAtan2)
    operands[1 - side] = AtRank(b, operands[1 - side], x->rank());
  return AtRank(b, b.EmitQuantized(node.op(), operands, node.output()->quantization()), rank);
}

// Integers and booleans become a second operand, at their own rank.
Value* AlignWithIntegers(Builder& b, const Node& node, const Binary& op, int side) {
  const Tensor& constant = *node.input(1 - side)->constant();
  const int rank = node.output()->rank();
  Values operands = node.inputs();
  operands[side] = AtRank(b, operands[side], rank);
  if (constant.size() > 1) {
    operands[1 - side] = AtRank(b, operands[1 - side], rank);
    if (side == 1 && !IsCommutative(op.kind)) {
      operands[0] = AsComputed(b, operands[0], operands[1]);
    }
  }
  return operands != node.inputs() ? b.Emit(op, operands) : nullptr;
}

bool ReadsEachOperandOnce(const Node& node) {
  const Op& op = node.op();
  return op.Is<ops::Pack>() || op.Is<ops::Select>() || op.Is<ops::SelectRows>() ||
         op.Is<ops::BatchMatMul>() || op.traits().scale == Scale::kWeighted;
}

// Never folded.
Value* CopyOf(Builder& b, Value* x) {
  return b.EmitQuantized(ops::Reshape{}, {x, SizesToReshapeTo(b, x)}, x->quantization());
}

}  // namespace

void AlignWithConstant(const Node& node, const Binary& op, Patch& patch) {
  const int side = IsWeight(node.input(0)) ? 1 : 0;
  const Value* x = node.input(side);
  const int rank = node.output()->rank();
  if (op.kind == Binary::kPrelu || IsWeight(x) || !IsWeight(node.input(1 - side)) ||
      x->rank() < 0 || rank > kImageRank) {
    return;
  }
  Value* result = nullptr;
  if (op.kind == Binary::kPow && side == 1) {  // The GPU would treat the constant as the exponent.
    result = patch.Emit(op, {AsComputed(patch, node.input(0), node.input(1)), node.input(1)});
  } else if (IsFloat32(x) || (x->dtype() == DType::kI8 && x->quantization() != nullptr)) {
    result = AlignWithReals(patch, node, side);
  } else if (x->dtype() == DType::kI32 || x->dtype() == DType::kBool) {
    result = AlignWithIntegers(patch, node, op, side);
  }
  if (result != nullptr) patch.Replace(result);
}

void AlignCondition(const Node& node, const ops::Select& op, Patch& patch) {
  Value* condition = node.input(0);
  const Value& y = *node.output();
  if (condition->rank() < 1 || condition->rank() >= y.rank() || y.rank() > kImageRank) return;
  patch.Replace(patch.EmitQuantized(op, InputsWith(node, 0, AtRank(patch, condition, y.rank())),
                                    y.quantization()));
}

absl::Status CopyRepeatedValues(Model& model) {
  for (const auto& function : model.functions()) {
    Builder builder(*function);
    for (Node* node = function->first_node(); node != nullptr; node = node->next()) {
      if (!ReadsEachOperandOnce(*node)) continue;
      builder.InsertBefore(node);
      builder.SetOrigin(node->origin());
      std::set<const Value*> seen;
      for (int i = 0; i < node->input_count(); ++i) {
        Value* operand = node->input(i);
        if (operand->constant() != nullptr || seen.insert(operand).second) continue;
        function->SetInput(*node, i, CopyOf(builder, operand));
      }
    }
    FL_RETURN_IF_ERROR(builder.status());
  }
  for (const Signature& signature : model.signatures()) {
    Builder builder(model.FunctionOf(signature));
    std::set<const Value*> seen(builder.function().inputs().begin(),
                                builder.function().inputs().end());
    Values outputs = builder.function().outputs();
    for (Value*& output : outputs) {
      if (seen.insert(output).second || output->dtype() == DType::kString) continue;
      const Node* producer = output->producer();
      builder.SetOrigin(producer != nullptr
                            ? producer->origin()
                            : std::make_shared<const Origin>(Origin{output->name()}));
      output = CopyOf(builder, output);
    }
    FL_RETURN_IF_ERROR(builder.status());
    builder.function().SetOutputs(std::move(outputs));
  }
  return absl::OkStatus();
}

}  // namespace flatlite::gpu
