#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "runtime/interpreter.h"

namespace flatlite {

// Runs one node by itself, on one thread: for folding constants and for working layer by layer.
// It keeps what it needs of the node, and its kernel stays prepared while shapes stay the same.
// Control flow and state need an Interpreter.
class NodeRunner {
 public:
  explicit NodeRunner(const Node& node, KernelSet kernels = KernelSet::kFast);
  NodeRunner(NodeRunner&&) noexcept;
  NodeRunner& operator=(NodeRunner&&) noexcept;
  ~NodeRunner();

  // Takes a tensor for each input that is not a constant, in order. The results own their bytes.
  absl::StatusOr<std::vector<Tensor>> Run(std::span<const Tensor> inputs = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace flatlite
