#include "graph/ops/control.h"

#include <algorithm>

#include "graph/ops/checks.h"

namespace flatlite::ops {
namespace {

// A declared symbol holds only if an operand has it too. Any other may be left from where the node
// was copied, as when a loop is unrolled, and would tie together sizes that differ.
absl::Status YieldDeclared(Inference& in, const std::vector<Type>& results) {
  const auto an_operand_has = [&](const Dim& dim) {
    return std::any_of(in.operands().begin(), in.operands().end(), [&](const Operand& operand) {
      const Dims& dims = operand.shape().dims();
      return std::find(dims.begin(), dims.end(), dim) != dims.end();
    });
  };
  for (Type type : results) {
    for (int axis = 0; axis < type.shape.rank(); ++axis) {
      const Dim dim = type.shape[axis];
      const bool is_symbol = !dim.is_number() && !dim.is_unknown();
      if (is_symbol && !an_operand_has(dim)) type.shape = WithDim(type.shape, axis, Dim());
    }
    FL_RETURN_IF_ERROR(in.Yield(std::move(type)));
  }
  return absl::OkStatus();
}

Traits CallTraits(bool has_effects) {
  return {.max_operands = kAnyCount, .effect = has_effects ? Effect::kWrites : Effect::kNone};
}

}  // namespace

Traits If::GetTraits() const { return CallTraits(has_effects); }

absl::Status If::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kBool, "condition"));
  FL_RETURN_IF_ERROR(RequireOneElement(in[0], "condition"));
  return YieldDeclared(in, results);
}

Traits While::GetTraits() const { return CallTraits(has_effects); }

absl::Status While::Infer(Inference& in) const {
  FL_REQUIRE(results.size() == in.operands().size(), "it takes ", Counted(in.size(), "value"),
             " but gives ", results.size());
  for (int i = 0; i < in.size(); ++i) {
    FL_RETURN_IF_ERROR(RequireType(in[i], results[i].dtype, "state"));
  }
  return YieldDeclared(in, results);
}

absl::Status CallOnce::Infer(Inference& /*in*/) const { return absl::OkStatus(); }

}  // namespace flatlite::ops
