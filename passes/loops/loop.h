// A While node while it is being changed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/builder.h"

namespace flatlite {

// A state with a constant start and a constant step.
struct Counter {
  int64_t start = 0;
  int64_t step = 0;
};

// Its condition and body change in place, so no other node may run them. The graph is valid again
// once Commit or ReplaceWith has been called.
class Loop {
 public:
  explicit Loop(Function& owner, Node& node);

  const Node& node() const { return *node_; }
  Function& owner() const { return outside_.function(); }
  Function& condition() const { return *condition_; }
  Function& body() const { return *body_; }
  // Adds nodes before the loop.
  Builder& outside() { return outside_; }

  int size() const { return static_cast<int>(initial_.size()); }
  const Values& initial() const { return initial_; }
  // In the body: the state's value at the start of an iteration, and at its end.
  Value* current(int state) const { return body_->inputs()[state]; }
  Value* next(int state) const { return body_->outputs()[state]; }
  // After the loop. Null for a state that was added.
  Value* last(int state) const { return last_[state]; }

  bool IsInvariant(int state) const { return next(state) == current(state); }
  std::optional<Counter> AsCounter(int state) const;
  // The state that a value of the body is, if any.
  std::optional<int> StateOf(const Value* value) const;
  // How often the body runs, where the condition only compares counters with numbers.
  std::optional<int64_t> TripCount() const;

  // Makes a value from before the loop a state that never changes, and returns it in the body.
  Value* Capture(Value* value);
  // Replaces the initial and next values of a state that the loop never reads. Its shape may
  // change.
  void Redefine(int state, Value* initial, Value* next);
  void RemoveUnusedState();

  absl::Status Commit();
  // Erases the loop, given the last value of each state.
  absl::Status ReplaceWith(const Values& last);

 private:
  std::optional<int64_t> TripsWhile(const Value* test) const;

  Node* node_;
  Function* condition_;
  Function* body_;
  Builder outside_;
  Values initial_;
  Values last_;
  std::vector<Type> types_;
};

// Whether any of its nodes depends on state or changes it.
bool HasEffects(const Function& function);

// A new function that does the same.
absl::StatusOr<Function*> CopyFunction(const Function& function);

}  // namespace flatlite
