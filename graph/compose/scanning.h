// Cumulative results along an axis, for operations other than sums.
#pragma once

#include <functional>

#include "graph/compose/expression.h"
#include "graph/ops/reduction.h"

namespace flatlite {

// `combine` must be associative. An unknown length makes a loop.
Expr Scan(Builder& builder, Expr x, int axis, const std::function<Expr(Expr, Expr)>& combine,
          const Tensor& neutral, ops::Cumsum how);

}  // namespace flatlite
