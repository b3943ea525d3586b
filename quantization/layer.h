// The nodes that do a network's multiplications, as the quantizer counts and names them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graph/compose/weighted.h"
#include "graph/model.h"

namespace flatlite::quantization {

// A layer, a batched product, or a gather from a table of real numbers.
bool IsComposite(const Node& node);

// Whether it is a composite whose weights or table `dynamic` would round.
bool HasInt8Weights(const Node& node);
// Fewer weights than this save too little to be worth their error.
inline constexpr int64_t kFewestInt8Weights = 1024;

// By value id, the most composites on any path from the function's inputs, its producer included.
std::vector<int> ProductDepths(const Function& function);

// The name that a report gives and a rule can match: the source layer's, or else the composite's.
std::string ReportedName(const Node& node);

}  // namespace flatlite::quantization
