// Runs a model, and keeps all that is needed to judge its outputs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "reports/comparison/decisions.h"
#include "reports/comparison/sample_runner.h"

namespace flatlite {

// What one sample gave.
struct Answer {
  std::vector<Tensor> outputs;
  // For each output that is a softmax's result, numbers that tell more steadily how good it is.
  std::vector<Tensor> softened;
  Tape tape;
  int64_t nodes_run = 0;
};

class Examiner {
 public:
  // `observers` is empty, or has one for each slot.
  Examiner(const Model& model, const Signature& signature, Crew crew, KernelSet kernels,
           std::span<RunObserver* const> observers = {});
  Examiner(const Examiner&) = delete;
  Examiner& operator=(const Examiner&) = delete;
  ~Examiner();

  // With a `leader`, the model is forced to make the same choices as in that answer.
  absl::StatusOr<Answer> Run(int slot, Sample sample, const Answer* leader = nullptr);

  const DecisionSites& sites() const { return sites_; }

 private:
  class Witness;

  std::vector<RunObserver*> AddWitnesses(const Function& function, int slots,
                                         std::span<RunObserver* const> observers);

  DecisionSites sites_;
  std::vector<std::unique_ptr<Witness>> witnesses_;
  SlotInterpreters interpreters_;
};

// The node that computes an output, looking through any conversions. May be null.
const Node* SourceOf(const Value& output);

}  // namespace flatlite
