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
class SavedObjectGraph;
class SignatureDef;
class TensorInfo;
}  // namespace proto

struct Trace;

struct GraphSignature {
  // Into the natural order of their names.
  void SortPorts();

  SourceSignature ports;
  // In the main graph, one for each port.
  std::vector<SourceEdge> inputs;
  std::vector<SourceEdge> outputs;
  absl::Status problem;  // Why it cannot be converted, if so.
  // Where the model declares no signature: how this one was found, for the user to choose by.
  std::string description;
  bool is_for_training = false;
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

  // For a GraphDef, which has its weights as constants.
  static absl::StatusOr<std::unique_ptr<MetaGraph>> ParseFrozen(std::string_view encoded,
                                                                std::shared_ptr<const void> owner);

  // Where the signatures come from: the model, the traces of its functions, or a frozen graph's
  // placeholders and unused outputs.
  enum class Entrances : uint8_t { kDeclared, kTraces, kLooseEnds };
  Entrances entrances() const { return entrances_; }

  Library& library() { return library_; }
  const Body& graph() const { return graph_; }
  // The oldest graphs write a placeholder's unknown shape as a scalar's.
  bool MeansScalars() const {
    constexpr int kFirstVersionWithScalarPlaceholders = 22;
    return producer_version_ >= kFirstVersionWithScalarPlaceholders;
  }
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
  void IndexNodes();
  void FindObjects(std::string_view object_graph);
  // In bare_module.cc.
  void AddTraces(const proto::SavedObjectGraph& objects);
  absl::Status AddCallOfTrace(const Trace& trace, const proto::SavedObjectGraph& objects,
                              GraphSignature& signature);
  absl::StatusOr<SourceEdge> TensorOfObject(int object, const proto::SavedObjectGraph& objects);
  // In frozen_graph.cc.
  GraphSignature SignatureOfLooseEnds() const;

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
  std::map<int, int> nodes_of_objects_;  // Only for traces.
  Entrances entrances_ = Entrances::kDeclared;
};

}  // namespace flatlite
