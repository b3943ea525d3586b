// The nodes around a TensorFlow node, for the few handlers that must know where a value comes from
// or what becomes of it.
#pragma once

#include <vector>

#include "converter/tensorflow/source_graph.h"

namespace flatlite::importer {

class Neighbours {
 public:
  struct User {
    const SourceNode* node = nullptr;  // Null where the function returns the value.
    int output = 0;                    // Which of the producer's outputs it uses.
  };

  explicit Neighbours(const SourceFunction& function);

  const SourceFunction& function() const { return *function_; }
  // The node must be one of the function's.
  size_t IndexOf(const SourceNode& node) const { return &node - function_->nodes.data(); }
  // The edge must be one that the import has followed already.
  const SourceNode& ProducerOf(SourceEdge edge) const { return function_->nodes[edge.node]; }
  const std::vector<User>& UsersOf(const SourceNode& node) const { return users_[IndexOf(node)]; }

 private:
  const SourceFunction* function_;
  std::vector<std::vector<User>> users_;
};

// The type that an attribute names, not widened. Empty if there is none that the typed graph has.
std::optional<DType> DeclaredType(const SourceNode& node, std::string_view attribute);

}  // namespace flatlite::importer
