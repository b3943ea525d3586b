#include "passes/loops/lean_state.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Whether `start` is [counter, 0, 0, ...] for a counter that goes 0, 1, 2 and so on.
bool StartsAtCountedRow(const Loop& loop, const Value* start) {
  const auto packed = Producer<ops::Pack>(start);
  if (!packed) return false;
  const std::optional<int> state = loop.StateOf(packed.input(0));
  const std::optional<Counter> counter = state ? loop.AsCounter(*state) : std::nullopt;
  const Values& parts = packed.node->inputs();
  return counter && counter->start == 0 && counter->step == 1 &&
         std::all_of(parts.begin() + 1, parts.end(),
                     [](const Value* part) { return ScalarOf(part) == 0.0; });
}

bool ReadsOnlyLastRow(const Use& use) {
  const auto slice = use.node != nullptr && use.index == 0 && use.node->As<ops::StridedSlice>()
                         ? PlainSlice::Of(*use.node)
                         : std::nullopt;
  return slice && slice->ranges[0].shrink && slice->ranges[0].begin == -1;
}

}  // namespace

void ForwardInvariants(Loop& loop) {
  for (int state = 0; state < loop.size(); ++state) {
    if (!loop.IsInvariant(state)) continue;
    Value* initial = loop.initial()[state];
    loop.owner().ReplaceUses(loop.last(state), initial);
    if (initial->constant() == nullptr) continue;
    for (Function* function : {&loop.condition(), &loop.body()}) {
      function->ReplaceUses(function->inputs()[state], function->AddConstant(*initial->constant()));
    }
  }
}

void MergeEqualState(Loop& loop) {
  // The ids of its first and next values, or a counter's type, start and step.
  std::map<std::tuple<int, int64_t, int64_t>, int> first_of_kind;
  for (int state = 0; state < loop.size(); ++state) {
    const Value* initial = loop.initial()[state];
    const std::optional<Counter> counter = loop.AsCounter(state);
    const std::tuple<int, int64_t, int64_t> kind =
        counter ? std::tuple(static_cast<int>(initial->dtype()), counter->start, counter->step)
                : std::tuple(-1, int64_t{initial->id()},
                             int64_t{loop.IsInvariant(state) ? -1 : loop.next(state)->id()});
    const int kept = first_of_kind.emplace(kind, state).first->second;
    if (kept == state) continue;
    loop.owner().ReplaceUses(loop.last(state), loop.last(kept));
    for (Function* function : {&loop.condition(), &loop.body()}) {
      function->ReplaceUses(function->inputs()[state], function->inputs()[kept]);
    }
  }
}

void DropBoundsOfCounters(Loop& loop, int64_t trips) {
  for (Node* node = loop.body().first_node(); node != nullptr; node = node->next()) {
    const auto* op = node->As<ops::Binary>();
    if (op == nullptr || (op->kind != ops::Binary::kMaximum && op->kind != ops::Binary::kMinimum))
      continue;
    const std::optional<int> state = loop.StateOf(node->input(0));
    if (!state || node->input(1)->rank() != 0) continue;
    const std::optional<Counter> counter = loop.AsCounter(*state);
    const std::optional<double> bound = ScalarOf(node->input(1));
    if (!counter || !bound) continue;
    const auto [least, most] =
        std::minmax({counter->start, counter->start + (trips - 1) * counter->step});
    if (op->kind == ops::Binary::kMaximum ? least >= *bound : most <= *bound) {
      loop.body().ReplaceUses(node->output(), node->input(0));
    }
  }
  loop.body().RemoveDeadNodes();
}

void KeepOnlyLastRows(Loop& loop, int64_t trips) {
  for (int state = 0; state < loop.size(); ++state) {
    const Value* buffer = loop.current(state);
    const auto write = SoleUseProducer<ops::DynamicUpdateSlice>(loop.next(state));
    if (!write || write.input(0) != buffer || !HasOneUse(buffer) || buffer->dim(0) != trips ||
        !loop.condition().inputs()[state]->uses().empty() || loop.last(state) == nullptr ||
        !StartsAtCountedRow(loop, write.input(2))) {
      continue;
    }
    Dims row = buffer->shape().dims();
    row[0] = 1;
    const std::vector<Use>& uses = loop.last(state)->uses();
    if (write.input(1)->shape() != Shape(row) ||
        !std::all_of(uses.begin(), uses.end(), ReadsOnlyLastRow)) {
      continue;
    }
    loop.Redefine(state, loop.outside().SliceAxis(loop.initial()[state], 0, 0, 1), write.input(1));
  }
}

absl::Status DeriveRecordedState(Loop& loop) {
  std::map<int, int> carried;  // By the id of its next value: a state that is not just a record.
  const auto is_read = [&](int state) {
    return !loop.current(state)->uses().empty() ||
           !loop.condition().inputs()[state]->uses().empty();
  };
  loop.body().RemoveDeadNodes();
  for (int state = 0; state < loop.size(); ++state) {
    if (is_read(state) && loop.last(state) != nullptr)
      carried.emplace(loop.next(state)->id(), state);
  }
  Builder after(loop.owner());
  after.InsertBefore(loop.node().next());
  after.SetOrigin(loop.node().origin());
  for (int state = 0; state < loop.size(); ++state) {
    if (is_read(state) || loop.last(state) == nullptr || loop.last(state)->uses().empty()) continue;
    const Value* next = loop.next(state);
    const Value* source = carried.contains(next->id()) ? next : ReshapedFrom(next);
    const auto found = source != nullptr ? carried.find(source->id()) : carried.end();
    if (found == carried.end()) continue;
    Value* derived = loop.last(found->second);
    if (source != next) derived = TryReshape(after, derived, next->shape());
    if (derived != nullptr) loop.owner().ReplaceUses(loop.last(state), derived);
  }
  return after.status();
}

}  // namespace flatlite
