// LiteRT's workarounds, by file. litert.cc gives the name and the reason of each.
#pragma once

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/shaping.h"
#include "targets/target.h"

namespace flatlite::litert {

// operators.cc
Value* BroadcastForKernel(Builder& b, const Node& node, const ops::Binary& op);
Value* AddAxesAheadOfLoneConstant(Builder& b, const Node& node, const ops::Binary& op);
Value* InverseRootOfZero(Builder& b, const Node& node, const ops::Unary& op);
Value* ReverseOneAxisAtATime(Builder& b, const Node& node, const ops::Reverse& op);
Value* TransposeAheadOfBroadcast(Builder& b, const Node& node, const ops::BatchMatMul& op);
Value* RangeOfFloats(Builder& b, const Node& node, const ops::Range& op);
Value* NormalizeByArithmetic(Builder& b, const Node& node, const ops::L2Normalize& op);

// windows.cc
Value* PadAheadOfWideStride(Builder& b, const Node& node, const Target& target);
Value* AverageByDividing(Builder& b, const Node& node, const ops::Pool2D& op);
Value* AverageOverLargeWindow(Builder& b, const Node& node, const ops::Pool2D& op);

// reductions.cc
Value* SortReducedAxes(Builder& b, const Node& node, const ops::Reduce& op);
Value* MeanByDividing(Builder& b, const Node& node, const ops::Reduce& op);
Value* PadEmptyReduction(Builder& b, const Node& node, const ops::Reduce& op);

// slices.cc
Value* SliceWithinAxis(Builder& b, const Node& node, const ops::StridedSlice& op);
Value* AddIdleEllipsis(Builder& b, const Node& node, const ops::StridedSlice& op,
                       const Target& target);
bool HasIdleEllipsis(const Node& node, const Target& target);
Value* AddAxisForEllipsis(Builder& b, const Node& node, const ops::StridedSlice& op);

// control_flow.cc
absl::Status CopyAroundControlFlow(Model& model);

// shared_buffers.cc
absl::Status SeparateSharedBuffers(Model& model);

}  // namespace flatlite::litert
