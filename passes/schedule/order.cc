// A beam search over the sets of nodes that have run. Of two orders that reach the same set, only
// the one with the lower peak is kept, since both leave the same values alive.
#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "passes/schedule/schedule.h"
#include "passes/schedule/stored_bytes.h"

namespace flatlite {
namespace {

// Bounds the time: a larger graph gets a narrower beam, and a huge one keeps its order.
constexpr int64_t kSearchBudget = 16'000'000;
constexpr int64_t kWidestBeam = 64;
// Where many nodes are ready at once, only the best few states go on.
constexpr size_t kMostMoves = 512;

class OrderSearch {
 public:
  explicit OrderSearch(Function& function) {
    std::map<const Node*, int> index;
    int last_with_effect = -1;
    for (Node* node = function.first_node(); node != nullptr; node = node->next()) {
      const int place = index[node] = static_cast<int>(steps_.size());
      Step& step = steps_.emplace_back(Step{node});
      for (const Value* input : node->inputs()) {
        if (input->producer() != nullptr) step.before.push_back(index.at(input->producer()));
        if (input->constant() != nullptr) continue;
        std::vector<int>& readers = readers_[input];
        if (readers.empty() || readers.back() != place) step.reads.push_back(input);
        readers.push_back(place);
      }
      if (node->op().traits().effect != Effect::kNone) {
        if (last_with_effect >= 0) step.before.push_back(last_with_effect);
        last_with_effect = place;
      }
      for (const int earlier : step.before) steps_[earlier].after.push_back(place);
    }
    kept_.insert(function.outputs().begin(), function.outputs().end());
  }

  // Empty for a graph that is too large.
  std::vector<Node*> Run() const {
    const auto count = static_cast<int64_t>(steps_.size());
    const int64_t width =
        std::min(kWidestBeam, kSearchBudget / std::max<int64_t>(count * count, 1));
    if (width == 0) return {};
    std::vector<State> beam{{.done = std::vector<bool>(count)}};
    for (int i = 0; i < count; ++i) {
      if (steps_[i].before.empty()) beam[0].ready.push_back(i);
    }
    for (int64_t depth = 0; depth < count; ++depth) beam = Advance(beam, width);
    std::vector<Node*> order;
    for (const int step : beam[0].order) order.push_back(steps_[step].node);
    return order;
  }

 private:
  struct Step {
    Node* node;
    std::vector<int> before;
    std::vector<int> after;
    std::vector<const Value*> reads;  // Each once.
  };

  // Byte counts are relative to the size of the function's inputs.
  struct State {
    int64_t peak = 0;
    int64_t alive = 0;
    std::vector<bool> done;
    std::vector<int> ready;
    std::vector<int> order;
  };

  // The peak and what is alive after the step, the state that it follows, and the step.
  using Move = std::tuple<int64_t, int64_t, size_t, int>;

  Move MoveOf(const std::vector<State>& beam, size_t from, int step) const {
    const State& state = beam[from];
    int64_t alive = state.alive;
    for (const Value* result : steps_[step].node->outputs()) alive += StoredBytes(*result);
    const int64_t peak = std::max(state.peak, alive);
    for (const Value* result : steps_[step].node->outputs()) {
      if (result->uses().empty()) alive -= StoredBytes(*result);
    }
    const auto has_read = [&](int reader) { return reader == step || state.done[reader]; };
    for (const Value* value : steps_[step].reads) {
      // The last in the given order is the least likely to have run.
      const std::vector<int>& readers = readers_.at(value);
      if (!kept_.contains(value) && std::all_of(readers.rbegin(), readers.rend(), has_read)) {
        alive -= StoredBytes(*value);
      }
    }
    return {peak, alive, from, step};
  }

  std::vector<State> Advance(const std::vector<State>& beam, int64_t width) const {
    std::vector<Move> moves;
    for (size_t from = 0; from < beam.size() && moves.size() < kMostMoves; ++from) {
      for (const int step : beam[from].ready) moves.push_back(MoveOf(beam, from, step));
    }
    std::ranges::sort(moves);
    std::vector<State> next;
    std::unordered_set<std::vector<bool>> seen;
    for (const auto& [peak, alive, from, step] : moves) {
      if (std::ssize(next) == width) break;
      std::vector<bool> done = beam[from].done;
      done[step] = true;
      if (!seen.insert(done).second) continue;
      State& state = next.emplace_back(
          State{peak, alive, std::move(done), beam[from].ready, beam[from].order});
      state.order.push_back(step);
      std::erase(state.ready, step);
      for (const int later : steps_[step].after) {
        const bool is_ready =
            std::ranges::all_of(steps_[later].before, [&](int one) { return state.done[one]; });
        if (is_ready && std::ranges::count(state.ready, later) == 0) state.ready.push_back(later);
      }
    }
    return next;
  }

  std::vector<Step> steps_;
  std::map<const Value*, std::vector<int>> readers_;
  std::unordered_set<const Value*> kept_;
};

}  // namespace

void OrderForLowestPeak(Model& model, const MemoryModel& memory) {
  Function& function = model.FunctionOf(model.signatures().front());
  std::vector<Node*> given;
  for (Node* node = function.first_node(); node != nullptr; node = node->next())
    given.push_back(node);
  const std::vector<Node*> found = OrderSearch(function).Run();
  if (found.empty() || found == given) return;
  const uint64_t before = memory.plan(model).bytes;
  function.Reorder(found, nullptr);
  if (memory.plan(model).bytes < before) return;
  function.Reorder(given, nullptr);
}

}  // namespace flatlite
