// What a composition needs of its operands. Where that is lacking, the builder fails. No message
// need name the operation, which whoever checks the builder knows.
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

// These refuse what is not known while converting, and then give 0 or 1.
int KnownRank(Builder& builder, const Value* x);
int64_t KnownDim(Builder& builder, const Value* x, int axis);
// Fails if the rank is known to be another, and else it is now known. Returns ok().
bool ExpectRank(Builder& builder, Value* x, int rank, std::string_view what);
// Within [0, rank). A negative one counts from the end.
int CheckedAxis(Builder& builder, int64_t axis, int rank);

// Refuses to spell out more than a few thousand steps, or a constant of more than a few million
// elements, for one node. These return ok().
bool WithinStepLimit(Builder& builder, int64_t steps);
bool WithinTableLimit(Builder& builder, const Ints& dims);

}  // namespace flatlite
