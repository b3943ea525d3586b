// Checks on a composition's operands, which make the builder fail. A message need not name the
// operation: the caller that checks the builder adds it.
#pragma once

#include <string_view>

#include "graph/compose/expression.h"
#include "support/status.h"

namespace flatlite {

// The operation is valid, but cannot be converted. Say why, or what to do, briefly and in
// lowercase.
template <class... Pieces>
Expr Refuse(Builder& builder, const Pieces&... pieces) {
  return {builder, builder.Fail(Unsupported(pieces...))};
}
// The operation is not valid in the format that it was read from.
template <class... Pieces>
Expr Reject(Builder& builder, const Pieces&... pieces) {
  return {builder, builder.Fail(Damaged(pieces...))};
}

// These fail if the answer is not known while converting, and then return 0 or 1.
int KnownRank(Builder& builder, const Value* x);
int64_t KnownDim(Builder& builder, const Value* x, int axis);
// Fails if x is known to have another rank, and otherwise records this one. Returns ok().
bool ExpectRank(Builder& builder, Value* x, int rank, std::string_view what);
// Within [0, rank). A negative one counts from the end.
int CheckedAxis(Builder& builder, int64_t axis, int rank);

// Refuses to expand into more than a few thousand steps, or a constant of more than a few million
// elements, for one node. These return ok().
bool WithinStepLimit(Builder& builder, int64_t steps);
bool WithinTableLimit(Builder& builder, const Ints& dims);

}  // namespace flatlite
