#include "converter/xla/reductions.h"

#include <cfloat>

#include "converter/xla/axes.h"
#include "graph/compose/axes.h"
#include "graph/compose/requirements.h"
#include "graph/ops/indexing.h"
#include "graph/ops/reduction.h"

namespace flatlite::xla {
namespace {

constexpr std::string_view kKnownCombiners =
    "its function must be a sum, a product, a maximum, a minimum, 'and' or 'or'";

Value* ReduceOne(Builder& builder, Value* x, Value* initial, const Ints& axes, Combiner combiner) {
  using ops::Reduce;
  constexpr Reduce::Kind kKinds[] = {Reduce::kSum, Reduce::kProd, Reduce::kMax,
                                     Reduce::kMin, Reduce::kAll,  Reduce::kAny};
  if (combiner > Combiner::kOr) return Refuse(builder, kKnownCombiners);
  const Expr reduced(builder, builder.Reduce(kKinds[static_cast<int>(combiner)], x, axes));
  return IsNeutralFor(combiner, initial) ? reduced
                                         : Combined(combiner, reduced, {builder, initial});
}

// A sort key that is larger for elements that come earlier.
Expr RankingOf(Expr key, bool descending) {
  if (IsFloat(key->dtype())) {
    const Expr ordered = Where(NotEqual(key, key), kInfinity, Min(key, FLT_MAX));
    return descending ? ordered : -ordered;
  }
  const bool fits = BitsOf(key->dtype()) < 32 || key->dtype() == DType::kI32;
  const Expr wide = CastTo(key, fits ? DType::kI32 : DType::kI64);
  return descending ? wide : -1 - wide;
}

}  // namespace

Combiner RequireCombiner(Builder& builder, const Function& computation) {
  const auto combiners = CombinersOf(computation);
  if (combiners && combiners->size() == 1) return combiners->front();
  Refuse(builder, kKnownCombiners);
  return Combiner::kAdd;
}

Values ReduceGeneral(Builder& builder, const Values& operands, const Values& initial,
                     const Ints& axes, const Function& computation, bool places_count_up) {
  if (operands.empty() || initial.size() != operands.size() ||
      computation.outputs().size() != operands.size()) {
    Reject(builder, "it needs a start and a result for each operand");
  }
  if (!builder.ok() || !AreDistinctAxes(builder, axes, KnownRank(builder, operands[0])))
    return operands;
  Values results;
  if (const auto combiners = CombinersOf(computation)) {
    for (size_t i = 0; i < operands.size(); ++i) {
      results.push_back(ReduceOne(builder, operands[i], initial[i], axes, (*combiners)[i]));
    }
    return results;
  }
  const std::optional<Combiner> kind = PlaceFinderOf(computation);
  if (!kind || !places_count_up || axes.size() != 1 || !IsNeutralFor(Combiner::kAdd, initial[1]) ||
      !IsNeutralFor(operands[0]->dtype() == DType::kBool
                        ? (kind == Combiner::kMax ? Combiner::kOr : Combiner::kAnd)
                        : *kind,
                    initial[0])) {
    return Values(operands.size(), Refuse(builder, kKnownCombiners,
                                          ", or find the place of the largest or smallest"));
  }
  const DType dtype = operands[0]->dtype();
  Value* x = builder.Cast(operands[0], dtype == DType::kBool ? DType::kI32 : dtype);
  const bool is_largest = kind == Combiner::kMax;
  Value* best = builder.Reduce(is_largest ? ops::Reduce::kMax : ops::Reduce::kMin, x, axes);
  const ops::ArgReduce op{is_largest ? ops::ArgReduce::kMax : ops::ArgReduce::kMin};
  return {builder.Cast(best, dtype),
          builder.Cast(builder.Emit(op, {x, builder.Int(axes[0])}), operands[1]->dtype())};
}

Values SortGeneral(Builder& builder, const Values& operands, int64_t axis,
                   const Function& comparator) {
  if (operands.empty() || comparator.inputs().size() != 2 * operands.size()) {
    Reject(builder, "its function must take two elements of each operand");
    return operands;
  }
  const std::optional<std::vector<SortKey>> keys = SortKeysOf(comparator);
  if (!keys)
    return Values(operands.size(),
                  Refuse(builder, "it must sort by the values of its first one or two keys"));
  return SortByKeys(builder, operands, axis, *keys);
}

Values SortByKeys(Builder& builder, Values operands, int64_t axis,
                  const std::vector<SortKey>& keys) {
  const int last = KnownRank(builder, operands[0]) - 1;
  const int sorted = CheckedAxis(builder, axis, last + 1);
  for (Value*& x : operands) x = MoveAxis(builder, x, sorted, last);
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    const Expr ranking = RankingOf({builder, operands[key->operand]}, key->descending);
    Value* order = builder.EmitAll(ops::TopK{}, {ranking, builder.DimOf(ranking, last)}, 2)[1];
    for (Value*& x : operands) x = builder.Emit(ops::Gather{last, last}, {x, order});
  }
  for (Value*& x : operands) x = MoveAxis(builder, x, last, sorted);
  return operands;
}

}  // namespace flatlite::xla
