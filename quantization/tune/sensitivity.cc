#include "quantization/tune/sensitivity.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "quantization/layer.h"
#include "quantization/rewrite/integer_graph.h"
#include "quantization/tune/judge.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kRankingSamples = 16;
constexpr int kNoUnit = -1;

// A unit is a composite with the lesser operators that follow it, which would otherwise round its
// float result again. The steps of an unrolled loop share a name, and so a unit.
class Units {
 public:
  explicit Units(const Model& model) {
    for (const auto& function : model.functions()) {
      std::vector<int> of_value(function->value_id_limit(), kNoUnit);
      for (const Node& node : function->nodes()) {
        int unit = kNoUnit;
        for (const Value* input : node.inputs()) {
          if (IsActivation(input)) unit = std::max(unit, of_value[input->id()]);
        }
        if (IsComposite(node) ||
            (unit == kNoUnit && !node.outputs().empty() && IsActivation(node.output()))) {
          unit = by_name_.try_emplace(ReportedName(node), count_).first->second;
          count_ = std::max(count_, unit + 1);
        }
        by_name_.try_emplace(ReportedName(node), unit);
        for (const Value* output : node.outputs()) of_value[output->id()] = unit;
      }
    }
  }

  int count() const { return count_; }

  // By name, since candidates add nodes of their own.
  int Of(const Node& node) const {
    const auto entry = by_name_.find(ReportedName(node));
    return entry == by_name_.end() ? kNoUnit : entry->second;
  }

 private:
  std::map<std::string, int> by_name_;
  int count_ = 0;
};

// By the noise that each causes when it alone is quantized.
absl::StatusOr<std::vector<int>> RankUnits(const Problem& problem, const Recipe& recipe,
                                           const Units& units, Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Judge judge, Judge::Create(*problem.model, *problem.calibration,
                                                       problem.policy.threads, kRankingSamples));
  FL_ASSIGN_OR_RETURN(const Rewritten rewritten, RewriteByRecipe(problem, recipe));
  std::vector<double> noises(units.count());
  for (int unit = 0; unit < units.count(); ++unit) {
    Policy policy = rewritten.policy;
    policy.inputs = policy.outputs = DType::kF32;
    policy.too_sensitive = [&](const Node& node) { return units.Of(node) != unit; };
    Model model = rewritten.model.Clone();
    FL_RETURN_IF_ERROR(ApplyPlan(MakePlan(model, rewritten.statistics, policy), policy, model));
    FL_ASSIGN_OR_RETURN(const Judge::Verdict verdict, judge.Measure(model));
    noises[unit] = verdict.noise;
    monitor.Progress("ranking layers", unit + 1, units.count());
  }
  std::vector<int> order(units.count());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return noises[a] > noises[b]; });
  std::vector<int> ranks(units.count());
  for (int rank = 0; rank < units.count(); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

float Tenths(double decibels) { return static_cast<float>(std::floor(decibels * 10) / 10); }

}  // namespace

absl::StatusOr<Candidate> ReachSqnr(const Problem& problem, Candidate best, double min_sqnr,
                                    Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Judge judge,
                      Judge::Create(*problem.model, *problem.calibration, problem.policy.threads));
  FL_ASSIGN_OR_RETURN(const Judge::Verdict plain, judge.Measure(best.model));
  if (plain.worst_sqnr >= min_sqnr) return best;
  if (problem.policy.integer_only) {
    return BudgetMissed("the worst output reaches ", Tenths(plain.worst_sqnr),
                        " dB, under --min-sqnr ", min_sqnr,
                        ", and no layer may stay in float; try --effort max or --quantize int16x8");
  }
  const Units units(*problem.model);
  FL_ASSIGN_OR_RETURN(const std::vector<int> ranks,
                      RankUnits(problem, best.recipe, units, monitor));
  ValueTable<LevelCounts> levels;
  if (best.recipe.clipping_caution > 0) {
    Recipe recipe = best.recipe;
    recipe.clipping_caution = 0;
    recipe.refit_weights = false;
    FL_ASSIGN_OR_RETURN(Candidate unclipped, BuildCandidate(problem, recipe, true));
    levels = std::move(unclipped.levels);
  }

  std::optional<Candidate> found;
  double reached = plain.worst_sqnr;
  for (int too_few = 0, enough = units.count(); too_few + 1 < enough;) {
    const int count = (too_few + enough) / 2;
    Problem mixed = problem;
    mixed.policy.too_sensitive = [&](const Node& node) {
      const int unit = units.Of(node);
      return unit != kNoUnit && ranks[unit] < count;
    };
    FL_ASSIGN_OR_RETURN(Candidate candidate, BuildCandidate(mixed, best.recipe, false, &levels));
    FL_ASSIGN_OR_RETURN(const Judge::Verdict verdict, judge.Measure(candidate.model));
    reached = std::max(reached, verdict.worst_sqnr);
    (verdict.worst_sqnr >= min_sqnr ? enough : too_few) = count;
    if (enough == count) found = std::move(candidate);
  }
  if (found) return *std::move(found);
  return BudgetMissed("--min-sqnr ", min_sqnr, " is out of reach: the worst output gets to ",
                      Tenths(reached),
                      " dB with any layer left in integers; try --quantize int16x8 or float16");
}

}  // namespace flatlite::quantization
