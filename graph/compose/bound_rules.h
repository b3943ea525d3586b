// Rules that need more than the graph, such as the target, carry that context with them.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "graph/rewriter.h"

namespace flatlite {

struct BoundRule {
  std::string_view name;
  OpId op = nullptr;  // Null matches every operator.
  std::function<void(const Node&, Patch&)> apply;
};

absl::StatusOr<int64_t> Rewrite(Function& function, std::span<const BoundRule> rules,
                                Folder folder);

}  // namespace flatlite
