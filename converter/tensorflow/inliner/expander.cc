#include "converter/tensorflow/inliner/expander.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "converter/tensorflow/inliner/variable_uses.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

enum class Treatment : uint8_t {
  kKeep,
  kAlias,   // Each output is the input at its position, even a reference.
  kPassOn,  // The same, but a reference is read.
  kDrop,
  kVariable,
  kReferenceVariable,
  kTable,
  kReadsTable,
};

Treatment TreatmentOf(std::string_view op) {
  static const std::unordered_map<std::string_view, Treatment> kTreatments = {
      {"Identity", Treatment::kAlias},
      {"RefIdentity", Treatment::kAlias},
      {"CheckNumerics", Treatment::kPassOn},
      {"CheckNumericsV2", Treatment::kPassOn},
      {"DebugGradientIdentity", Treatment::kPassOn},
      {"DebugIdentity", Treatment::kPassOn},
      {"DebugIdentityV2", Treatment::kPassOn},
      {"DebugIdentityV3", Treatment::kPassOn},
      {"DeepCopy", Treatment::kPassOn},
      {"GuaranteeConst", Treatment::kPassOn},
      {"IdentityN", Treatment::kPassOn},
      {"PlaceholderWithDefault", Treatment::kPassOn},
      {"PreventGradient", Treatment::kPassOn},
      {"Print", Treatment::kPassOn},
      {"Snapshot", Treatment::kPassOn},
      {"StopGradient", Treatment::kPassOn},
      {"TPUReplicatedInput", Treatment::kPassOn},
      {"TPUReplicatedOutput", Treatment::kPassOn},
      {"XlaOptimizationBarrier", Treatment::kPassOn},
      {"XlaSetBound", Treatment::kPassOn},
      {"XlaSharding", Treatment::kPassOn},
      {"Assert", Treatment::kDrop},
      {"ConsumeMutexLock", Treatment::kDrop},
      {"ControlTrigger", Treatment::kDrop},
      {"DisableCopyOnRead", Treatment::kDrop},
      {"FlushSummaryWriter", Treatment::kDrop},
      {"NoOp", Treatment::kDrop},
      {"PrintV2", Treatment::kDrop},
      {"StackCloseV2", Treatment::kDrop},
      {"TPUReplicateMetadata", Treatment::kDrop},
      {"TensorArrayCloseV2", Treatment::kDrop},
      {"TensorArrayCloseV3", Treatment::kDrop},
      {"VarHandleOp", Treatment::kVariable},
      {"Variable", Treatment::kReferenceVariable},
      {"VariableV2", Treatment::kReferenceVariable},
      {"AnonymousHashTable", Treatment::kTable},
      {"AnonymousMutableHashTable", Treatment::kTable},
      {"HashTable", Treatment::kTable},
      {"HashTableV2", Treatment::kTable},
      {"MutableHashTable", Treatment::kTable},
      {"MutableHashTableV2", Treatment::kTable},
      {"LookupTableFind", Treatment::kReadsTable},
      {"LookupTableFindV2", Treatment::kReadsTable},
      {"LookupTableSize", Treatment::kReadsTable},
      {"LookupTableSizeV2", Treatment::kReadsTable},
  };
  if (op.starts_with("Write") && op.ends_with("Summary")) return Treatment::kDrop;
  const auto found = kTreatments.find(op);
  return found == kTreatments.end() ? Treatment::kKeep : found->second;
}

// Keeps the end of a very long name, since each of millions of nodes may hold one.
std::string LayerName(std::string_view prefix, std::string_view name) {
  constexpr size_t kLongest = 400;
  name.remove_prefix(name.size() - std::min(name.size(), kLongest));
  prefix.remove_prefix(prefix.size() - std::min(prefix.size(), kLongest - name.size()));
  return Cat(prefix, name);
}

// What goes before the names of a callee's nodes. A call's own name says nothing to a user, but
// tells the second call in a scope from the first.
std::string CalleePrefix(const std::string& layer, bool is_in_main_graph) {
  const size_t slash = layer.rfind('/');
  const size_t start = slash == std::string::npos ? 0 : slash + 1;
  std::string_view last = std::string_view(layer).substr(start);
  if (is_in_main_graph) last = last.substr(0, last.find('_'));
  const bool is_generic = last == "PartitionedCall" || last == "StatefulPartitionedCall";
  return is_generic ? layer.substr(0, start) : layer + "/";
}

Wires OutputsOf(const SourceEdge& first, int count) {
  Wires outputs;
  for (int i = 0; i < count; ++i) outputs.push_back({{first.node, i}});
  return outputs;
}

std::vector<SourceEdge> UseAll(const Wires& wires, Emitter& out) {
  std::vector<SourceEdge> edges;
  edges.reserve(wires.size());
  for (const Wire& wire : wires) edges.push_back(out.Use(wire));
  return edges;
}

}  // namespace

absl::StatusOr<int> Expander::Expand(const std::string& name, const Boundary& boundary,
                                     const NodeVisitor& visitor) {
  Boundary fed = boundary;
  for (const GraphAsset& asset : meta_.assets()) fed.feeds.push_back(asset.tensor);
  FL_ASSIGN_OR_RETURN(const Body body, callees_.Prepare(meta_.graph(), fed));

  nested_branches_.clear();
  const int index = static_cast<int>(functions_.size());
  SourceFunction& function = functions_.emplace_back(SourceFunction{.name = name});
  Emitter out(function, resources_);
  Wires arguments;
  // The visitor's parameters come after these.
  function.parameter_count = static_cast<int>(boundary.feeds.size());
  for (size_t i = 0; i < fed.feeds.size(); ++i) {
    const BodyNode& node = meta_.graph().nodes[fed.feeds[i].node];
    out.SetOrigin(std::make_shared<Origin>(Origin{LayerName("", node.name), node.op}));
    if (i < boundary.feeds.size()) {
      Wires outputs{{out.Emit("_Argument", {}, IndexAttributes(i))}};
      if (visitor && node.output_count == 1) FL_RETURN_IF_ERROR(visitor(node, outputs, out));
      arguments.push_back(outputs[0]);
    } else {
      const std::string_view filename[] = {meta_.assets()[i - boundary.feeds.size()].filename};
      arguments.push_back({out.Constant(Tensor::OfStrings({}, filename))});
    }
  }
  FL_ASSIGN_OR_RETURN(const Wires results,
                      ExpandBody(body, arguments, {out, visitor ? &visitor : nullptr}));
  function.results = UseAll(results, out);
  return index;
}

std::vector<SourceFunction> Expander::TakeFunctions() {
  std::vector<SourceFunction> taken(std::make_move_iterator(functions_.begin()),
                                    std::make_move_iterator(functions_.end()));
  functions_.clear();
  return taken;
}

absl::StatusOr<Wires> Expander::ExpandBody(const Body& body, const Wires& arguments,
                                           const Scope& scope) {
  std::vector<Wires> outputs(body.nodes.size());
  for (int i = 0; i < body.parameter_count; ++i) outputs[i] = {arguments[i]};
  const auto wires_of = [&](const std::vector<SourceEdge>& edges) {
    Wires wires;
    wires.reserve(edges.size());
    for (const SourceEdge& edge : edges) wires.push_back(outputs[edge.node][edge.output]);
    return wires;
  };
  for (size_t i = body.parameter_count; i < body.nodes.size(); ++i) {
    const BodyNode& node = body.nodes[i];
    node_count_ += NodesCountedFor(node);
    if (node_count_ > limits::kNodes) return TooManyInlinedNodes();
    const auto origin = std::make_shared<const Origin>(Origin{
        LayerName(scope.prefix, node.name), LayerName("", node.op), scope.caller, scope.composite});
    scope.out.SetOrigin(origin);
    FL_ASSIGN_OR_RETURN(outputs[i], ExpandNode(node, wires_of(node.inputs), scope));
    FL_REQUIRE(std::ssize(outputs[i]) == node.output_count, ToString(*origin), " cannot have ",
               Counted(node.inputs.size(), "input"), " and ", Counted(node.output_count, "output"));
    if (scope.visitor != nullptr) {
      scope.out.SetOrigin(origin);
      FL_RETURN_IF_ERROR((*scope.visitor)(node, outputs[i], scope.out));
    }
  }
  return wires_of(body.results);
}

absl::StatusOr<Wires> Expander::ExpandNode(const BodyNode& node, const Wires& inputs,
                                           const Scope& scope) {
  Emitter& out = scope.out;
  if (node.op == "PartitionedCall") return ExpandCall(node, inputs, scope);
  if (!node.callees.empty() || !node.regions.empty()) return ExpandControlFlow(node, inputs, scope);
  FL_REQUIRE(node.op != "_Argument" && node.op != "_Variable" && node.op != "_Table",
             ToString(*out.origin()), " is no TensorFlow operation");

  const Treatment treatment = TreatmentOf(node.op);
  switch (treatment) {
    case Treatment::kAlias:
    case Treatment::kPassOn: {
      Wires outputs(inputs.begin(),
                    inputs.begin() + std::min<int64_t>(std::ssize(inputs), node.output_count));
      for (Wire& wire : outputs) {
        if (wire.is_reference && treatment == Treatment::kPassOn) wire = {out.Use(wire)};
      }
      return outputs;
    }
    case Treatment::kDrop:
      // Where the file does not define the operation, it is taken to have an output.
      return node.output_count == 0 ? Wires{} : Wires{{out.Constant(Tensor::Scalar(true))}};
    case Treatment::kVariable:
    case Treatment::kReferenceVariable:
    case Treatment::kTable: return Wires{Declare(node, scope)};
    default: break;
  }
  if (!inputs.empty() && inputs[0].is_resource() && !resources_[inputs[0].resource].is_table) {
    if (std::optional<Wires> outputs = LowerVariableUse(node, inputs, out)) {
      return *std::move(outputs);
    }
  }
  const bool takes_handle = std::any_of(inputs.begin(), inputs.end(), [](const Wire& wire) {
    return wire.is_resource() && !wire.is_reference;
  });
  const SourceEdge first = out.Emit(node.op, UseAll(inputs, out), node.attributes);
  out.last().output_count = node.output_count;
  out.last().has_effects = node.output_count == 0 || WritesReference(node.op) ||
                           node.op == "StackPushV2" || node.op == "StackPopV2" ||
                           (takes_handle && treatment != Treatment::kReadsTable);
  FL_RETURN_IF_ERROR(ExpandComputations(node, scope));
  return OutputsOf(first, node.output_count);
}

// For the node that was emitted last.
absl::Status Expander::ExpandComputations(const BodyNode& node, const Scope& scope) {
  for (const std::string& name : node.computations) {
    const Body& body = callees_.Named(name);
    const OriginPtr origin = scope.out.origin();
    scope.out.last().computations.push_back(static_cast<int>(functions_.size()));
    SourceFunction& function =
        functions_.emplace_back(SourceFunction{.name = Cat(origin->layer, "/", body.name)});
    Emitter out(function, resources_);
    out.SetOrigin(origin);
    Wires arguments(body.parameter_count);
    for (Wire& argument : arguments) argument.edge = out.AddParameter();
    FL_ASSIGN_OR_RETURN(const Wires results,
                        ExpandBody(body, arguments, ScopeOfCallee(node, body, origin, scope, out)));
    function.results = UseAll(results, out);
    for (const SourceNode& added : function.nodes)
      scope.out.last().has_effects |= added.has_effects;
  }
  return absl::OkStatus();
}

absl::StatusOr<Wires> Expander::ExpandCall(const BodyNode& node, const Wires& inputs,
                                           const Scope& scope) {
  const Body& callee = *callees_.Of(node)[0];
  Scope inner{scope.out, scope.visitor, scope.out.origin(),
              CalleePrefix(scope.out.origin()->layer, scope.caller == nullptr), scope.composite};
  const bool is_marked = TextOf(*node.attributes, "_tfl_quant_trait") == "fully_quantizable";
  if (inner.composite.empty()) {
    inner.composite = LayerName("", is_marked ? callee.name : callee.composite);
  }
  return ExpandBody(callee, inputs, inner);
}

Expander::Scope Expander::ScopeOfCallee(const BodyNode& node, const Body& callee,
                                        const OriginPtr& origin, const Scope& scope, Emitter& out) {
  // Newer exporters name a body's nodes after the node that runs it.
  const bool is_named =
      !node.regions.empty() ||
      (!callee.nodes.empty() && callee.nodes.back().name.starts_with(node.name + "/"));
  return {out, nullptr, origin, is_named ? scope.prefix : origin->layer + "/", scope.composite};
}

absl::StatusOr<Wires> Expander::ExpandControlFlow(const BodyNode& node, Wires inputs,
                                                  const Scope& scope) {
  const OriginPtr origin = scope.out.origin();
  const std::vector<const Body*> bodies = callees_.Of(node);
  const bool is_loop = node.op == "While";
  for (int i = 0; is_loop && i < std::ssize(inputs); ++i) {
    const bool changes = bodies[1]->results[i].node != i;
    if (inputs[i].is_reference && changes) inputs[i] = {scope.out.Use(inputs[i])};
  }
  const Wires operands(inputs.begin() + (is_loop ? 0 : 1), inputs.end());

  // Resolving a constant condition here keeps a variable constant if only the training branch
  // writes it.
  if (const auto truth = node.op == "If" ? scope.out.KnownTruth(inputs[0]) : std::nullopt) {
    const Body& taken = *bodies[*truth ? 0 : 1];
    return ExpandBody(taken, operands, ScopeOfCallee(node, taken, origin, scope, scope.out));
  }

  FL_ASSIGN_OR_RETURN(const Expansion expansion, ExpandOrShare(node, operands, scope));
  const SourceEdge first = scope.out.Emit(node.op, UseAll(inputs, scope.out), node.attributes);
  scope.out.last().output_count = node.output_count;
  scope.out.last().functions = expansion.functions;
  scope.out.last().has_effects = expansion.has_effects;
  Wires outputs = OutputsOf(first, node.output_count);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (expansion.resources[i].is_resource()) outputs[i] = expansion.resources[i];
  }
  return outputs;
}

// Where both sides of a branch call one function that branches again, copies would double at each
// depth. The first few are made even so, since each has its own names.
absl::StatusOr<Expander::Expansion> Expander::ExpandOrShare(const BodyNode& node,
                                                            const Wires& operands,
                                                            const Scope& scope) {
  constexpr int kMostCopies = 4;
  Usage usage{&node, {}, scope.composite};
  for (const Wire& wire : operands)
    std::get<1>(usage).emplace_back(wire.resource, wire.is_reference);
  const auto known = nested_branches_.find(usage);
  if (known != nested_branches_.end() && known->second.count >= kMostCopies)
    return known->second.last;

  const size_t resources_before = resources_.size();
  FL_ASSIGN_OR_RETURN(Expansion expansion, ExpandCallees(node, operands, scope));
  const auto runs_functions = [&](int index) {
    const std::vector<SourceNode>& nodes = functions_[index].nodes;
    return std::any_of(nodes.begin(), nodes.end(),
                       [](const SourceNode& inner) { return !inner.functions.empty(); });
  };
  // A copy that declares a resource is not shared, since each copy may need its own.
  if (node.op != "While" && resources_.size() == resources_before &&
      std::any_of(expansion.functions.begin(), expansion.functions.end(), runs_functions)) {
    Copies& copies = nested_branches_[std::move(usage)];
    copies = {copies.count + 1, expansion};
  }
  return expansion;
}

absl::StatusOr<Expander::Expansion> Expander::ExpandCallees(const BodyNode& node,
                                                            const Wires& operands,
                                                            const Scope& scope) {
  const OriginPtr origin = scope.out.origin();
  const std::vector<const Body*> bodies = callees_.Of(node);
  const bool is_loop = node.op == "While";
  Expansion expansion{.resources = is_loop ? operands : Wires()};
  Wires& resources = expansion.resources;
  for (size_t k = 0; k < bodies.size(); ++k) {
    expansion.functions.push_back(static_cast<int>(functions_.size()));
    const std::string part = is_loop ? (k == 0 ? "condition" : "body") : Cat("branch_", k);
    SourceFunction& function =
        functions_.emplace_back(SourceFunction{.name = Cat(origin->layer, "/", part)});
    Emitter out(function, resources_);
    out.SetOrigin(origin);
    // A resource keeps its position, unused, until dead values are removed.
    Wires arguments = operands;
    for (Wire& argument : arguments) argument.edge = out.AddParameter();

    FL_ASSIGN_OR_RETURN(
        Wires results,
        ExpandBody(*bodies[k], arguments, ScopeOfCallee(node, *bodies[k], origin, scope, out)));

    for (size_t i = 0; i < results.size(); ++i) {
      Wire& result = results[i];
      if (!is_loop) {
        if (k == 0) resources.push_back(result.is_reference ? Wire{} : result);
        if (resources[i].resource != result.resource) resources[i] = {};
      } else if (k == 1 && operands[i].is_resource()) {
        if (result.resource != operands[i].resource) {
          return Unsupported("the loop ", Quoted(origin->layer),
                             " moves from one variable or table to another as it runs");
        }
        result = {arguments[i].edge};
      }
    }
    function.results = UseAll(results, out);
    for (const SourceNode& added : function.nodes) expansion.has_effects |= added.has_effects;
  }
  return expansion;
}

Wire Expander::Declare(const BodyNode& node, const Scope& scope) {
  // The shared name that asks for a resource which nothing else shares.
  constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  const Treatment treatment = TreatmentOf(node.op);
  const bool is_table = treatment == Treatment::kTable;
  std::string name = TextOf(*node.attributes, "shared_name");
  if (name.empty() || name == kAnonymous) name = scope.out.origin()->layer;
  const std::string key =
      Cat(is_table ? "table " : "variable ", TextOf(*node.attributes, "container"), "/", name);

  std::optional<int> object;
  if (scope.caller == nullptr) {
    if (const auto tensor = meta_.FindTensor(node.name)) object = meta_.ObjectOf(tensor->node);
  }
  // Two objects may go by one name.
  const auto entry = resources_by_key_.emplace(object ? Cat(*object, node.op) : key,
                                               static_cast<int>(resources_.size()));
  if (entry.second) {
    resources_.push_back({LayerName("", name), is_table, node.op, node.attributes, object});
    resources_by_key_.emplace(key, entry.first->second);
  }
  return {.resource = entry.first->second,
          .is_reference = treatment == Treatment::kReferenceVariable};
}

}  // namespace flatlite
