// A module's constants, and its quantized types.
#pragma once

#include "converter/stablehlo/bytecode/tables.h"
#include "graph/compose/expression.h"

namespace flatlite::stablehlo {

// Points at `bytes` where it can. One number that fills the tensor comes as a scalar.
absl::StatusOr<Tensor> DecodeElements(const DeclaredType& type, std::string_view bytes,
                                      std::shared_ptr<const void> owner);

// The real numbers that a constant of a quantized type stands for. Weights stay int8.
Expr RealNumbersOf(Builder& builder, const Tensor& integers, const DeclaredType& type);

// The nearest of the numbers that a quantized type holds.
Expr RoundedToLevels(Expr x, const DeclaredType& type);

}  // namespace flatlite::stablehlo
