// XLA's reductions and sorts, each with its function of scalars.
#pragma once

#include "converter/xla/computations.h"

namespace flatlite::xla {

// `places_count_up` says whether the second operand is known to hold each element's own place
// along the reduced axis.
Values ReduceGeneral(Builder& builder, const Values& operands, const Values& initial,
                     const Ints& axes, const Function& computation, bool places_count_up = false);

// The one combiner of a function for one operand. Refuses any other function.
Combiner RequireCombiner(Builder& builder, const Function& computation);

// Stable, and with NaN above all numbers.
Values SortByKeys(Builder& builder, Values operands, int64_t axis,
                  const std::vector<SortKey>& keys);
Values SortGeneral(Builder& builder, const Values& operands, int64_t axis,
                   const Function& comparator);

}  // namespace flatlite::xla
