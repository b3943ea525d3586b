// Rewrites that keep a node on the GPU. accelerator.cc gives the reason for each. They are called
// only on nodes of known sizes.
#pragma once

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "targets/target.h"

namespace flatlite::gpu {

Value* GatherByVector(Builder& b, const Node& node, const ops::Gather& op);
Value* ScaleAheadOfSoftmax(Builder& b, const Node& node, const ops::Softmax& op);
Value* MirrorByJoining(Builder& b, const Node& node, const ops::MirrorPad& op);
Value* BroadcastChoices(Builder& b, const Node& node, const ops::Select& op);
Value* PadAsImage(Builder& b, const Node& node, const Target& target);
Value* JoinScalars(Builder& b, const Node& node, const ops::Pack& op);

}  // namespace flatlite::gpu
