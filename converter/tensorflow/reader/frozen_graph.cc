// Finds the inputs and outputs of a frozen graph.
#include <algorithm>

#include "converter/tensorflow/reader/meta_graph.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/status.h"

namespace flatlite {
namespace {

bool IsPlaceholder(const BodyNode& node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2";
}

}  // namespace

absl::StatusOr<std::unique_ptr<MetaGraph>> MetaGraph::ParseFrozen(
    std::string_view encoded, std::shared_ptr<const void> owner) {
  std::unique_ptr<MetaGraph> meta(new MetaGraph);
  meta->owner_ = std::move(owner);
  FL_RETURN_IF_ERROR(meta->ParseGraph(encoded));
  meta->signatures_ = {meta->SignatureOfLooseEnds()};
  meta->entrances_ = Entrances::kLooseEnds;
  return meta;
}

// Its placeholders are the inputs, and the outputs are what follows from them and nothing reads.
GraphSignature MetaGraph::SignatureOfLooseEnds() const {
  constexpr size_t kMostPlainOutputs = 8;
  const std::vector<BodyNode>& nodes = graph_.nodes;
  std::vector<std::vector<int>> readers(nodes.size());
  std::vector<bool> is_awaited(nodes.size());
  for (int i = 0; i < std::ssize(nodes); ++i) {
    for (const SourceEdge& input : nodes[i].inputs) readers[input.node].push_back(i);
    for (const int control : nodes[i].controls) is_awaited[control] = true;
  }
  proto::SignatureDef found;
  const auto add_port = [](auto& entry, const BodyNode& node) {
    entry.set_key(node.name);
    entry.mutable_value()->set_name(node.name);
  };
  std::vector<int> reached;
  std::vector<bool> is_reached(nodes.size());
  for (int i = 0; i < std::ssize(nodes); ++i) {
    if (!IsPlaceholder(nodes[i]) || readers[i].empty()) continue;
    add_port(*found.add_inputs(), nodes[i]);
    reached.push_back(i);
  }
  std::vector<std::string> ends;
  bool are_plain = true;
  for (size_t next = 0; next < reached.size(); ++next) {
    const BodyNode& node = nodes[reached[next]];
    for (const int reader : readers[reached[next]]) {
      if (!is_reached[reader]) reached.push_back(reader);
      is_reached[reader] = true;
    }
    if (!readers[reached[next]].empty() || is_awaited[reached[next]] || node.output_count == 0)
      continue;
    are_plain &= node.output_count == 1 && ends.size() < kMostPlainOutputs;
    if (are_plain) add_port(*found.add_outputs(), node);
    if (ends.size() <= kMostPlainOutputs) ends.push_back(Quoted(node.name));
  }
  if (!are_plain) found.clear_outputs();
  GraphSignature signature = DecodeSignature("serving_default", found);
  // A result that is no float keeps the type that it is computed in.
  for (SourcePort& port : signature.ports.outputs) {
    if (!port.type.dtype) port.type = {DType::kF32, "float"};
  }
  signature.description = Join(ends);
  return signature;
}

}  // namespace flatlite
