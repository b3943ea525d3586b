#include "converter/xla/padding.h"

#include <algorithm>

#include "converter/xla/axes.h"
#include "graph/compose/axes.h"
#include "graph/compose/convolution.h"
#include "graph/compose/requirements.h"
#include "graph/ops/indexing.h"

namespace flatlite::xla {

Expr PadOrCrop(Builder& builder, Value* x, Value* value, const Sizes& low, const Sizes& high,
               const Ints& interior) {
  const int rank = KnownRank(builder, x);
  if (low.size() != rank || high.size() != rank || interior.size() != rank ||
      std::ranges::any_of(interior, [](int64_t gap) { return gap < 0 || gap >= INT32_MAX; })) {
    return Reject(builder, "its padding does not fit the rank ", rank);
  }
  Sizes amounts;
  for (int axis = 0; axis < rank; ++axis) {
    x = SpreadApart(builder, x, axis, interior[axis] + 1, value);
    amounts.insert(amounts.end(), {low[axis], high[axis]});
  }
  return PadOrCrop(builder, x, value, amounts);
}

Expr PadOrCrop(Builder& builder, Value* x, Value* value, const Sizes& amounts) {
  const int rank = KnownRank(builder, x);
  if (amounts.size() != 2 * rank)
    return Reject(builder, "its padding does not fit the rank ", rank);
  Sizes added;
  for (const ValueOrNumber& amount : amounts) {
    const std::optional<int64_t> known = NumberOfSize(amount);
    added.push_back(known ? ValueOrNumber(std::max<int64_t>(*known, 0))
                          : Max(ExprOfSize(builder, amount), 0));
  }
  Expr y = PadWith(builder, x, added, value);
  for (int axis = 0; axis < rank && builder.ok(); ++axis) {
    const std::optional<int64_t> low = NumberOfSize(amounts[2 * axis]);
    const std::optional<int64_t> high = NumberOfSize(amounts[2 * axis + 1]);
    if (low && high) {
      y = StrideAxis(builder, y, axis, std::max<int64_t>(-*low, 0), std::min<int64_t>(*high, 0), 1);
      continue;
    }
    Sizes begin(rank, 0);
    Sizes sizes(rank, -1);
    const Expr before = ExprOfSize(builder, amounts[2 * axis]);
    begin[axis] = Max(-before, 0);
    sizes[axis] = SizeAlong(builder, x, axis) + before + amounts[2 * axis + 1];
    y = {builder,
         builder.Emit(ops::Slice{}, {y, VectorOf(builder, begin), VectorOf(builder, sizes)})};
  }
  return y;
}

}  // namespace flatlite::xla
