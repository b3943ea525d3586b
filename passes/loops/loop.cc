#include "passes/loops/loop.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "graph/compose/matching.h"
#include "graph/compose/substitute.h"
#include "graph/ops/control.h"
#include "passes/passes.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Small enough that no arithmetic on two of them overflows.
std::optional<int64_t> CountingNumber(const Value* value) {
  const Tensor* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr || tensor->rank() != 0 || !IsIndex(tensor->dtype())) return std::nullopt;
  const int64_t number = tensor->IntAt(0);
  return number >= INT32_MIN && number <= INT32_MAX ? std::optional(number) : std::nullopt;
}

// The position of a value among a function's inputs.
std::optional<int> InputPosition(const Function& function, const Value* value) {
  if (value->producer() != nullptr || value->constant() != nullptr) return std::nullopt;
  const auto found = std::find(function.inputs().begin(), function.inputs().end(), value);
  if (found == function.inputs().end()) return std::nullopt;
  return static_cast<int>(found - function.inputs().begin());
}

// Marks the inputs that values of one function depend on.
class InputTracer {
 public:
  InputTracer(const Function& function, std::vector<int>& reached)
      : seen_(function.value_id_limit()),
        positions_(function.value_id_limit(), -1),
        reached_(reached) {
    for (int i = 0; i < std::ssize(function.inputs()); ++i) {
      positions_[function.inputs()[i]->id()] = i;
    }
    for (const Node& node : function.nodes()) {
      if (node.op().traits().effect == Effect::kWrites) Trace(node.inputs());
    }
  }

  void Trace(Values pending) {
    while (!pending.empty()) {
      const Value* value = pending.back();
      pending.pop_back();
      if (seen_[value->id()]) continue;
      seen_[value->id()] = true;
      if (positions_[value->id()] >= 0) reached_.push_back(positions_[value->id()]);
      if (const Node* node = value->producer()) {
        for (const Value* output : node->outputs()) seen_[output->id()] = true;
        pending.insert(pending.end(), node->inputs().begin(), node->inputs().end());
      }
    }
  }

 private:
  std::vector<bool> seen_;
  std::vector<int> positions_;
  std::vector<int>& reached_;
};

}  // namespace

Loop::Loop(Function& owner, Node& node)
    : node_(&node),
      condition_(owner.model().FindFunction(node.As<ops::While>()->condition.name)),
      body_(owner.model().FindFunction(node.As<ops::While>()->body.name)),
      outside_(owner, FoldConstants),
      initial_(node.inputs()),
      last_(node.outputs()),
      types_(node.As<ops::While>()->results) {
  outside_.InsertBefore(&node);
  outside_.SetOrigin(node.origin());
}

std::optional<Counter> Loop::AsCounter(int state) const {
  const std::optional<int64_t> start = CountingNumber(initial_[state]);
  if (!start) return std::nullopt;
  const Node* sum = BinaryOf(next(state), ops::Binary::kAdd);
  if (const auto step = CountingNumber(OtherOperand(sum, current(state)))) {
    return Counter{*start, *step};
  }
  const Node* difference = BinaryOf(next(state), ops::Binary::kSub);
  if (difference == nullptr || difference->input(0) != current(state)) return std::nullopt;
  const std::optional<int64_t> step = CountingNumber(difference->input(1));
  return step ? std::optional(Counter{*start, -*step}) : std::nullopt;
}

std::optional<int> Loop::StateOf(const Value* value) const { return InputPosition(*body_, value); }

std::optional<int64_t> Loop::TripCount() const {
  constexpr size_t kMostTests = 16;
  if (HasEffects(*condition_)) return std::nullopt;
  int64_t trips = INT64_MAX;
  Values tests = condition_->outputs();
  for (size_t i = 0; i < tests.size(); ++i) {
    if (i == kMostTests) return std::nullopt;
    if (const Node* both = BinaryOf(tests[i], ops::Binary::kLogicalAnd)) {
      tests.insert(tests.end(), both->inputs().begin(), both->inputs().end());
    } else if (const std::optional<int64_t> bound = TripsWhile(tests[i])) {
      trips = std::min(trips, *bound);
    } else {
      return std::nullopt;
    }
  }
  return trips == INT64_MAX ? std::nullopt : std::optional(trips);
}

std::optional<int64_t> Loop::TripsWhile(const Value* test) const {
  if (const std::optional<double> always = ScalarOf(test)) return *always != 0 ? INT64_MAX : 0;
  const auto comparison = Producer<ops::Binary>(test);
  if (!comparison) return std::nullopt;
  const ops::Binary::Kind kind = comparison.op->kind;
  const bool is_less = kind == ops::Binary::kLess || kind == ops::Binary::kLessEqual;
  const bool is_strict = kind == ops::Binary::kLess || kind == ops::Binary::kGreater;
  if (!is_less && !is_strict && kind != ops::Binary::kGreaterEqual) return std::nullopt;

  const int side = comparison.input(0)->constant() == nullptr ? 0 : 1;
  const std::optional<int> state = InputPosition(*condition_, comparison.input(side));
  if (!state) return std::nullopt;
  const std::optional<Counter> counter = AsCounter(*state);
  const std::optional<int64_t> limit = CountingNumber(comparison.input(1 - side));
  if (!counter || !limit) return std::nullopt;
  // Seen as a counter that must stay below its limit.
  const int sign = is_less == (side == 0) ? 1 : -1;
  const int64_t distance = sign * (*limit - counter->start) + (is_strict ? 0 : 1);
  const int64_t step = sign * counter->step;
  if (distance <= 0) return 0;
  if (step <= 0) return std::nullopt;
  const int64_t trips = (distance + step - 1) / step;
  const bool wraps = std::abs(counter->start + trips * counter->step) > INT32_MAX;
  return wraps ? std::nullopt : std::optional(trips);
}

Value* Loop::Capture(Value* value) {
  if (value->constant() != nullptr) return body_->AddConstant(*value->constant());
  condition_->AddInput("", value->type());
  Values outputs = body_->outputs();
  outputs.push_back(body_->AddInput("", value->type()));
  body_->SetOutputs(outputs);
  initial_.push_back(value);
  last_.push_back(nullptr);
  types_.push_back(value->type());
  return outputs.back();
}

void Loop::Redefine(int state, Value* initial, Value* next) {
  Values outputs = body_->outputs();
  outputs[state] = next;
  body_->SetOutputs(outputs);
  initial_[state] = initial;
  types_[state].shape = Generalize(initial->shape(), next->shape());
  body_->SetInputType(current(state), types_[state]);
  condition_->SetInputType(condition_->inputs()[state], types_[state]);
}

void Loop::RemoveUnusedState() {
  std::vector<int> reached;
  InputTracer(*condition_, reached).Trace(condition_->outputs());
  InputTracer in_body(*body_, reached);
  for (int state = 0; state < size(); ++state) {
    if (last_[state] != nullptr && !last_[state]->uses().empty()) reached.push_back(state);
  }
  // A While needs at least one operand.
  if (reached.empty()) reached.push_back(0);
  std::vector<bool> is_used(size());
  for (size_t i = 0; i < reached.size(); ++i) {
    is_used[reached[i]] = true;
    in_body.Trace({next(reached[i])});
  }

  Values outputs;
  for (int state = 0; state < size(); ++state) {
    if (is_used[state]) outputs.push_back(next(state));
  }
  body_->SetOutputs(std::move(outputs));
  body_->RemoveDeadNodes();
  condition_->RemoveDeadNodes();
  for (int state = size() - 1; state >= 0; --state) {
    if (is_used[state]) continue;
    body_->RemoveInput(state);
    condition_->RemoveInput(state);
    initial_.erase(initial_.begin() + state);
    last_.erase(last_.begin() + state);
    types_.erase(types_.begin() + state);
  }
}

absl::Status Loop::Commit() {
  const ops::While op{
      {condition_->name()}, {body_->name()}, types_, HasEffects(*condition_) || HasEffects(*body_)};
  outside_.SetOrigin(node_->origin());
  return ReplaceWith(outside_.EmitAll(op, initial_, size()));
}

absl::Status Loop::ReplaceWith(const Values& last) {
  FL_RETURN_IF_ERROR(outside_.status());
  for (int state = 0; state < size(); ++state) {
    if (last_[state] != nullptr) FL_RETURN_IF_ERROR(Substitute(owner(), last_[state], last[state]));
  }
  owner().Erase(*node_);
  return absl::OkStatus();
}

bool HasEffects(const Function& function) {
  return std::any_of(function.nodes().begin(), function.nodes().end(),
                     [](const Node& node) { return node.op().traits().effect != Effect::kNone; });
}

absl::StatusOr<Function*> CopyFunction(const Function& function) {
  Function& copy = function.model().AddFunction(function.name());
  for (const Value* input : function.inputs()) copy.AddInput(input->name(), input->type());
  Builder builder(copy);
  Values outputs = builder.Inline(function, copy.inputs());
  FL_RETURN_IF_ERROR(builder.status());
  copy.SetOutputs(std::move(outputs));
  return &copy;
}

}  // namespace flatlite
