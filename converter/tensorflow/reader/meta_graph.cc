#include "converter/tensorflow/reader/meta_graph.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "converter/tensorflow/reader/attributes.h"
#include "converter/tensorflow/reader/wire.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr std::string_view kInitializerSignature = "__saved_model_init_op";
constexpr std::string_view kTrainingSignature = "__saved_model_train_op";

// As in any map, the last entry of a key counts.
template <class Entries>
auto InNaturalOrder(const Entries& entries) {
  std::map<std::string, const typename Entries::value_type*> by_key;
  for (const auto& entry : entries) by_key[entry.key()] = &entry;
  std::vector<const typename Entries::value_type*> sorted;
  for (const auto& entry : by_key) sorted.push_back(entry.second);
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto* a, const auto* b) { return NaturalLess(a->key(), b->key()); });
  return sorted;
}

const proto::CollectionDef& CollectionNamed(const proto::MetaGraphDef& stored,
                                            std::string_view name) {
  for (const auto& entry : stored.collection_def()) {
    if (entry.key() == name) return entry.value();
  }
  return proto::CollectionDef::default_instance();
}

std::string InitializerName(const proto::MetaGraphDef& stored) {
  for (const auto& entry : stored.signature_def()) {
    if (entry.key() == kInitializerSignature && entry.value().outputs_size() > 0) {
      return entry.value().outputs(0).value().name();
    }
  }
  for (const std::string_view name : {"saved_model_main_op", "legacy_init_op"}) {
    const auto& nodes = CollectionNamed(stored, name).node_list();
    if (nodes.value_size() > 0) return nodes.value(0);
  }
  return "";
}

// LiteRT looks these names up as C strings.
absl::Status CheckName(std::string_view name) {
  if (!name.empty() && name.find('\0') == std::string_view::npos) return absl::OkStatus();
  return Unsupported("its name is empty or holds a null character. Export it under another");
}

}  // namespace

void GraphSignature::SortPorts() {
  for (const auto& [named, edges] :
       {std::pair(&ports.inputs, &inputs), std::pair(&ports.outputs, &outputs)}) {
    std::vector<std::pair<SourcePort, SourceEdge>> both;
    for (size_t i = 0; i < edges->size(); ++i) both.emplace_back((*named)[i], (*edges)[i]);
    std::sort(both.begin(), both.end(),
              [](const auto& a, const auto& b) { return NaturalLess(a.first.name, b.first.name); });
    for (size_t i = 0; i < both.size(); ++i) std::tie((*named)[i], (*edges)[i]) = both[i];
  }
}

absl::StatusOr<std::unique_ptr<MetaGraph>> MetaGraph::Parse(std::string_view encoded,
                                                            std::shared_ptr<const void> owner) {
  const auto fields = SplitMessage(encoded);
  FL_REQUIRE(fields, "its meta graph does not parse");
  std::string_view graph;
  std::string_view object_graph;
  std::string rest;
  for (const WireField& field : *fields) {
    if (field.number == proto::MetaGraphDef::kGraphDefFieldNumber) {
      graph = field.content;
    } else if (field.number == proto::MetaGraphDef::kObjectGraphDefFieldNumber) {
      object_graph = field.content;
    } else {
      rest += field.encoded;
    }
  }
  const auto stored = std::make_shared<proto::MetaGraphDef>();
  FL_REQUIRE(stored->ParseFromString(rest), "its meta graph does not parse");

  std::unique_ptr<MetaGraph> meta(new MetaGraph);
  meta->owner_ = std::move(owner);
  for (const auto& operation : stored->meta_info_def().stripped_op_list().op()) {
    meta->library_.Define(operation, stored);
  }
  FL_RETURN_IF_ERROR(meta->ParseGraph(graph));
  for (const auto* entry : InNaturalOrder(stored->signature_def())) {
    if (entry->key() == kInitializerSignature || entry->key() == kTrainingSignature) continue;
    const bool is_default = entry->key() == "serving_default";
    meta->signatures_.insert(is_default ? meta->signatures_.begin() : meta->signatures_.end(),
                             meta->DecodeSignature(entry->key(), entry->value()));
  }
  FL_RETURN_IF_ERROR(meta->FindLoaderNodes(*stored));
  meta->FindObjects(object_graph);
  if (proto::SavedObjectGraph objects;
      meta->signatures_.empty() && ParseEncoded(object_graph, objects)) {
    meta->AddTraces(objects);
  }
  return meta;
}

std::optional<SourceEdge> MetaGraph::FindTensor(std::string_view name) const {
  const TensorName parsed = ParseTensorName(name);
  const auto found = nodes_by_name_.find(parsed.node);
  if (found == nodes_by_name_.end()) return std::nullopt;
  return SourceEdge{found->second, parsed.index};
}

std::optional<int> MetaGraph::ObjectOf(int node) const {
  const auto found = objects_.find(node);
  return found == objects_.end() ? std::nullopt : std::optional(found->second);
}

absl::Status MetaGraph::ParseGraph(std::string_view encoded) {
  const auto fields = SplitMessage(encoded);
  FL_REQUIRE(fields, "its graph does not parse");
  std::vector<std::string_view> nodes;
  for (const WireField& field : *fields) {
    if (field.number == proto::GraphDef::kNodeFieldNumber) {
      nodes.push_back(field.content);
    } else if (field.number == proto::GraphDef::kLibraryFieldNumber) {
      FL_RETURN_IF_ERROR(library_.AddFunctions(field.content));
    } else if (field.number == proto::GraphDef::kVersionsFieldNumber) {
      proto::VersionDef versions;
      FL_REQUIRE(versions.ParseFromString(std::string(field.content)), "its graph does not parse");
      producer_version_ = versions.producer();
    }
  }
  FL_ASSIGN_OR_RETURN(graph_, library_.DecodeGraph(nodes));
  IndexNodes();
  return absl::OkStatus();
}

void MetaGraph::IndexNodes() {
  nodes_by_name_.clear();
  nodes_by_name_.reserve(graph_.nodes.size());
  for (int i = 0; i < std::ssize(graph_.nodes); ++i) nodes_by_name_[graph_.nodes[i].name] = i;
}

GraphSignature MetaGraph::DecodeSignature(const std::string& name,
                                          const proto::SignatureDef& stored) const {
  GraphSignature signature{.ports = {.name = name}};
  signature.problem = InContext(CheckName(name), Cat("signature ", Quoted(name)));
  const auto decode = [&](const auto& entries, std::string_view side,
                          std::vector<SourcePort>& ports, std::vector<SourceEdge>& edges) {
    for (const auto* entry : InNaturalOrder(entries)) {
      ports.push_back({.name = entry->key()});
      const absl::StatusOr<SourceEdge> edge = DecodePort(entry->value(), ports.back());
      edges.push_back(edge.value_or(SourceEdge{}));
      signature.problem.Update(InContext(
          edge.status(), Cat(side, Quoted(entry->key()), " of signature ", Quoted(name))));
    }
  };
  decode(stored.inputs(), "input ", signature.ports.inputs, signature.inputs);
  decode(stored.outputs(), "output ", signature.ports.outputs, signature.outputs);
  return signature;
}

absl::StatusOr<SourceEdge> MetaGraph::DecodePort(const proto::TensorInfo& stored,
                                                 SourcePort& port) const {
  FL_RETURN_IF_ERROR(CheckName(port.name));
  port.type = DecodeType(stored.dtype());
  port.shape = Shape::Unranked();
  if (stored.has_tensor_shape()) {
    FL_ASSIGN_OR_RETURN(port.shape, DecodeShape(stored.tensor_shape()));
  }
  if (stored.name().empty()) {
    return Unsupported(
        "it is a sparse or ragged tensor. Export a signature that takes and gives its parts as "
        "dense tensors");
  }
  const std::optional<SourceEdge> edge = FindTensor(stored.name());
  FL_REQUIRE(edge, "the graph has no tensor ", Quoted(stored.name()));
  const BodyNode& node = graph_.nodes[edge->node];
  if (node.output_count == 0) {
    return Unsupported("it is the operation ", Quoted(node.name), ", which gives no tensor");
  }
  FL_REQUIRE(edge->output < node.output_count, "the graph has no tensor ", Quoted(stored.name()));

  // A signature that was put together by hand may say less than the graph does.
  if (stored.dtype() == proto::DT_INVALID) {
    port.type = library_.OutputType(node, edge->output).value_or(port.type);
  }
  if (node.op == "Placeholder") {
    const Shape declared = ShapeOf(*node.attributes, "shape");
    const bool is_meant = declared.rank() != 0 || MeansScalars();
    if (is_meant && MayEqual(port.shape, declared)) port.shape = Merge(port.shape, declared);
  }
  if (port.shape.rank() > limits::kRank) {
    return Unsupported("its rank of ", port.shape.rank(), " is past the limit of ", limits::kRank);
  }
  return *edge;
}

absl::Status MetaGraph::FindLoaderNodes(const proto::MetaGraphDef& stored) {
  if (const auto restore = FindTensor(stored.saver_def().restore_op_name())) {
    restore_node_ = restore->node;
  }
  if (const std::string name = InitializerName(stored); !name.empty()) {
    const std::optional<SourceEdge> initializer = FindTensor(name);
    FL_REQUIRE(initializer, "its graph lacks the initializer ", Quoted(name));
    initializer_node_ = initializer->node;
  }
  const auto add_asset = [&](const proto::AssetFileDef& asset) {
    if (const auto tensor = FindTensor(asset.tensor_info().name())) {
      assets_.push_back({*tensor, asset.filename()});
    }
  };
  for (const auto& asset : stored.asset_file_def()) add_asset(asset);
  if (stored.asset_file_def_size() > 0) return absl::OkStatus();
  for (const auto& packed : CollectionNamed(stored, "saved_model_assets").any_list().value()) {
    proto::AssetFileDef asset;
    FL_REQUIRE(asset.ParseFromString(packed.value()), "its list of assets does not parse");
    add_asset(asset);
  }
  return absl::OkStatus();
}

// A call in the main graph passes the objects that its function captured, last.
// Most functions are never called from there, and are not parsed.
void MetaGraph::FindObjects(std::string_view object_graph) {
  using Entry = proto::SavedObjectGraph::ConcreteFunctionsEntry;
  std::map<std::string_view, std::string_view> functions;
  for (const WireField& field : SplitMessage(object_graph).value_or(std::vector<WireField>{})) {
    if (field.number != proto::SavedObjectGraph::kConcreteFunctionsFieldNumber) continue;
    functions[FirstField(field.content, Entry::kKeyFieldNumber).value_or("")] = field.content;
  }
  for (const BodyNode& node : graph_.nodes) {
    const auto function = node.callees.empty() ? functions.end() : functions.find(node.callees[0]);
    Entry entry;
    if (function == functions.end() || !node.problem.ok() || !ParseEncoded(function->second, entry))
      continue;
    const auto& objects = entry.value().bound_inputs();
    const int64_t first = std::ssize(node.inputs) - objects.size();
    for (int i = 0; first >= 0 && i < objects.size(); ++i) {
      objects_.emplace(node.inputs[first + i].node, objects[i]);
    }
  }
}

}  // namespace flatlite
