// TFLite Micro's own workarounds. micro.cc gives the name and the reason of each.
#pragma once

#include "graph/builder.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"

namespace flatlite::micro {

Value* ClampByBounds(Builder& b, const Node& node, const ops::Clamp& op);
Value* PadAheadOfSpaceToBatch(Builder& b, const Node& node, const ops::SpaceToBatch& op);
Value* CastIndexOfExtreme(Builder& b, const Node& node, const ops::ArgReduce& op);
Value* ConcatInGroups(Builder& b, const Node& node, const ops::Concat& op);

void RescaleAheadOfRelu6(const Node& node, const ops::Clamp& clamp, Patch& patch);
void ActivateBehindInt16Transposed(const Node& node, const ops::TransposeConv2D& op, Patch& patch);
void RowsForOneScale(const Node& node, const ops::FullyConnected& op, Patch& patch);
void WidenAheadOfTime(const Node& node, const ops::Dequantize& op, Patch& patch);

// reset.cc
absl::Status InitializeAfterReset(Model& model);

}  // namespace flatlite::micro
