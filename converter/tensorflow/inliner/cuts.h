// Turns tensors inside a signature into its inputs and outputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "converter/tensorflow/inliner/emitter.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "converter/tensorflow/inliner/schedule.h"
#include "converter/tensorflow/reader/meta_graph.h"

namespace flatlite {

class Cutter {
 public:
  Cutter(MetaGraph& meta, const ModelSelection& select);

  // Makes sure that the tensors to cut get expanded.
  void Widen(Boundary& boundary) const;
  // The expander's NodeVisitor.
  absl::Status Visit(const BodyNode& node, Wires& outputs, Emitter& out);
  // Once the signature is expanded.
  absl::Status Apply(SourceSignature& signature, SourceFunction& function) const;

 private:
  struct CutPoint {
    ModelSelection::Cut cut;
    bool is_input = false;
    SourcePort port;
    std::optional<SourceEdge> edge;  // Once it is found.
  };

  MetaGraph& meta_;
  std::vector<CutPoint> points_;  // The inputs first.
  std::vector<std::string> similar_layers_;
  std::vector<int> input_order_;  // The points that became parameters, in that order.
};

// Once dead values are removed: drops the inputs that nothing uses, and sorts the rest.
absl::Status TidyCutInputs(SourceSignature& signature, SourceFunction& function,
                           const std::vector<ModelSelection::Cut>& cut_inputs);

}  // namespace flatlite
