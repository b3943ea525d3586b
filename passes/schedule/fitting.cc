// Chooses what to compute in strips. From the first node that is over the limit, it tries the runs
// of layers around it, each in more and more strips, and takes the cheapest that fits.
#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/compose/weighted.h"
#include "passes/schedule/schedule.h"
#include "passes/schedule/stored_bytes.h"
#include "passes/schedule/strips.h"
#include "support/status.h"

namespace flatlite {
namespace {

// The most that one CONCATENATION can join.
constexpr int kMostStrips = 10;
// How far a run reaches to each side of the node that is over the limit.
constexpr int kFarthestReach = 20;
// A real plan has gaps, so the search may have to be repeated with a lower limit.
constexpr int kMostAttempts = 6;

std::vector<Node*> EntryNodes(const Model& model) {
  std::vector<Node*> nodes;
  Function& entry = model.FunctionOf(model.signatures().front());
  for (Node* node = entry.first_node(); node != nullptr; node = node->next()) nodes.push_back(node);
  return nodes;
}

double MultiplicationsOf(const Model& model) {
  double count = 0;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const std::optional<Weighted> layer = Weighted::Of(node);
      if (!layer) continue;
      count += static_cast<double>(node.output()->shape().element_count().number_or(0)) *
               static_cast<double>(layer->row_size());
    }
  }
  return count;
}

// For each node, the bytes of the gates that are alive while it runs.
std::vector<uint64_t> GateBytesByNode(const std::vector<Node*>& nodes) {
  std::vector<uint64_t> bytes;
  std::map<const Value*, size_t> reads_left;
  for (const Node* node : nodes) {
    if (node->origin()->part == Origin::Part::kGate)
      reads_left[node->output()] = node->output()->uses().size();
    uint64_t& alive = bytes.emplace_back();
    for (const auto& entry : reads_left) alive += StoredBytes(*entry.first);
    for (const Value* input : node->inputs()) {
      if (reads_left.contains(input) && --reads_left[input] == 0) reads_left.erase(input);
    }
  }
  return bytes;
}

// The results of earlier strips stay in memory while later ones run, so `taper` makes later strips
// thinner.
Ints StripEnds(int64_t height, int count, double taper) {
  Ints ends;
  for (int i = 1; i <= count; ++i) {
    const double share = static_cast<double>(i) / count;
    const int64_t end =
        std::llround(static_cast<double>(height) * (share + taper * share * (1 - share)));
    if (end > (ends.empty() ? 0 : ends.back())) ends.push_back(end);
  }
  return ends;
}

class Fitter {
 public:
  Fitter(const MemoryModel& memory, uint64_t limit, double most_multiplications)
      : memory_(memory), limit_(limit), most_multiplications_(most_multiplications) {}

  // Whether no node is over the limit in the end.
  absl::StatusOr<bool> Fit(Model& model, std::vector<StripRun>& runs) const {
    // The nodes before `settled` are final: they are strips already, or come before some.
    for (int settled = 0;;) {
      const std::vector<int> over = NodesOver(memory_.demand(model));
      if (over.empty()) return true;
      if (over.front() < settled) return false;
      FL_ASSIGN_OR_RETURN(std::optional<Trial> best, BestAround(model, over.front(), settled));
      if (!best) return false;
      model = std::move(best->model);
      settled = best->end;
      runs.push_back(best->run);
    }
  }

 private:
  struct Trial {
    Model model;
    StripRun run;
    int end = 0;  // The position after the strips' nodes.
    // The nodes that are still over the limit, the multiplications, and the nodes in all.
    std::tuple<size_t, double, size_t> cost;
  };

  std::vector<int> NodesOver(const ArenaDemand& demand) const {
    std::vector<int> over;
    for (int i = 0; i < std::ssize(demand.while_running); ++i) {
      if (demand.kept + demand.while_running[i] > limit_) over.push_back(i);
    }
    return over;
  }

  absl::StatusOr<std::optional<Trial>> BestAround(const Model& model, int over, int settled) const {
    const std::vector<Node*> nodes = EntryNodes(model);
    const int count = static_cast<int>(nodes.size());
    std::optional<Trial> best;
    for (int first = over;
         first >= std::max(settled, over - kFarthestReach) && WorksByRows(*nodes[first]); --first) {
      for (int last = over;
           last < std::min(count, over + kFarthestReach) && WorksByRows(*nodes[last]); ++last) {
        if (last == first || !HasOneResult(std::span(nodes).subspan(first, last - first + 1)))
          continue;
        FL_ASSIGN_OR_RETURN(std::optional<Trial> trial, FewestStrips(model, first, last));
        if (trial && (!best || trial->cost < best->cost)) best = std::move(trial);
      }
    }
    return best;
  }

  absl::StatusOr<std::optional<Trial>> FewestStrips(const Model& model, int first, int last) const {
    const std::vector<Node*> given = EntryNodes(model);
    const Value& result = *given[last]->output();
    // Joining the strips needs memory for the result twice.
    if (2 * StoredBytes(result) > limit_) return std::nullopt;
    for (int count = 2; count <= kMostStrips; ++count) {
      for (const double taper : {0.0, 0.25}) {
        const Ints ends = StripEnds(result.dim(1).number(), count, taper);
        if (std::ssize(ends) < count) continue;
        Model cut = model.Clone();
        const std::vector<Node*> nodes = EntryNodes(cut);
        FL_RETURN_IF_ERROR(ComputeInStrips(cut.FunctionOf(cut.signatures().front()),
                                           std::span(nodes).subspan(first, last - first + 1),
                                           ends));
        const double multiplications = MultiplicationsOf(cut);
        if (multiplications > most_multiplications_) return std::nullopt;
        const ArenaDemand demand = memory_.demand(cut);
        const std::vector<int> over = NodesOver(demand);
        const size_t size = demand.while_running.size();
        const auto end = static_cast<int>(size - (given.size() - last - 1));
        if (!over.empty() && over.front() < end) continue;
        const StripRun run{given[first]->origin()->layer, given[last]->origin()->layer, count};
        return Trial{std::move(cut), run, end, {over.size(), multiplications, size}};
      }
    }
    return std::nullopt;
  }

  const MemoryModel& memory_;
  uint64_t limit_;
  double most_multiplications_;
};

}  // namespace

absl::StatusOr<std::optional<ArenaFitting>> FitIntoArena(Model& model, const MemoryModel& memory,
                                                         uint64_t limit) {
  const uint64_t before = memory.plan(model).bytes;
  const double multiplications = MultiplicationsOf(model);
  uint64_t room = limit;
  for (int attempt = 0; attempt < kMostAttempts && before > limit; ++attempt) {
    Model fitted = model.Clone();
    ArenaFitting fitting{.bytes_before = before};
    const Fitter fitter(memory, room, multiplications * (1 + kMostAddedMultiplications));
    FL_ASSIGN_OR_RETURN(const bool is_under, fitter.Fit(fitted, fitting.runs));
    if (!is_under) break;
    if (memory.plan(fitted).bytes <= limit) {
      fitting.added_multiplications =
          (MultiplicationsOf(fitted) - multiplications) / std::max(multiplications, 1.0);
      fitting.added_operators = std::ssize(EntryNodes(fitted)) - std::ssize(EntryNodes(model));
      model = std::move(fitted);
      return fitting;
    }
    const ArenaDemand demand = memory.demand(fitted);
    if (demand.while_running.empty()) break;
    room = demand.kept + *std::ranges::max_element(demand.while_running) - 1;
  }
  return std::nullopt;
}

std::optional<uint64_t> ArenaWithoutGates(const Model& model, const MemoryModel& memory) {
  const std::vector<Node*> nodes = EntryNodes(model);
  const std::vector<uint64_t> gates = GateBytesByNode(nodes);
  if (std::ranges::count(gates, 0) == std::ssize(gates)) return std::nullopt;
  const ArenaDemand demand = memory.demand(model);
  uint64_t most = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    most = std::max(most, demand.while_running[i] - std::min(gates[i], demand.while_running[i]));
  }
  most += most / 8;  // For the strips' own records and margins.
  if (most >= *std::ranges::max_element(demand.while_running)) return std::nullopt;
  return demand.kept + most;
}

}  // namespace flatlite
