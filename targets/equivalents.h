// Other ways to write a node, which several targets need, each for a reason of its own.
#pragma once

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "targets/target.h"

namespace flatlite {

// Whether two stacks of matrices provably have the same leading axes.
bool HaveSameBatches(const Value& a, const Value& b);

// Adds or drops leading axes of size 1.
Value* AtRank(Builder& b, Value* x, int rank);
// The operand that makes a RESHAPE give x's shape: a constant, where at most one size is unknown.
Value* SizesToReshapeTo(Builder& b, Value* x);
// Reshapes to the shape of `like`, but for a last axis of this size.
Value* WithLeadingAxesOf(Builder& b, Value* x, Value* like, int64_t last);

// A Pad or MirrorPad node's result, by way of a higher rank. Null unless its amounts are constants.
Value* PaddedAtRank(Builder& b, const Node& node, int rank);

// The binary node's result, with each operand first expanded by BROADCAST_TO.
Value* OnBroadcastOperands(Builder& b, const Node& node);

// One convolution for each group of channels. Null if there is one group.
Value* ConvolveByGroups(Builder& b, const Node& node, const ops::Conv2D& op);

// The dense layer, quantized or not, between reshapes to and from a matrix.
Value* DenseOnRows(Builder& b, const Node& node);

// Takes the activation out of a transposed convolution, quantized or not.
void ActivateBehindTransposed(const Node& node, const ops::TransposeConv2D& op, Patch& patch);

// These need known sizes, and are null without them.

// As a SLICE where every step is 1. Negative steps become a reversal, and dropped axes a reshape.
Value* SliceForwards(Builder& b, const Node& node, const ops::StridedSlice& op);
// For constant indices that are evenly spaced.
Value* GatherBySlicing(Builder& b, const Node& node, const ops::Gather& op);

}  // namespace flatlite
