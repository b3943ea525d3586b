#include "converter/tensorflow/inliner/cuts.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

// The positions of the ports in the natural order of their names, which must differ.
absl::StatusOr<std::vector<int>> SortPorts(const std::vector<SourcePort>& ports,
                                           std::vector<int> positions) {
  std::sort(positions.begin(), positions.end(),
            [&](int a, int b) { return NaturalLess(ports[a].name, ports[b].name); });
  for (size_t i = 1; i < positions.size(); ++i) {
    if (ports[positions[i]].name == ports[positions[i - 1]].name) {
      return WrongUsage("after cutting, two inputs or two outputs are named ",
                        Quoted(ports[positions[i]].name));
    }
  }
  return positions;
}

}  // namespace

Cutter::Cutter(MetaGraph& meta, const ModelSelection& select) : meta_(meta) {
  for (const ModelSelection::Cut& cut : select.cut_inputs) points_.push_back({cut, true});
  for (const ModelSelection::Cut& cut : select.cut_outputs) points_.push_back({cut, false});
}

void Cutter::Widen(Boundary& boundary) const {
  bool has_outputs = false;
  bool looks_inside_calls = false;
  for (const CutPoint& point : points_) {
    const std::optional<SourceEdge> tensor = meta_.FindTensor(point.cut.tensor);
    if (tensor && !point.is_input) boundary.control_results.push_back(tensor->node);
    has_outputs |= !point.is_input;
    looks_inside_calls |= !tensor;
  }
  if (has_outputs && !looks_inside_calls) boundary.results.clear();
}

absl::Status Cutter::Visit(const BodyNode& node, Wires& outputs, Emitter& out) {
  const std::string& layer = out.origin()->layer;
  for (int i = 0; i < std::ssize(points_); ++i) {
    CutPoint& point = points_[i];
    const TensorName name = ParseTensorName(point.cut.tensor);
    if (layer != name.node) {
      constexpr size_t kMostSuggested = 6;
      if (similar_layers_.size() < kMostSuggested && !outputs.empty() && node.op != "Const" &&
          node.op != "ReadVariableOp" && layer.find(name.node) != std::string::npos) {
        similar_layers_.push_back(Quoted(layer));
      }
      continue;
    }
    const std::string where = Cat("cannot cut at ", Quoted(point.cut.tensor), ": ");
    if (point.edge) return WrongUsage(where, "several nodes have that name. Choose a neighbour");
    if (name.index >= std::ssize(outputs)) {
      return WrongUsage(where, "the node has ", Counted(outputs.size(), "output"));
    }
    std::optional<SourceType> type = meta_.library().OutputType(node, name.index);
    // A result that is no float keeps the type that it is computed in.
    if (!type && !point.is_input) type = SourceType{DType::kF32, "float"};
    if (!type) return Unsupported(where, "the model does not record its type. Choose a neighbour");
    Shape shape = node.op == "Placeholder"
                      ? ShapeOf(*node.attributes, "shape")
                      : ShapeOf(*node.attributes, "_output_shapes", name.index);
    if (!shape.has_rank()) shape = ShapeOf(*node.attributes, "output_shapes", name.index);
    if (shape.rank() > limits::kRank ||
        (node.op == "Placeholder" && !meta_.MeansScalars() && shape.rank() == 0))
      shape = Shape::Unranked();
    point.port = {point.cut.name, *type, std::move(shape)};
    if (point.is_input) {
      outputs[name.index] = {out.AddParameter()};
      input_order_.push_back(i);
    }
    point.edge = out.Use(outputs[name.index]);
  }
  return absl::OkStatus();
}

absl::Status Cutter::Apply(SourceSignature& signature, SourceFunction& function) const {
  std::vector<SourcePort> outputs;
  std::vector<SourceEdge> results;
  for (const CutPoint& point : points_) {
    if (!point.edge) {
      return WrongUsage("cannot cut at ", Quoted(point.cut.tensor), ": signature ",
                        Quoted(signature.name), " has no such tensor outside branches and loops",
                        similar_layers_.empty() ? "" : ". It has ", Join(similar_layers_));
    }
    if (point.is_input) continue;
    outputs.push_back(point.port);
    results.push_back(*point.edge);
  }
  for (const int point : input_order_) signature.inputs.push_back(points_[point].port);
  if (outputs.empty()) return absl::OkStatus();

  std::vector<int> all(outputs.size());
  std::iota(all.begin(), all.end(), 0);
  FL_ASSIGN_OR_RETURN(const std::vector<int> order, SortPorts(outputs, std::move(all)));
  signature.outputs.clear();
  function.results.clear();
  for (const int position : order) {
    signature.outputs.push_back(outputs[position]);
    function.results.push_back(results[position]);
  }
  return absl::OkStatus();
}

absl::Status TidyCutInputs(SourceSignature& signature, SourceFunction& function,
                           const std::vector<ModelSelection::Cut>& cut_inputs) {
  std::vector<bool> is_kept(signature.inputs.size());
  std::fill(is_kept.end() - std::ssize(cut_inputs), is_kept.end(), true);
  for (const SourceNode& node : function.nodes) {
    if (node.op == "_Argument") is_kept[IndexOf(node)] = true;
  }
  std::vector<int> kept;
  for (int i = 0; i < std::ssize(is_kept); ++i) {
    if (is_kept[i]) kept.push_back(i);
  }
  FL_ASSIGN_OR_RETURN(const std::vector<int> order, SortPorts(signature.inputs, std::move(kept)));
  std::vector<int> positions(is_kept.size());
  std::vector<SourcePort> inputs;
  for (const int position : order) {
    positions[position] = static_cast<int>(inputs.size());
    inputs.push_back(signature.inputs[position]);
  }
  for (SourceNode& node : function.nodes) {
    if (node.op == "_Argument") node.attributes = IndexAttributes(positions[IndexOf(node)]);
  }
  signature.inputs = std::move(inputs);
  function.parameter_count = static_cast<int>(order.size());
  return absl::OkStatus();
}

}  // namespace flatlite
