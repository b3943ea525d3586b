// Bitwise operations, built from the only two bitwise builtins: XOR and right shift.
#pragma once

#include "graph/compose/expression.h"

namespace flatlite {

Expr BitXor(Expr x, Expr y);
Expr BitAnd(Expr x, Expr y);
Expr BitOr(Expr x, Expr y);
Expr BitNot(Expr x);

// The count is clamped to the type's width minus one. A right shift keeps a signed number's sign.
Expr ShiftedLeft(Expr x, Expr count);
Expr ShiftedRight(Expr x, Expr count);

// As int32.
Expr CountOfOnes(Expr x);

}  // namespace flatlite
