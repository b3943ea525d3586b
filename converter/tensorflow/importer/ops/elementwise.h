// What the families of elementwise operations share.
#pragma once

#include "converter/tensorflow/importer/operation.h"

namespace flatlite::importer {

inline constexpr float kSeluAlpha = 1.6732632423543772F;
inline constexpr float kSeluScale = 1.0507009873554805F;

// Handlers for an operation that is one operator, or one formula of its inputs.
Handler AsUnary(ops::Unary::Kind kind);
Handler AsBinary(ops::Binary::Kind kind);
Handler AsFormula(Expr (*formula)(Expr x));
Handler AsFormula(Expr (*formula)(Expr x, Expr y));

}  // namespace flatlite::importer
