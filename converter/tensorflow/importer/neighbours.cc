#include "converter/tensorflow/importer/neighbours.h"

namespace flatlite::importer {

Neighbours::Neighbours(const SourceFunction& function)
    : function_(&function), users_(function.nodes.size()) {
  const auto add = [&](SourceEdge edge, const SourceNode* user) {
    if (edge.node < 0 || edge.node >= std::ssize(users_)) return;
    users_[edge.node].push_back({user, edge.output});
  };
  for (const SourceNode& node : function.nodes) {
    for (const SourceEdge& edge : node.inputs) add(edge, &node);
  }
  for (const SourceEdge& edge : function.results) add(edge, nullptr);
}

std::optional<DType> DeclaredType(const SourceNode& node, std::string_view attribute) {
  const auto found = node.attributes->find(attribute);
  if (found == node.attributes->end() || found->second.types.size() != 1) return std::nullopt;
  return found->second.types[0].dtype;
}

}  // namespace flatlite::importer
