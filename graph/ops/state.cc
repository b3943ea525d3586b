#include "graph/ops/state.h"

#include "graph/ops/checks.h"

namespace flatlite::ops {
namespace {

absl::Status RequireHandle(const Operand& operand) {
  FL_RETURN_IF_ERROR(RequireType(operand, DType::kHandle, "first operand"));
  return RequireOneElement(operand, "handle");
}

}  // namespace

absl::Status VarHandle::Infer(Inference& in) const { return in.Yield(DType::kHandle, {}); }

absl::Status ReadVariable::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireHandle(in[0]));
  FL_REQUIRE(results.size() == 1, "it must declare one type");
  // Two reads may differ in size, so they share no symbols.
  Type type = results[0];
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    if (!type.shape[axis].is_number()) type.shape = WithDim(type.shape, axis, Dim());
  }
  return in.Yield(std::move(type));
}

absl::Status AssignVariable::Infer(Inference& in) const { return RequireHandle(in[0]); }

absl::Status HashTable::Infer(Inference& in) const { return in.Yield(DType::kHandle, {1}); }

absl::Status TableFind::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireHandle(in[0]));
  FL_RETURN_IF_ERROR(RequireOneElement(in[2], "default"));
  return in.Yield(in[2].dtype(), in[1].shape());
}

absl::Status TableImport::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireHandle(in[0]));
  return RequireShape(in[2], in[1].shape(), "values");
}

absl::Status TableSize::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireHandle(in[0]));
  return in.Yield(DType::kI64, {1});
}

}  // namespace flatlite::ops
