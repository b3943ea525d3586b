// The table of StableHLO's operations. To add one, add a row to its family's file in ops/, and to
// bytecode/versions.cc if it has attributes.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "converter/stablehlo/step.h"

namespace flatlite::stablehlo {

// How an operation treats its operands.
enum class Treats : uint8_t {
  kComputes,
  kEachElement,  // Elementwise: a pending broadcast of the operands passes on to the result.
  kMoves,        // It takes any element type, and each part of a complex tensor by itself.
  kPassesOn,     // It gets its operands as they are, and handles every case itself.
};

// May also return a Value*, an Expr, Values, a Complex or a Lowered.
using Lowerer = std::function<Outcome(Step&)>;

struct Handler {
  std::string_view name;  // Without its version.
  int operand_count;      // Or kAnyCount.
  Treats treats;
  Lowerer lower;
  int region_count = 0;  // The least.
};

using Handlers = std::vector<Handler>;

// Null for an operation that is not in the table.
const Handler* FindHandler(std::string_view name);

// Sorted.
std::vector<std::string_view> NamesOfHandlers();

// One for each file in ops/.
Handlers CallHandlers();
Handlers ControlHandlers();
Handlers ElementwiseHandlers();
Handlers IndexingHandlers();
Handlers IntegerHandlers();
Handlers LayoutHandlers();
Handlers ProductHandlers();
Handlers ReductionHandlers();

}  // namespace flatlite::stablehlo
