// A decision turns real numbers into indices or booleans: an argmax, a suppression, a comparison.
// Its result does not show how close the call was, and a different result changes everything
// downstream. So the deciding scores are recorded, and the second model is forced to make the first
// one's choices.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/model.h"
#include "runtime/interpreter.h"

namespace flatlite {

// Whether it picks among scores: an argmax, a top-k, a suppression or random sampling.
bool IsChoice(const Node& node);

// The highest scores among a choice's inputs, best first, without the masked ones.
struct Contenders {
  std::vector<int64_t> positions;
  std::vector<int64_t> row_ends;  // Into `positions`.
  int64_t picked = 0;             // Of each row, at most.
};
Contenders ContendersOf(const Node& choice, std::span<const Tensor* const> inputs);
const Tensor& ScoresOf(const Node& decision, std::span<const Tensor* const> inputs);

// Names the decisions that a signature reaches, so that those of two models can be paired.
class DecisionSites {
 public:
  DecisionSites(const Model& model, const Signature& signature);

  // Null for a node that affects no output. The node may belong to a copy of the model.
  const std::string* Find(const Node& node) const;
  // The decisions that affect this output.
  const std::vector<std::string>& Behind(size_t output) const { return behind_[output]; }
  bool empty() const { return names_.empty(); }
  bool has_choices() const { return has_choices_; }

 private:
  std::map<std::pair<std::string_view, int>, std::string> names_;
  std::vector<std::vector<std::string>> behind_;
  bool has_choices_ = false;
};

// One run of a decision.
struct Decision {
  Ints dims;  // Of its scores.
  Contenders contenders;
  std::vector<float> scores;    // The contenders' scores. For a choice, minus their row's mean.
  std::vector<Tensor> results;  // What a choice gave before the leader's result replaced it.
  bool in_loop = false;
};

// The decisions of one run, by site name, in running order.
using Tape = std::map<std::string, std::vector<Decision>>;

class DecisionRecorder final : public RunObserver {
 public:
  DecisionRecorder(const DecisionSites& sites, std::string entry_function)
      : sites_(&sites), entry_function_(std::move(entry_function)) {}

  // `leader` is another model's tape, or null. With one, the same contenders are recorded, and each
  // choice is replaced by the leader's.
  void Begin(const Tape* leader);
  Tape Finish() { return std::move(tape_); }

  void AfterNode(const Node& node, std::span<const Tensor* const> inputs) override;
  void OnValue(const Function& function, const Value& value, const Tensor& tensor) override;

 private:
  const DecisionSites* sites_;
  std::string entry_function_;
  const Tape* leader_ = nullptr;
  Tape tape_;
  const Node* choice_ = nullptr;  // Whose results come next.
  Decision* recorded_ = nullptr;
  const Decision* followed_ = nullptr;
};

}  // namespace flatlite
