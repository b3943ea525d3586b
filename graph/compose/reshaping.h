// Reads and builds changes of shape, with dimensions that may be unknown.
#pragma once

#include <optional>
#include <vector>

#include "graph/builder.h"
#include "graph/compose/sizes.h"

namespace flatlite {

// What a Reshape, ExpandDims or Squeeze made `value` from; else null.
Value* ReshapedFrom(const Value* value);

// Reshapes by a constant. Null if that would take more than one -1.
Value* TryReshape(Builder& builder, Value* x, const Shape& shape);

// Where two shapes differ only in axes of size 1: for each axis of `to`, the axis of `from` that it
// is, or -1 for one of size 1.
std::optional<Ints> MapAxes(const Shape& from, const Shape& to);

// Adds leading axes of size 1.
Value* ExpandToRank(Builder& builder, Value* x, int rank);

Value* ReshapeToSizes(Builder& builder, Value* x, const Values& sizes);

Ints IdentityPermutation(int rank);
Ints InversePermutation(const Ints& permutation);
Ints SwapLastTwo(int rank);

// A [rank,2] constant.
Value* PaddingsConstant(Builder& builder, const Ints& before_and_after);

// What a StridedSlice with constant operands takes, with an entry for every axis of its input.
struct PlainSlice {
  struct Range {
    std::optional<int64_t> begin;
    std::optional<int64_t> end;
    int64_t step = 1;
    bool shrink = false;

    // Whether it keeps all of an axis of this size, in order.
    bool TakesAll(const Dim& size) const;
  };
  std::vector<Range> ranges;
  Ints new_axes;  // In the result, rising.

  static std::optional<PlainSlice> Of(const Node& node);
  // A StridedSlice without an ellipsis or new axes, and then an ExpandDims for each new axis.
  Value* Emit(Builder& builder, Value* x) const;
};

}  // namespace flatlite
