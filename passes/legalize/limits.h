// What each target's kernels take, where they are not quantized.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/model.h"
#include "passes/passes.h"

namespace flatlite {

// What an operator does with its data, which says what other types can stand in for one it lacks.
enum class DataUse : uint8_t {
  kComputes,  // A wider integer.
  kCompares,  // Any type that holds every value.
  kMoves,     // Also any type of the same size.
};

struct OperatorLimits {
  DataUse use = DataUse::kComputes;
  // A bit for each operand of the data's type. The others are indices, sizes and conditions.
  uint32_t data_operands = 0;
  uint32_t types = 0;  // A bit for each DType. None if the target lacks the operator.
  int max_rank = 0;    // Of any operand or result.

  bool IsData(int operand) const {
    return ((data_operands >> (operand < 31 ? operand : 31)) & 1) != 0;
  }
  bool Takes(DType dtype) const { return ((types >> static_cast<int>(dtype)) & 1) != 0; }
};

OperatorLimits LimitsOf(const Op& op, Target target);

// The type of the node's data, if the target has no kernel for it.
std::optional<DType> MissingType(const Node& node, Target target);

// The highest rank among the node's operands and results.
int RankOfNode(const Node& node);

}  // namespace flatlite
