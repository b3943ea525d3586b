// Gives a model that has no signature one for each trace of its functions.
#include <map>
#include <set>

#include "converter/tensorflow/reader/attributes.h"
#include "converter/tensorflow/reader/meta_graph.h"
#include "converter/tensorflow/reader/traces.h"
#include "schema/savedmodel/saved_model.pb.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Of a model without signatures, in all.
constexpr size_t kMostTraces = 256;

bool IsOffered(std::string_view attribute) {
  return attribute == "__call__" ||
         !(attribute.starts_with('_') || attribute.starts_with("call_and_return") ||
           attribute.empty() || attribute.find('\0') != std::string_view::npos);
}

}  // namespace

void MetaGraph::AddTraces(const proto::SavedObjectGraph& objects) {
  if (objects.nodes().empty()) return;
  std::map<std::string_view, const proto::SavedConcreteFunction*> stored;
  for (const auto& entry : objects.concrete_functions()) stored[entry.key()] = &entry.value();
  for (const auto& [node, object] : objects_) nodes_of_objects_[object] = node;
  for (int object = 0; object < objects.nodes_size(); ++object) {
    const auto constant = objects.nodes(object).has_constant()
                              ? FindTensor(objects.nodes(object).constant().operation())
                              : std::nullopt;
    if (constant) nodes_of_objects_[object] = constant->node;
  }
  size_t count = 0;
  for (const auto& child : objects.nodes(0).children()) {
    if (!IsOffered(child.local_name()) || child.node_id() < 0 ||
        child.node_id() >= objects.nodes_size())
      continue;
    const auto& function = objects.nodes(child.node_id()).function();
    // Keras traces each call twice, for inputs that differ only in name.
    std::set<std::string> seen;
    for (const std::string& name : function.concrete_functions()) {
      if (!stored.contains(name) || ++count > kMostTraces) continue;
      const Trace trace = DescribeTrace(name, *stored[name], function.function_spec());
      if (!seen.insert(trace.arguments).second) continue;
      GraphSignature signature{
          .ports = {Cat(child.local_name(), '/', seen.size() - 1), 0, trace.inputs, trace.outputs},
          .description = trace.arguments,
          .is_for_training = trace.is_for_training};
      signature.problem =
          InContext(trace.problem.ok() ? AddCallOfTrace(trace, objects, signature) : trace.problem,
                    Cat("the trace ", Quoted(signature.ports.name)));
      signatures_.push_back(std::move(signature));
    }
  }
  IndexNodes();
  if (!signatures_.empty()) entrances_ = Entrances::kTraces;
}

// Adds to the main graph what TensorFlow would have for a signature.
absl::Status MetaGraph::AddCallOfTrace(const Trace& trace, const proto::SavedObjectGraph& objects,
                                       GraphSignature& signature) {
  std::vector<SourceEdge> captured;
  for (const int object : trace.captured_objects) {
    FL_ASSIGN_OR_RETURN(captured.emplace_back(), TensorOfObject(object, objects));
  }
  const auto add = [&](BodyNode node) {
    graph_.nodes.push_back(std::move(node));
    return static_cast<int>(graph_.nodes.size()) - 1;
  };
  for (const SourcePort& input : trace.inputs) {
    const SourceAttributes declared{{"dtype", {.types = {input.type}}},
                                    {"shape", {.shapes = {input.shape}}}};
    signature.inputs.push_back(
        {add({.name = input.name, .op = "Placeholder", .attributes = ShareAttributes(declared)})});
  }
  captured.insert(captured.begin(), signature.inputs.begin(), signature.inputs.end());
  const auto count = static_cast<int>(trace.outputs.size());
  const int call = add({.name = "StatefulPartitionedCall",
                        .op = "PartitionedCall",
                        .inputs = captured,
                        .output_count = count,
                        .attributes = ShareAttributes(),
                        .callees = {trace.function}});
  for (int i = 0; i < count; ++i) signature.outputs.push_back({call, i});
  signature.SortPorts();
  return count > 0 ? absl::OkStatus() : Unsupported("it gives no tensor");
}

absl::StatusOr<SourceEdge> MetaGraph::TensorOfObject(int object,
                                                     const proto::SavedObjectGraph& objects) {
  FL_REQUIRE(object >= 0 && object < objects.nodes_size(),
             "it captures an object that the model lacks");
  const proto::SavedObject& stored = objects.nodes(object);
  if (const auto known = nodes_of_objects_.find(object); known != nodes_of_objects_.end())
    return SourceEdge{known->second};
  if (const int asset = stored.asset().asset_file_def_index();
      stored.has_asset() && asset >= 0 && asset < assets_.size())
    return assets_[asset].tensor;
  if (!stored.has_variable())
    return Unsupported(
        "it captures something that only Python can load. Export the model with a signature");
  FL_ASSIGN_OR_RETURN(const Shape shape, DecodeShape(stored.variable().shape()));
  const SourceAttributes declared{{"dtype", {.types = {DecodeType(stored.variable().dtype())}}},
                                  {"shape", {.shapes = {shape}}},
                                  {"shared_name", {.strings = {stored.variable().name()}}}};
  const auto node = static_cast<int>(graph_.nodes.size());
  graph_.nodes.push_back({.name = Cat("object ", object),
                          .op = "VarHandleOp",
                          .attributes = ShareAttributes(declared)});
  objects_[node] = object;
  nodes_of_objects_[object] = node;
  return SourceEdge{node};
}

}  // namespace flatlite
