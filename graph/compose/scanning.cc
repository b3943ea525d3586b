#include "graph/compose/scanning.h"

#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/looping.h"
#include "graph/compose/sizes.h"

namespace flatlite {

// Each round combines every element with the one twice as far back as in the round before.
Expr Scan(Builder& builder, Expr x, int axis, const std::function<Expr(Expr, Expr)>& combine,
          const Tensor& neutral, ops::Cumsum how) {
  const auto neutral_for = [&](Builder& at) { return at.Constant(neutral); };
  if (x->dim(axis).is_number()) {
    const auto shifted = [&](int64_t by) {
      return how.reverse
                 ? StrideAxis(builder, PadAxis(builder, x, axis, 0, by, neutral_for(builder)), axis,
                              by, 0, 1)
                 : StrideAxis(builder, PadAxis(builder, x, axis, by, 0, neutral_for(builder)), axis,
                              0, -by, 1);
    };
    const int64_t length = x->dim(axis).number();
    if (how.exclusive) x = shifted(1);
    for (int64_t distance = 1; distance < length; distance *= 2) x = combine(x, shifted(distance));
    return x;
  }
  const auto shifted = [&](Builder& at, Value* y, Value* by) {
    const Expr positions = Iota(at, SizeAlong(at, y, axis));
    const Expr sources = how.reverse ? positions + by : positions - by;
    const Expr nearest = Min(Max(sources, 0), SizeAlong(at, y, axis) - 1);
    return Where(AlongAxis(at, Equal(sources, nearest), y->rank() - 1 - axis),
                 at.Gather(y, nearest, axis), neutral_for(at));
  };
  if (how.exclusive) x = shifted(builder, x, builder.Int(1));
  return Expr(builder,
              RepeatWhile(
                  builder, "scan", {x, builder.Int(1), SizeAlong(builder, x, axis)},
                  [](Builder& at, const Values& state) { return Expr(at, state[1]) < state[2]; },
                  [&](Builder& at, Values state) {
                    state[0] = combine(Expr(at, state[0]), shifted(at, state[0], state[1]));
                    state[1] = Expr(at, state[1]) * 2;
                    return state;
                  })[0]);
}

}  // namespace flatlite
