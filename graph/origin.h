#pragma once

#include <memory>
#include <string>
#include <vector>

namespace flatlite {

// Where a node comes from, in the user's own terms. Rewrites hand it on to the nodes they make.
struct Origin {
  std::string layer;                     // The source node's name, as "model/conv2d/BiasAdd".
  std::string operation;                 // The source node's operation, as "BiasAdd".
  std::shared_ptr<const Origin> caller;  // The call, branch or loop that it was inside, if any.
  std::string composite;                 // Set by lifting, or by a call that arrived marked.
  std::vector<std::string> covers;       // The layers that were folded or fused into the node.
};

using OriginPtr = std::shared_ptr<const Origin>;

// For messages: "'model/conv2d/BiasAdd' (BiasAdd)".
std::string ToString(const Origin& origin);

}  // namespace flatlite
