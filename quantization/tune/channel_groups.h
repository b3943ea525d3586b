// Finds the activations whose channels can be multiplied by factors that cancel further on.
#pragma once

#include <vector>

#include "quantization/plan/plan.h"

namespace flatlite::quantization {

struct OperandSlot {
  Node* node = nullptr;
  int index = 0;
};

// Its members all carry the same factors, along their last axis.
struct ChannelGroup {
  Values members;
  std::vector<Node*> sources;          // Layers, whose rows and biases are multiplied.
  std::vector<OperandSlot> constants;  // Factors and addends by channel, which are multiplied.
  std::vector<Node*> readers;          // Layers, whose columns are divided.
  std::vector<OperandSlot> divisors;   // Factors by channel in float, which are divided.
};

class SharedWeights;

std::vector<ChannelGroup> FindChannelGroups(Function& function,
                                            const FunctionStatistics& statistics,
                                            const Policy& policy, const SharedWeights& shared);

}  // namespace flatlite::quantization
