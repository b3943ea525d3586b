// Scatters rows by index. A negative index writes nothing.
#pragma once

#include "graph/compose/expression.h"
#include "graph/ops/reduction.h"

namespace flatlite {

using SegmentKind = ops::UnsortedSegment::Kind;

Expr BySegment(Builder& builder, SegmentKind kind, Value* x, Value* ids, Value* count);

// A segment's maximum starts from the lowest finite float, and its minimum from the highest. This
// marks the segments where that gives a wrong result: those that are empty, or hold only -infinity
// (for a minimum, +infinity).
Expr LacksFiniteExtreme(Builder& builder, SegmentKind kind, Expr x, Value* ids, Value* count);

// A scatter into the first axes of a tensor, restated as one into the rows of a matrix.
struct RowScatter {
  Expr rows;
  Expr updates;
  Expr targets;  // The row of each update.
};

// Of several updates to one row, the last counts.
Expr ReplaceRows(Builder& builder, const RowScatter& scatter);
Expr CombineIntoRows(Builder& builder, SegmentKind kind, const RowScatter& scatter);

}  // namespace flatlite
