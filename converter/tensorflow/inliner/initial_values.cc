#include "converter/tensorflow/inliner/initial_values.h"

#include <algorithm>
#include <climits>

#include "converter/tensorflow/importer/importer.h"
#include "converter/tensorflow/inliner/vocabulary.h"
#include "converter/tensorflow/reader/checkpoint.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Whether the node's value comes from the file or from a variable, and not from its inputs.
bool IsFetched(const SourceNode& node) {
  return node.op == "Const" || node.op == "ReadVariableOp" || node.op == "RestoreV2" ||
         node.op == "Restore" || node.op == "RestoreSlice";
}

std::optional<DType> DeclaredType(const Resource& resource, std::string_view attribute) {
  const std::vector<SourceType>& types = AttributeOf(*resource.attributes, attribute).types;
  return types.empty() ? std::nullopt : types[0].dtype;
}

// What is computed comes back widened, as everything floating-point will be.
bool FitsType(const Tensor& value, std::optional<DType> dtype) {
  return dtype == value.dtype() || (dtype && IsFloat(*dtype) && value.dtype() == DType::kF32);
}

bool FitsVariable(const Tensor& value, const Resource& variable) {
  const Shape declared = ShapeOf(*variable.attributes, "shape");
  // The oldest graphs write an unknown shape as a scalar's.
  const bool is_vague = declared.rank() == 0 && variable.op != "VarHandleOp";
  return FitsType(value, DeclaredType(variable, "dtype")) &&
         (is_vague || MayEqual(declared, Shape(value.dims())));
}

absl::Status NotComputable(const SourceNode& node) {
  return Unsupported("it is set, when the model is loaded, by way of ", ToString(*node.origin),
                     ", which cannot be computed in advance");
}

}  // namespace

absl::StatusOr<Tensor> Loader::VariableValue(int resource) {
  FL_ASSIGN_OR_RETURN(Tensor value, ValueBefore(resource, INT_MAX));
  const Resource& variable = expander_.resources()[resource];
  FL_REQUIRE(FitsVariable(value, variable), "its value, ", NumpyName(value.dtype()), value.dims(),
             ", is not of the type and shape that the graph declares. Do the variables belong to "
             "this graph?");
  return value;
}

absl::StatusOr<SourceTable> Loader::TableContents(int resource) {
  const Resource table = expander_.resources()[resource];
  const std::optional<DType> key_type = DeclaredType(table, "key_dtype");
  const std::optional<DType> value_type = DeclaredType(table, "value_dtype");
  if (!key_type || !value_type || key_type == DType::kHandle || value_type == DType::kHandle) {
    return Unsupported("a .tflite file cannot hold its keys or its values");
  }
  for (Phase* phase : {&initializing_, &restoring_}) {
    FL_ASSIGN_OR_RETURN(const std::optional<int> write, LastWrite(*phase, resource, INT_MAX));
    if (!write) continue;
    FL_ASSIGN_OR_RETURN(SourceTable filled, FilledTable(*phase, resource, phase->nodes[*write]));
    FL_REQUIRE(FitsType(filled.keys, key_type) && FitsType(filled.values, value_type) &&
                   filled.keys.size() == filled.values.size(),
               "its keys and values do not match it, or one another");
    filled.keys = filled.keys.Reshaped({filled.keys.size()});
    filled.values = filled.values.Reshaped({filled.values.size()});
    return filled;
  }
  if (table.op.find("Mutable") == std::string::npos) {
    return Unsupported(
        "nothing fills it when the model is loaded. Export the model with its table as an "
        "attribute, or in TensorFlow 1 with main_op=tf.tables_initializer()");
  }
  const auto none = [](DType dtype) {
    return dtype == DType::kString ? Tensor::OfStrings({0}, {}) : Tensor::Zeros(dtype, {0});
  };
  return SourceTable{.keys = none(*key_type), .values = none(*value_type)};
}

absl::StatusOr<SourceTable> Loader::FilledTable(Phase& phase, int resource,
                                                const SourceNode& write) {
  if (write.op.starts_with("InitializeTableFromTextFile") && write.inputs.size() == 2) {
    FL_ASSIGN_OR_RETURN(const Tensor name, Evaluate(phase, write.inputs[1]));
    FL_REQUIRE(name.dtype() == DType::kString && name.size() == 1, "its file has no name");
    FL_ASSIGN_OR_RETURN(const std::string text, model_.ReadAsset(std::string(name.StringAt(0))));
    const Resource& table = expander_.resources()[resource];
    auto parsed = ParseVocabulary(text, *write.attributes,
                                  DeclaredType(table, "key_dtype").value_or(DType::kString),
                                  DeclaredType(table, "value_dtype").value_or(DType::kString));
    FL_RETURN_IF_ERROR(InContext(parsed.status(), Cat("asset ", Quoted(name.StringAt(0)))));
    return parsed;
  }
  const bool replaces =
      write.op.starts_with("InitializeTable") || write.op.starts_with("LookupTableImport");
  if (!replaces || write.inputs.size() != 3) return NotComputable(write);
  SourceTable table;
  FL_ASSIGN_OR_RETURN(table.keys, Evaluate(phase, write.inputs[1]));
  FL_ASSIGN_OR_RETURN(table.values, Evaluate(phase, write.inputs[2]));
  return table;
}

absl::StatusOr<std::optional<int>> Loader::LastWrite(Phase& phase, int resource, int end) {
  FL_RETURN_IF_ERROR(Trace(phase));
  if (phase.written_in_control_flow.contains(resource)) {
    return Unsupported("it is set inside a branch or loop when the model is loaded");
  }
  const std::vector<int>& writes = phase.writes[resource];
  const auto after = std::lower_bound(writes.begin(), writes.end(), end);
  if (after == writes.begin()) return std::nullopt;
  return *(after - 1);
}

absl::Status Loader::Trace(Phase& phase) {
  const MetaGraph& meta = model_.meta_graph();
  const std::optional<int> root =
      &phase == &restoring_ ? meta.restore_node() : meta.initializer_node();
  if (std::exchange(phase.is_traced, true) || !root) return absl::OkStatus();
  FL_RETURN_IF_ERROR(expander_.Expand("", {.control_results = {*root}}).status());
  std::vector<SourceFunction> functions = expander_.TakeFunctions();
  for (size_t f = 0; f < functions.size(); ++f) {
    const std::vector<SourceNode>& nodes = functions[f].nodes;
    for (int n = 0; n < std::ssize(nodes); ++n) {
      if (!nodes[n].has_effects) continue;
      for (size_t i = 0; i < nodes[n].inputs.size(); ++i) {
        const SourceNode* handle = &nodes[nodes[n].inputs[i].node];
        // An unknown operation that writes a reference variable was given its value.
        if (i == 0 && handle->op == "ReadVariableOp" && handle->origin == nodes[n].origin) {
          handle = &nodes[handle->inputs[0].node];
        }
        if (handle->op != "_Variable" && handle->op != "_Table") continue;
        if (f == 0) {
          phase.writes[IndexOf(*handle)].push_back(n);
        } else {
          phase.written_in_control_flow.insert(IndexOf(*handle));
        }
      }
    }
  }
  phase.nodes = std::move(functions[0].nodes);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Loader::ValueBefore(int resource, int end_of_initializer) {
  FL_ASSIGN_OR_RETURN(const std::optional<int> write,
                      LastWrite(initializing_, resource, end_of_initializer));
  return write ? AssignedValue(initializing_, *write) : RestoredValue(resource);
}

// The object graph comes first, since the restoring function may write to other handles than the
// signatures read.
absl::StatusOr<Tensor> Loader::RestoredValue(int resource) {
  if (const std::optional<int> object = expander_.resources()[resource].object) {
    FL_ASSIGN_OR_RETURN(Checkpoint * checkpoint, model_.OpenCheckpoint());
    FL_ASSIGN_OR_RETURN(const std::optional<std::string> key, checkpoint->KeyOfObject(*object));
    if (key) {
      FL_ASSIGN_OR_RETURN(Tensor value, checkpoint->Read(*key));
      if (FitsVariable(value, expander_.resources()[resource])) return value;
    }
  }
  FL_ASSIGN_OR_RETURN(const std::optional<int> write, LastWrite(restoring_, resource, INT_MAX));
  FL_REQUIRE(write,
             "neither the saved variables nor the model's initializer gives it a value. Export "
             "the model again, with this variable tracked or initialized");
  return AssignedValue(restoring_, *write);
}

absl::StatusOr<Tensor> Loader::AssignedValue(Phase& phase, int node) {
  const SourceNode& write = phase.nodes[node];
  if (write.op != "AssignVariableOp" || write.inputs.size() != 2) return NotComputable(write);
  return Evaluate(phase, write.inputs[1]);
}

absl::StatusOr<Tensor> Loader::Evaluate(Phase& phase, const SourceEdge& edge) {
  const std::pair key(edge.node, edge.output);
  if (const auto known = phase.values.find(key); known != phase.values.end()) return known->second;
  if (depth_ >= limits::kCallDepth) {
    return Unsupported("initializers depend on one another past the limit of ", limits::kCallDepth);
  }
  ++depth_;
  absl::StatusOr<Tensor> value =
      IsFetched(phase.nodes[edge.node]) ? Fetch(phase, edge) : Compute(phase, edge);
  --depth_;
  if (value.ok()) phase.values.emplace(key, *value);
  return value;
}

absl::StatusOr<Tensor> Loader::Fetch(Phase& phase, const SourceEdge& edge) {
  const SourceNode& node = phase.nodes[edge.node];
  if (node.op == "Const") {
    const std::vector<Tensor>& value = AttributeOf(*node.attributes, "value").tensors;
    FL_REQUIRE(!value.empty(), ToString(*node.origin), " has no value");
    return value[0];
  }
  if (node.op == "ReadVariableOp") {
    if (&phase != &initializing_ || node.inputs.empty()) return NotComputable(node);
    const SourceNode& handle = phase.nodes[node.inputs[0].node];
    if (handle.op != "_Variable") return NotComputable(node);
    return ValueBefore(IndexOf(handle), edge.node);
  }
  // After the file's name come the keys, and then any slices.
  std::string texts[2];
  for (size_t i = 1; i < std::min<size_t>(node.inputs.size(), 3); ++i) {
    FL_ASSIGN_OR_RETURN(const Tensor listed, Evaluate(phase, node.inputs[i]));
    FL_REQUIRE(listed.dtype() == DType::kString && edge.output < listed.size(),
               ToString(*node.origin), " does not name every tensor that it restores");
    texts[i - 1] = listed.StringAt(edge.output);
  }
  FL_ASSIGN_OR_RETURN(Checkpoint * checkpoint, model_.OpenCheckpoint());
  return checkpoint->Read(texts[0], texts[1]);
}

// Has the importer fold the nodes behind the edge, as a signature without inputs.
absl::StatusOr<Tensor> Loader::Compute(Phase& phase, const SourceEdge& edge) {
  std::map<int, int> positions{{edge.node, 0}};
  for (std::vector<int> pending{edge.node}; !pending.empty();) {
    const SourceNode& node = phase.nodes[pending.back()];
    pending.pop_back();
    if (node.inputs.empty() || !node.functions.empty() || !node.computations.empty())
      return NotComputable(node);
    for (const SourceEdge& input : node.inputs) {
      if (IsFetched(phase.nodes[input.node])) continue;
      if (positions.emplace(input.node, 0).second) pending.push_back(input.node);
    }
  }
  // The declared type matters only to a floating-point result.
  const SourcePort port{"value", {DType::kF32, "float"}};
  SourceGraph graph{.signatures = {{.name = "initializer", .outputs = {port}}},
                    .functions = {{.name = "initializer"}}};
  SourceFunction& function = graph.functions[0];
  Emitter out(function, expander_.resources());
  for (auto& position : positions) {
    SourceNode node = phase.nodes[position.first];
    out.SetOrigin(node.origin);
    for (SourceEdge& input : node.inputs) {
      if (IsFetched(phase.nodes[input.node])) {
        FL_ASSIGN_OR_RETURN(Tensor value, Evaluate(phase, input));
        input = out.Constant(std::move(value));
      } else {
        input.node = positions[input.node];
      }
    }
    position.second = static_cast<int>(function.nodes.size());
    function.nodes.push_back(std::move(node));
  }
  function.results = {{positions[edge.node], edge.output}};
  FL_ASSIGN_OR_RETURN(const Model model, Import(graph));
  const Tensor* value = model.FunctionOf(model.signatures()[0]).outputs()[0]->constant();
  if (value == nullptr) return NotComputable(phase.nodes[edge.node]);
  return *value;
}

}  // namespace flatlite
