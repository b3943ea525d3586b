#include "converter/tensorflow/inliner/inliner.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "converter/tensorflow/inliner/cuts.h"
#include "converter/tensorflow/inliner/expander.h"
#include "converter/tensorflow/inliner/initial_values.h"
#include "converter/tensorflow/inliner/liveness.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::StatusOr<std::vector<GraphSignature>> SignaturesToInline(SavedModel& model,
                                                               const ModelSelection& select) {
  const std::vector<GraphSignature>& offered = model.meta_graph().signatures();
  if (offered.empty() && !select.cut_outputs.empty() && select.signatures.empty()) {
    return std::vector<GraphSignature>{{.ports = {.name = "serving_default"}}};
  }
  if (model.meta_graph().entrances() == MetaGraph::Entrances::kLooseEnds &&
      offered[0].outputs.empty() && select.cut_outputs.empty()) {
    return WrongUsage(
        "a frozen graph names no outputs, and this one's are not plain to see. Name them with "
        "--cut-output NAME=TENSOR",
        offered[0].description.empty() ? ", and its inputs with --cut-input" : ". Nothing reads ",
        offered[0].description);
  }
  FL_ASSIGN_OR_RETURN(std::vector<std::string> names, model.ChooseSignatures(select.signatures));
  if (!select.cut_inputs.empty() || !select.cut_outputs.empty()) {
    if (names.size() > 1 && !select.signatures.empty()) {
      return WrongUsage("--cut-input and --cut-output apply to one signature at a time");
    }
    names.resize(1);
  }
  const std::set<std::string> wanted(names.begin(), names.end());
  std::vector<GraphSignature> chosen;
  for (const GraphSignature& signature : offered) {
    if (!wanted.contains(signature.ports.name)) continue;
    FL_RETURN_IF_ERROR(signature.problem);
    chosen.push_back(signature);
  }
  return chosen;
}

absl::Status RequireFedPlaceholders(const SourceGraph& graph) {
  for (const SourceSignature& signature : graph.signatures) {
    for (const SourceNode& node : graph.functions[signature.function].nodes) {
      if (node.op != "Placeholder" && node.op != "PlaceholderV2") continue;
      return Unsupported("signature ", Quoted(signature.name), " needs the placeholder ",
                         Quoted(node.origin->layer),
                         ", which is not among its inputs. Add it with --cut-input NAME=",
                         Printable(node.origin->layer));
    }
  }
  return absl::OkStatus();
}

// The variables whose handles reach anything but a read.
std::set<int> WrittenVariables(const SourceGraph& graph) {
  std::set<int> written;
  for (const SourceFunction& function : graph.functions) {
    const auto note = [&](const std::vector<SourceEdge>& edges) {
      for (const SourceEdge& edge : edges) {
        const SourceNode& producer = function.nodes[edge.node];
        if (producer.op == "_Variable") written.insert(IndexOf(producer));
      }
    };
    for (const SourceNode& node : function.nodes) {
      if (node.op != "ReadVariableOp") note(node.inputs);
    }
    note(function.results);
  }
  return written;
}

// Gives the graph its variables and tables, and makes constants of the variables that stay the
// same.
class ResourceBinder {
 public:
  ResourceBinder(SavedModel& model, Expander& expander, SourceGraph& graph)
      : loader_(model, expander),
        expander_(expander),
        graph_(graph),
        written_(WrittenVariables(graph)),
        is_frozen_(model.meta_graph().entrances() == MetaGraph::Entrances::kLooseEnds) {}

  absl::Status Run() {
    for (SourceFunction& function : graph_.functions) {
      for (SourceNode& node : function.nodes) {
        if (node.op == "_Variable" || node.op == "_Table") {
          FL_RETURN_IF_ERROR(Bind(node));
        } else if (node.op == "ReadVariableOp" && node.inputs.size() == 1 &&
                   function.nodes[node.inputs[0].node].op == "Const") {
          node = function.nodes[node.inputs[0].node];
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Bind(SourceNode& handle) {
    const int index = IndexOf(handle);
    const Resource resource = expander_.resources()[index];
    std::shared_ptr<const SourceAttributes>& attributes = bound_[index];
    if (attributes == nullptr) {
      auto loaded = resource.is_table ? LoadTable(index, resource) : LoadVariable(index, resource);
      FL_RETURN_IF_ERROR(InContext(
          loaded.status(), Cat(resource.is_table ? "table " : "variable ", Quoted(resource.name))));
      attributes = *std::move(loaded);
    }
    handle.attributes = attributes;
    if (!resource.is_table && !written_.contains(index)) {
      handle.op = "Const";
      handle.origin = std::make_shared<Origin>(Origin{resource.name, resource.op});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<const SourceAttributes>> LoadTable(int index,
                                                                    const Resource& resource) {
    FL_ASSIGN_OR_RETURN(SourceTable table, loader_.TableContents(index));
    table.name = resource.name;
    graph_.tables.push_back(std::move(table));
    return IndexAttributes(std::ssize(graph_.tables) - 1);
  }

  absl::StatusOr<std::shared_ptr<const SourceAttributes>> LoadVariable(int index,
                                                                       const Resource& resource) {
    if (is_frozen_)
      return Unsupported(
          "the graph is not frozen, so it holds no value for it. Freeze it, or export a "
          "SavedModel");
    FL_ASSIGN_OR_RETURN(Tensor value, loader_.VariableValue(index));
    if (!written_.contains(index)) return ConstantAttributes(std::move(value));
    std::string name = resource.name;
    while (!names_.insert(name).second) name += Cat("_", graph_.variables.size());
    Shape shape = ShapeOf(*resource.attributes, "shape");
    if (!MayEqual(shape, Shape(value.dims()))) shape = Shape::Unranked();
    graph_.variables.push_back({std::move(name), std::move(value), std::move(shape)});
    return IndexAttributes(std::ssize(graph_.variables) - 1);
  }

  Loader loader_;
  Expander& expander_;
  SourceGraph& graph_;
  std::set<int> written_;
  bool is_frozen_;
  std::map<int, std::shared_ptr<const SourceAttributes>> bound_;
  std::set<std::string> names_;
};

}  // namespace

absl::StatusOr<SourceGraph> InlineSignatures(SavedModel& model, const ModelSelection& select) {
  FL_ASSIGN_OR_RETURN(const std::vector<GraphSignature> chosen, SignaturesToInline(model, select));
  const bool is_cut = !select.cut_inputs.empty() || !select.cut_outputs.empty();
  Expander expander(model.meta_graph());
  Cutter cutter(model.meta_graph(), select);
  const NodeVisitor cut = [&](const BodyNode& node, Wires& outputs, Emitter& out) {
    return cutter.Visit(node, outputs, out);
  };

  SourceGraph graph;
  for (const GraphSignature& signature : chosen) {
    Boundary boundary{signature.inputs, signature.outputs};
    cutter.Widen(boundary);
    SourceSignature& added = graph.signatures.emplace_back(signature.ports);
    FL_ASSIGN_OR_RETURN(added.function,
                        expander.Expand(added.name, boundary, is_cut ? cut : nullptr));
  }
  graph.functions = expander.TakeFunctions();
  if (is_cut) FL_RETURN_IF_ERROR(cutter.Apply(graph.signatures[0], graph.functions[0]));
  RemoveDeadValues(graph);
  if (is_cut) {
    FL_RETURN_IF_ERROR(TidyCutInputs(graph.signatures[0], graph.functions[0], select.cut_inputs));
  }
  FL_RETURN_IF_ERROR(RequireFedPlaceholders(graph));

  // Only now is it known which variables are used, and which are written.
  FL_RETURN_IF_ERROR(ResourceBinder(model, expander, graph).Run());
  RemoveDeadValues(graph);
  return graph;
}

}  // namespace flatlite
