// TFLite Micro's own workarounds. micro.cc gives the name and the reason of each.
#pragma once

#include "graph/builder.h"
#include "graph/ops/layout.h"

namespace flatlite::micro {

Value* ClampByBounds(Builder& b, const Node& node, const ops::Clamp& op);
Value* PadAheadOfSpaceToBatch(Builder& b, const Node& node, const ops::SpaceToBatch& op);
Value* CastIndexOfExtreme(Builder& b, const Node& node, const ops::ArgReduce& op);
Value* ConcatInGroups(Builder& b, const Node& node, const ops::Concat& op);

absl::Status RescaleAheadOfRelu6(Model& model);

}  // namespace flatlite::micro
