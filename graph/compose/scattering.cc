#include "graph/compose/scattering.h"

#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"

namespace flatlite {

Expr BySegment(Builder& builder, SegmentKind kind, Value* x, Value* ids, Value* count) {
  return Expr(builder,
              builder.Emit(ops::UnsortedSegment{kind}, {x, ids, AsScalar(builder, count)}));
}

Expr LacksFiniteExtreme(Builder& builder, SegmentKind kind, Expr x, Value* ids, Value* count) {
  const Expr counts = kind == SegmentKind::kMax ? NotEqual(x, -kInfinity) : NotEqual(x, kInfinity);
  return BySegment(builder, SegmentKind::kMax, CastTo(counts, DType::kI32), ids, count) < 1;
}

Expr ReplaceRows(Builder& builder, const RowScatter& scatter) {
  const Expr count = SizeAlong(builder, scatter.rows, 0);
  const Expr update_positions = Iota(builder, SizeAlong(builder, scatter.targets, 0)) + count;
  const Expr last = BySegment(builder, SegmentKind::kMax, update_positions, scatter.targets, count);
  return Expr(builder, builder.Gather(builder.Concat({scatter.rows, scatter.updates}, 0),
                                      Max(last, Iota(builder, count))));
}

Expr CombineIntoRows(Builder& builder, SegmentKind kind, const RowScatter& scatter) {
  const auto [rows, updates, targets] = scatter;
  Value* count = builder.DimOf(rows, 0);
  const Expr combined = BySegment(builder, kind, updates, targets, count);
  if (kind == SegmentKind::kSum) return rows + combined;
  if (kind == SegmentKind::kProd) return rows * combined;
  const Expr changed = kind == SegmentKind::kMax ? Max(rows, combined) : Min(rows, combined);
  if (!IsFloat(rows->dtype())) return changed;
  return Where(LacksFiniteExtreme(builder, kind, updates, targets, count), rows, changed);
}

}  // namespace flatlite
