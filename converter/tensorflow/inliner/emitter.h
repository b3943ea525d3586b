// Writes the nodes of a source function.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "converter/tensorflow/source_graph.h"

namespace flatlite {

// A variable or a table, of which many nodes may make a handle.
struct Resource {
  std::string name;
  bool is_table = false;
  std::string op;  // That declares it.
  std::shared_ptr<const SourceAttributes> attributes;
  std::optional<int> object;  // In a TensorFlow 2 model's object graph.
};

// What an edge carries while calls are expanded. A resource is followed through calls, branches and
// loops, so that each use knows which one it has.
struct Wire {
  SourceEdge edge;
  int resource = -1;  // If it is one, then `edge` means nothing.
  // A TensorFlow 1 variable, which gives its value to whatever expects a tensor.
  bool is_reference = false;

  bool is_resource() const { return resource >= 0; }
};

using Wires = std::vector<Wire>;

// Until the resources are bound, the `index` of a _Variable or _Table node is among the resources.
class Emitter {
 public:
  Emitter(SourceFunction& function, const std::vector<Resource>& resources)
      : function_(function), resources_(resources) {}

  void SetOrigin(OriginPtr origin) { origin_ = std::move(origin); }
  const OriginPtr& origin() const { return origin_; }
  SourceNode& last() { return function_.nodes.back(); }

  SourceEdge Emit(std::string op, std::vector<SourceEdge> inputs,
                  std::shared_ptr<const SourceAttributes> attributes = nullptr);
  SourceEdge AddParameter();
  SourceEdge Constant(Tensor value);
  SourceEdge Read(int variable);
  void Assign(int variable, const SourceEdge& value);
  // Reads a reference, and makes a node of a handle.
  SourceEdge Use(const Wire& wire);
  // Empty unless the wire is a constant bool scalar.
  std::optional<bool> KnownTruth(const Wire& wire) const;

 private:
  SourceEdge Handle(int resource);

  SourceFunction& function_;
  const std::vector<Resource>& resources_;
  OriginPtr origin_;
};

// Those of _Argument, _Variable and _Table.
std::shared_ptr<const SourceAttributes> IndexAttributes(int64_t index);
int IndexOf(const SourceNode& node);
// Those of Const.
std::shared_ptr<const SourceAttributes> ConstantAttributes(Tensor value);

}  // namespace flatlite
