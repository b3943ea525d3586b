// Works out what variables and tables hold once TensorFlow has loaded the model: it restores the
// checkpoint, and then runs the initializer.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/inliner/expander.h"
#include "converter/tensorflow/reader/saved_model.h"

namespace flatlite {

class Loader {
 public:
  // `expander` must hold no functions.
  Loader(SavedModel& model, Expander& expander) : model_(model), expander_(expander) {}

  // Each takes the number of one of the expander's resources.
  absl::StatusOr<Tensor> VariableValue(int resource);
  absl::StatusOr<SourceTable> TableContents(int resource);

 private:
  // Restoring or initializing, with its calls expanded.
  struct Phase {
    bool is_traced = false;
    std::vector<SourceNode> nodes;
    std::map<int, std::vector<int>> writes;  // The nodes that change each resource, in order.
    std::set<int> written_in_control_flow;
    std::map<std::pair<int, int>, Tensor> values;  // Of the edges that have been evaluated.
  };

  // The last node before `end` that changes the resource.
  absl::StatusOr<std::optional<int>> LastWrite(Phase& phase, int resource, int end);
  absl::Status Trace(Phase& phase);
  absl::StatusOr<Tensor> ValueBefore(int resource, int end_of_initializer);
  absl::StatusOr<Tensor> RestoredValue(int resource);
  absl::StatusOr<Tensor> AssignedValue(Phase& phase, int node);
  absl::StatusOr<SourceTable> FilledTable(Phase& phase, int resource, const SourceNode& write);
  absl::StatusOr<Tensor> Evaluate(Phase& phase, const SourceEdge& edge);
  absl::StatusOr<Tensor> Fetch(Phase& phase, const SourceEdge& edge);
  absl::StatusOr<Tensor> Compute(Phase& phase, const SourceEdge& edge);

  SavedModel& model_;
  Expander& expander_;
  Phase restoring_;
  Phase initializing_;
  int depth_ = 0;
};

}  // namespace flatlite
