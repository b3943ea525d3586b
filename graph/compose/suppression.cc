#include "graph/compose/suppression.h"

#include <bit>

#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/looping.h"
#include "graph/compose/requirements.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"

namespace flatlite {
namespace {

// The builtin breaks ties arbitrarily, so it gets ranks instead of scores: 1 for the worst and so
// on, and 0 for a score that is not above the threshold.
Expr PlacesOfScores(Builder& builder, Expr scores, Expr threshold) {
  const Expr count = SizeAlong(builder, scores, 0);
  const auto order_of = [&](Value* keys) {
    return Expr(builder, builder.EmitAll(ops::TopK{}, {keys, count}, 2)[1]);
  };
  // Sorted by their bits, which quantization leaves alone.
  const Expr bits = Expr(builder, builder.Emit(ops::Bitcast{DType::kI32}, {scores}));
  const Expr order = order_of(Where(bits < 0, INT32_MIN - Min(bits, -1), bits));
  return CastTo(Where(scores > threshold, count - order_of(-order), 0), DType::kF32);
}

// The overlap of every box with the one at `index`.
Expr OverlapsWith(Builder& builder, Value* boxes, Value* index) {
  const Values corners = SplitEvenly(builder, boxes, 1, 2);
  const Expr lo = Min(Expr(builder, corners[0]), corners[1]);
  const Expr hi = Max(Expr(builder, corners[0]), corners[1]);
  const auto area = [&](Expr sides) {
    return Expr(builder, builder.IndexAxis(sides, 1, 0)) * builder.IndexAxis(sides, 1, 1);
  };
  const Expr areas = area(hi - lo);
  const Expr top = Min(hi, builder.Gather(hi, index));
  const Expr shared = area(Max(top - Max(lo, builder.Gather(lo, index)), 0));
  return Where(shared > 0, shared / (areas + builder.Gather(areas, index) - shared), 0);
}

}  // namespace

// The builtin also suppresses a box whose overlap equals the threshold.
Expr JustAbove(Builder& builder, Expr threshold) {
  const Expr next =
      Expr(builder, builder.Emit(ops::Bitcast{DType::kI32}, {Max(threshold, 1e-30)})) + 1;
  return Min(Expr(builder, builder.Emit(ops::Bitcast{DType::kF32}, {next})), 1);
}

// The builtin considers a chosen box again, and relies on it to suppress itself. A box without area
// does not, and would fill the result. So each such box is replaced by a tiny one, far from all
// others. So is every box if the threshold is 1, which no overlap exceeds.
Expr WithoutFlatBoxes(Builder& builder, Expr boxes, int rank, Expr threshold) {
  if (!ExpectRank(builder, boxes, rank, "boxes")) return boxes;
  const Values corners = SplitEvenly(builder, boxes, rank - 1, 2);
  Value* is_flat = builder.Reduce(ops::Reduce::kAny, Equal(Expr(builder, corners[0]), corners[1]),
                                  {rank - 1}, true);
  // Made of bits, which quantization leaves alone. Sliver i lies between two neighbouring floats.
  const auto bits = [](float number) -> int64_t { return std::bit_cast<int32_t>(number); };
  const Expr numbers = AlongAxis(builder, Iota(builder, SizeAlong(builder, boxes, 0)), rank - 1);
  const Expr slivers = numbers * builder.IntVector({0, 1, 0, 1}) +
                       builder.IntVector({bits(0x1p70F), bits(1), bits(0x1p71F), bits(1) + 1});
  return Where(Or(threshold >= 1, is_flat), builder.Emit(ops::Bitcast{DType::kF32}, {slivers}),
               boxes);
}

Values SuppressHard(Builder& builder, const Suppression& task) {
  return builder.EmitAll(ops::NonMaxSuppression{},
                         {WithoutFlatBoxes(builder, task.boxes, 2, task.overlap),
                          PlacesOfScores(builder, task.scores, task.lowest_score), task.most,
                          JustAbove(builder, task.overlap), builder.Scalar(0)},
                         2);
}

// The builtin would drop a copy of a chosen box, and choose
// freely among equal scores, so this is a loop that chooses one box each time.
Values SuppressSoftly(Builder& builder, const Suppression& task, Expr sigma) {
  enum : uint8_t {
    kPicks,
    kKept,
    kCount,
    kScores,
    kIsLeft,
    kFirstScores,
    kBoxes,
    kMost,
    kOverlap,
    kLowest,
    kSigma
  };
  // With one more box, which is never chosen, no tensor is empty.
  const Expr scores = PadAxis(builder, task.scores, 0, 0, 1);
  const Expr is_given =
      Iota(builder, SizeAlong(builder, scores, 0)) < SizeAlong(builder, task.scores, 0);
  Value* room = VectorOf(builder, {task.most});
  const Values first{builder.Emit(ops::Fill{}, {room, builder.Int(0)}),
                     builder.Emit(ops::Fill{}, {room, builder.Scalar(0)}),
                     builder.Int(0),
                     scores,
                     And(scores > task.lowest_score, is_given),
                     scores,
                     PadAxis(builder, task.boxes, 0, 0, 1),
                     task.most,
                     task.overlap,
                     task.lowest_score,
                     sigma};
  const auto goes_on = [](Builder& at, const Values& state) {
    Value* is_any_left = at.Reduce(ops::Reduce::kAny, state[kIsLeft], {0});
    return And(Expr(at, state[kCount]) < state[kMost], is_any_left);
  };
  const auto choose = [](Builder& at, Values state) {
    // Decay raises a negative score, but must not move it up in the order.
    const Expr turns = Where(Expr(at, state[kIsLeft]),
                             Min(Expr(at, state[kScores]), state[kFirstScores]), -kInfinity);
    Value* best = at.Emit(ops::ArgReduce{ops::ArgReduce::kMax, DType::kI32}, {turns, at.Int(0)});
    const Expr is_next = Equal(Iota(at, SizeAlong(at, state[kPicks], 0)), state[kCount]);
    state[kPicks] = Where(is_next, best, state[kPicks]);
    state[kKept] = Where(is_next, at.Gather(state[kScores], best), state[kKept]);
    state[kCount] = Expr(at, state[kCount]) + 1;

    const Expr overlaps = OverlapsWith(at, state[kBoxes], best);
    const Expr is_soft = Expr(at, state[kSigma]) > 0;
    const Expr faded =
        Exp(Where(is_soft, -0.5 / Expr(at, state[kSigma]), 0) * overlaps * overlaps) *
        state[kScores];
    const Expr is_other = NotEqual(Iota(at, SizeAlong(at, faded, 0)), best);
    const Expr survives = Or(is_soft, overlaps <= state[kOverlap]);
    const Expr is_above = faded > state[kLowest];
    state[kIsLeft] = And(And(And(is_other, state[kIsLeft]), survives), is_above);
    state[kScores] = faded;
    return state;
  };
  const Values last = RepeatWhile(builder, "choose_box", first, goes_on, choose);
  return {last[kPicks], last[kKept], last[kCount]};
}

}  // namespace flatlite
