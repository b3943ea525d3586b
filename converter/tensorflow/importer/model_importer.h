// What the import of one model shares between its functions and nodes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "converter/tensorflow/importer/imported.h"
#include "converter/tensorflow/importer/neighbours.h"
#include "converter/tensorflow/importer/obstacles.h"
#include "support/monitor.h"

namespace flatlite::importer {

class NodeImporter;

class ModelImporter {
 public:
  ModelImporter(const SourceGraph& source, Model& model, Monitor* monitor)
      : source_(&source), model_(&model), monitor_(monitor) {}

  const SourceGraph& source() const { return *source_; }
  Model& model() const { return *model_; }
  Obstacles& obstacles() { return obstacles_; }

  // Adds the nodes of source().functions[index] to the end of `into`, which is a new function or
  // the caller's own, and returns its results. A handler may call it, any number of times.
  // Arguments and results may be blocked. An error already names its node: hand it to
  // NodeImporter::Fail.
  absl::StatusOr<Results> ImportFunction(int index, Function& into, const Results& arguments);

  // Of the nodes of the function that is being imported.
  const Neighbours& neighbours() {
    return neighbours_.try_emplace(current_, *current_).first->second;
  }

  // Says each message once.
  void Warn(const std::string& message);

  // The one T of this import, made when first asked for: what a family of operations remembers.
  template <class T>
  T& State() {
    std::shared_ptr<void>& state = states_[kOpId<T>];
    if (!state) state = std::make_shared<T>();
    return *static_cast<T*>(state.get());
  }

 private:
  absl::StatusOr<Results> ImportNodes(const SourceFunction& function, Function& into,
                                      const Results& arguments);
  absl::StatusOr<Results> ImportNode(const SourceNode& node, Function& into, Results inputs);
  Results Block(const NodeImporter& in);
  std::vector<int> UnknownOperationsIn(const std::vector<int>& functions);

  const SourceGraph* source_;
  Model* model_;
  Monitor* monitor_;
  Obstacles obstacles_;
  std::set<std::string> warnings_;
  std::map<const void*, std::shared_ptr<void>> states_;
  absl::Status located_error_;  // The last error that was given its node's name.
  const SourceFunction* current_ = nullptr;
  std::map<const SourceFunction*, Neighbours> neighbours_;
  int depth_ = 0;
  int64_t nodes_visited_ = 0;
};

}  // namespace flatlite::importer
