// Forms that LiteRT's GPU accelerator accepts and then gets wrong. Any LiteRT file may be run on a
// GPU, so they are avoided in all of them. litert.cc gives the name and the reason of each.
#pragma once

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "targets/target.h"

namespace flatlite::gpu {

// The GPU holds every tensor as an image.
inline constexpr int kImageRank = 4;

// faulty_operators.cc: while the graph is float.
Value* RowForSoftmax(Builder& b, const Node& node, const ops::Softmax& op);
Value* RowsForDense(Builder& b, const Node& node, const ops::FullyConnected& op);
Value* PlainRunningSum(Builder& b, const Node& node, const ops::Cumsum& op);
Value* SteepLeakByExtreme(Builder& b, const Node& node, const ops::LeakyRelu& op);

// faulty_operators.cc: on the graph as it is written.
void ReverseAcrossChannels(const Node& node, const ops::Reverse& op, Patch& patch);
void PadImage(const Node& node, Patch& patch);
void CropBehindTransposed(const Node& node, const ops::TransposeConv2D& op, Patch& patch);

// faulty_int8_weights.cc
void ConvolveByWidenedWeights(const Node& node, const ops::FullyConnected& op, Patch& patch);
void StrideAheadOfPointwise(const Node& node, const ops::Conv2D& op, Patch& patch);
void PointwiseByGroups(const Node& node, const ops::Conv2D& op, Patch& patch);
void StoreGroupedFilterInFloat(const Node& node, Patch& patch);

// declined.cc
bool ReachesGpu(const Node& node);  // Judges only by ranks and int64.
void TopKOnCpu(const Node& node, const ops::TopK& op, Patch& patch);
void ArgMaxOnCpu(const Node& node, const ops::ArgReduce& op, Patch& patch);
void BitcastOnCpu(const Node& node, const ops::Bitcast& op, Patch& patch);
void RoundToHalfOnCpu(const Node& node, const ops::Cast& op, Patch& patch);
void ExtremeOfMaskedOnCpu(const Node& node, const ops::Reduce& op, Patch& patch);
void PadOnCpu(const Node& node, const ops::Pad& op, Patch& patch);
void Int16OnCpu(const Node& node, Patch& patch);

// faulty_operands.cc
void AlignWithConstant(const Node& node, const ops::Binary& op, Patch& patch);
void AlignCondition(const Node& node, const ops::Select& op, Patch& patch);
absl::Status CopyRepeatedValues(Model& model);

// faulty_updates.cc
absl::Status UpdateImages(Model& model);

// faulty_fusions.cc
absl::Status PreventFusions(Model& model);

}  // namespace flatlite::gpu
