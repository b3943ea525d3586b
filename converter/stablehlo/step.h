// One operation of StableHLO while it is lowered: its operands, its attributes, and a builder.
#pragma once

#include "converter/stablehlo/lowering.h"
#include "graph/compose/requirements.h"

namespace flatlite::stablehlo {

// As with any Builder, the first failure is kept and later calls return placeholders, so check ok()
// only before indexing or looping by something that was read.
class Step : public Builder {
 public:
  Step(Lowering& lowering, const Frame& frame, const Operation& operation, OriginPtr origin);

  Lowering& lowering() const { return lowering_; }
  const Frame& frame() const { return frame_; }
  const Operation& operation() const { return operation_; }
  Expr operator()(Value* value) { return {*this, value}; }

  int operand_count() const { return static_cast<int>(operands_.size()); }
  // As they are, for passing on.
  const Outcome& operands() const { return operands_; }
  void SetOperands(Outcome operands) { operands_ = std::move(operands); }
  // Fails unless it is a tensor.
  Lowered TensorAt(int index);
  // A real tensor, before and after its broadcast.
  Expr Small(int index);
  Expr Full(int index);
  // The operands in [first, end).
  Values Fulls(int first, int end);
  // A real one has an imaginary part of zero.
  Complex SmallComplex(int index);
  Complex FullComplex(int index);
  // Each element of a vector of integers, as int32.
  Sizes SizesIn(int index);

  const DeclaredType& result_type() const;
  // The type that the first result is computed in.
  DType result_dtype() const;
  // Fails unless its type gives them all.
  Sizes ResultSizes();

  // Each of these fails on an attribute that is missing, or of another kind.
  const Attribute& Attr(std::string_view name, Attribute::Kind kind);
  int64_t IntAttr(std::string_view name);
  Ints IntsAttr(std::string_view name);
  std::string_view TextAttr(std::string_view name) { return Attr(name, Attribute::kString).bytes; }
  // An integer in the dictionary of that name.
  int64_t EntryAttr(std::string_view dictionary, std::string_view name,
                    std::optional<int64_t> fallback = std::nullopt);
  bool HasAttr(std::string_view name) const;

  // The results of a region, or of a function, in this step's own function.
  Outcome Inline(const Region& region, const Outcome& arguments);
  Outcome Call(std::string_view function, const Outcome& arguments);
  // Failures become this step's, and then give nothing.
  Outcome Run(const Region& region, Function& into, const Captures& captures,
              const Outcome& arguments);
  Captures CapturesOf(const Region& region) const;
  // Lowers a function of scalars into a separate model, so that it can be analysed. After a failure
  // it has no results.
  const Function& Computation(const Region& region);

 private:
  Lowering& lowering_;
  const Frame& frame_;
  const Operation& operation_;
  Outcome operands_;
  std::vector<std::unique_ptr<Model>> scratch_;
};

// The type that a tensor's values have here. Only constants and conversions keep float64.
DType ComputedType(const DeclaredType& type);

}  // namespace flatlite::stablehlo
