// One meta graph of a SavedModel. A function is parsed when it is first asked for.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "converter/tensorflow/reader/body.h"
#include "converter/tensorflow/reader/library.h"

namespace flatlite {

namespace proto {
class MetaGraphDef;
class SignatureDef;
class TensorInfo;
}  // namespace proto

struct GraphSignature {
  SourceSignature ports;
  // In the main graph, one for each port.
  std::vector<SourceEdge> inputs;
  std::vector<SourceEdge> outputs;
  absl::Status problem;  // Why it cannot be converted, if so.
};

// A file whose path is fed into the main graph.
struct GraphAsset {
  SourceEdge tensor;
  std::string filename;
};

class MetaGraph {
 public:
  // `encoded` is a MetaGraphDef, which `owner` keeps alive.
  static absl::StatusOr<std::unique_ptr<MetaGraph>> Parse(std::string_view encoded,
                                                          std::shared_ptr<const void> owner);

  Library& library() { return library_; }
  const Body& graph() const { return graph_; }
  // In the main graph, as "node" or "node:1".
  std::optional<SourceEdge> FindTensor(std::string_view name) const;

  // The default first, then in natural order.
  const std::vector<GraphSignature>& signatures() const { return signatures_; }
  // The nodes that a loader runs, in this order, before any signature.
  std::optional<int> restore_node() const { return restore_node_; }
  std::optional<int> initializer_node() const { return initializer_node_; }
  const std::vector<GraphAsset>& assets() const { return assets_; }
  // The TensorFlow 2 object that a handle in the main graph stands for.
  std::optional<int> ObjectOf(int node) const;

 private:
  MetaGraph() = default;

  absl::Status ParseGraph(std::string_view encoded);
  GraphSignature DecodeSignature(const std::string& name, const proto::SignatureDef& stored) const;
  absl::StatusOr<SourceEdge> DecodePort(const proto::TensorInfo& stored, SourcePort& port) const;
  absl::Status FindLoaderNodes(const proto::MetaGraphDef& stored);
  void FindObjects(const proto::MetaGraphDef& stored);

  std::shared_ptr<const void> owner_;
  Library library_;
  Body graph_;
  absl::flat_hash_map<std::string_view, int> nodes_by_name_;
  int producer_version_ = 0;
  std::vector<GraphSignature> signatures_;
  std::optional<int> restore_node_;
  std::optional<int> initializer_node_;
  std::vector<GraphAsset> assets_;
  std::map<int, int> objects_;
};

}  // namespace flatlite
