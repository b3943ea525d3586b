#include "quantization/repair/repair.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "quantization/layer.h"
#include "quantization/plan/placement.h"
#include "quantization/repair/culprits.h"
#include "quantization/tune/search.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr double kGoodSqnr = 30;
// If hybrid products alone reach this SQNR, the repair aims just below what they reach.
constexpr double kPassableSqnr = 20;
constexpr double kShortOfHybrid = 1;
// What all trials for the ranking may take together, in multiplications.
constexpr double kRankingWork = 2e11;
constexpr int kMostTrials = 64;
constexpr int kFewestTrials = 6;
constexpr int64_t kSecondLooks = 8;
constexpr size_t kNamedCulprits = 3;
// A product in float costs about as much as this many other operators do.
constexpr int64_t kProductCost = 8;

int64_t CostOf(const Candidate& candidate) {
  int64_t cost = 0;
  for (const FloatOperator& op : candidate.in_float) cost += op.is_product ? kProductCost : 1;
  return cost;
}

// Repairs the model as one recipe leaves it.
class Mender {
 public:
  Mender(const MeasuredModel& measured, const Judge& judge, Rewritten rewritten, Monitor& monitor)
      : measured_(measured),
        judge_(judge),
        monitor_(monitor),
        rewritten_(std::move(rewritten)),
        suspects_(rewritten_.model, RoundedNodes(measured, rewritten_)) {
    const double work = std::max(measured.calibration->work(), 1.0);
    ranking_samples_ =
        static_cast<int64_t>(std::clamp(kRankingWork / kMostTrials / work, 4.0, 16.0));
    trials_ = static_cast<int>(std::clamp<double>(
        kRankingWork / work / static_cast<double>(ranking_samples_), kFewestTrials, kMostTrials));
  }

  absl::StatusOr<RepairOutcome> Run(RepairGoal goal) {
    RepairOutcome outcome;
    aim_ = goal.given ? goal.bar : std::max(goal.bar, kGoodSqnr);
    FL_ASSIGN_OR_RETURN(Trial best, SpareAll(goal));
    outcome.blames_io = !best.verdict.Meets(goal.bar) && HasIntegerIo();
    if (!best.verdict.Meets(goal.bar)) return outcome;
    if (rewritten_.recipe.only_products && !measured_.policy.integer_only) {
      FL_ASSIGN_OR_RETURN(Trial none, Try(Precisions(suspects_.count(), Precision::kRounded)));
      if (none.verdict.Meets(aim_)) {
        FL_ASSIGN_OR_RETURN(outcome.mended, WithoutIdleMethods(std::move(none)));
        return outcome;
      }
    }

    FL_RETURN_IF_ERROR(Rank());
    for (const Block& block : blocks_) {
      const bool stands_out =
          block.noise / block.size() >= blocks_[0].noise / blocks_[0].size() / 4;
      if (outcome.culprits.size() == kNamedCulprits || !stands_out) break;
      outcome.culprits.push_back(Cat(
          Quoted(suspects_.name(block.begin)),
          block.size() > 1 ? Cat(" to ", Quoted(suspects_.name(block.end - 1))) : std::string()));
    }
    if (measured_.policy.integer_only) return outcome;

    FL_RETURN_IF_ERROR(Lower(best, level_, Precision::kRounded));
    if (level_ == Precision::kFloat && measured_.spares_with_int8_weights) {
      FL_RETURN_IF_ERROR(Lower(best, Precision::kFloat, Precision::kInt8Weights));
    }
    const auto keeps_int8 = [](const FloatOperator& op) {
      return op.reason == kSparedAsHybrid || op.reason == kSparedInput || op.reason == kSparedRows;
    };
    const bool all_float = std::ranges::count(best.precisions, Precision::kRounded) == 0 &&
                           std::ranges::none_of(best.candidate.in_float, keeps_int8);
    if (all_float && goal.given) return outcome;
    FL_ASSIGN_OR_RETURN(outcome.mended, WithoutIdleMethods(std::move(best)));
    return outcome;
  }

 private:
  using Precisions = std::vector<Precision>;  // By suspect.

  struct Trial {
    Precisions precisions;
    Candidate candidate;
    Verdict verdict;
  };

  bool HasIntegerIo() const {
    return measured_.policy.inputs != DType::kF32 || measured_.policy.outputs != DType::kF32;
  }

  Rewritten With(const Rewritten& rewritten, const Precisions& precisions) const {
    Rewritten copy = rewritten.Clone();
    copy.policy.precision_of = [this, precisions](const Node& node) {
      const int index = suspects_.IndexOf(node);
      return index < 0 ? Precision::kRounded : precisions[index];
    };
    return copy;
  }

  absl::StatusOr<Trial> Try(Precisions precisions) {
    return Try(std::move(precisions), rewritten_);
  }

  absl::StatusOr<Trial> Try(Precisions precisions, const Rewritten& rewritten) {
    monitor_.Progress("repairing", ++steps_, 0);
    FL_ASSIGN_OR_RETURN(Candidate candidate,
                        BuildCandidate(measured_, With(rewritten, precisions)));
    FL_ASSIGN_OR_RETURN(const Verdict verdict, judge_.Measure(candidate.model));
    return Trial{std::move(precisions), std::move(candidate), verdict};
  }

  // Spares every suspect layer from rounding. The result is the best that a repair can reach, which
  // sets the target and the precision of spared products.
  absl::StatusOr<Trial> SpareAll(RepairGoal goal) {
    if (measured_.spares_with_int8_weights) {
      FL_ASSIGN_OR_RETURN(Trial hybrid,
                          Try(Precisions(suspects_.count(), Precision::kInt8Weights)));
      // Products in float would make a large model several times larger.
      const bool settles = goal.given || !IsQuickToSearch(*measured_.calibration);
      if (hybrid.verdict.Meets(settles ? goal.bar : std::max(goal.bar, kPassableSqnr))) {
        level_ = Precision::kInt8Weights;
        return SettleAim(std::move(hybrid), goal);
      }
    }
    if (!IsQuickToSearch(*measured_.calibration)) aim_ = std::min(aim_, kPassableSqnr);
    FL_ASSIGN_OR_RETURN(Trial plain, Try(Precisions(suspects_.count(), Precision::kFloat)));
    return SettleAim(std::move(plain), goal);
  }

  Trial SettleAim(Trial best, RepairGoal goal) {
    const double ceiling = best.verdict.worst_sqnr;
    aim_ = std::max(goal.bar,
                    std::min(aim_, ceiling - (ceiling >= kPassableSqnr ? kShortOfHybrid : 0)));
    return best;
  }

  absl::Status Rank() {
    const auto noise_of = [&](Block block) -> absl::StatusOr<double> {
      monitor_.Progress("repairing", ++steps_, 0);
      Precisions precisions(suspects_.count(), level_);
      std::fill_n(precisions.begin() + block.begin, block.size(), Precision::kRounded);
      Rewritten alone = With(rewritten_, precisions);
      alone.policy.inputs = alone.policy.outputs = DType::kF32;
      alone.policy.integer_only = false;
      FL_ASSIGN_OR_RETURN(const Candidate candidate,
                          BuildCandidate(measured_, std::move(alone), {.fit = false}));
      FL_ASSIGN_OR_RETURN(const Verdict verdict, judge_.Measure(candidate.model, ranking_samples_));
      return std::pow(10, -verdict.worst_sqnr / 10);
    };
    // Spared layers add some noise to every trial. It is measured so that no block is blamed for
    // it.
    FL_ASSIGN_OR_RETURN(const double floor, noise_of({}));
    const auto own_noise = [&](Block block) -> absl::StatusOr<double> {
      FL_ASSIGN_OR_RETURN(const double noise, noise_of(block));
      return std::max(noise - floor, 0.0);
    };
    FL_ASSIGN_OR_RETURN(
        blocks_, RankBlocks(suspects_.count(), std::pow(10, -aim_ / 10) / 2, trials_, own_noise));
    return absl::OkStatus();
  }

  // Lowers the precision of as many blocks as the target allows, the least noisy first.
  absl::Status Lower(Trial& best, Precision from, Precision to) {
    std::vector<Block> blocks = blocks_;
    std::erase_if(blocks, [&](const Block& block) { return best.precisions[block.begin] != from; });
    const auto try_lowering = [&](std::span<const Block> lowered) -> absl::StatusOr<bool> {
      Precisions precisions = best.precisions;
      for (const Block& block : lowered) {
        std::fill_n(precisions.begin() + block.begin, block.size(), to);
      }
      FL_ASSIGN_OR_RETURN(Trial trial, Try(std::move(precisions)));
      if (!trial.verdict.Meets(aim_)) return false;
      best = std::move(trial);
      return true;
    };
    // With all of them rounded, the model is known to be poor.
    int64_t too_few = to == Precision::kRounded ? 0 : -1;
    int64_t enough = std::ssize(blocks);
    while (too_few + 1 < enough) {
      const int64_t kept = (too_few + enough) / 2;
      FL_ASSIGN_OR_RETURN(const bool good, try_lowering(std::span(blocks).subspan(kept)));
      (good ? enough : too_few) = kept;
    }
    if (!IsQuickToSearch(*measured_.calibration)) return absl::OkStatus();
    // The search stopped at the first block that missed the target. A noisier one may still fit.
    for (int64_t i = enough - 2; i >= std::max<int64_t>(enough - 1 - kSecondLooks, 0); --i) {
      FL_RETURN_IF_ERROR(try_lowering(std::span(blocks).subspan(i, 1)).status());
    }
    return absl::OkStatus();
  }

  // The methods were chosen before layers were spared, and may no longer help.
  absl::StatusOr<Candidate> WithoutIdleMethods(Trial best) {
    const Recipe plain{.only_products = rewritten_.recipe.only_products};
    if (rewritten_.recipe == plain) return std::move(best.candidate);
    FL_ASSIGN_OR_RETURN(const Rewritten rewritten, RewriteByRecipe(measured_, plain));
    FL_ASSIGN_OR_RETURN(Trial trial, Try(best.precisions, rewritten));
    const bool helps = IsClearlyBetter(best.verdict, trial.verdict) || !trial.verdict.Meets(aim_);
    return std::move(helps ? best.candidate : trial.candidate);
  }

  const MeasuredModel& measured_;
  const Judge& judge_;
  Monitor& monitor_;
  Rewritten rewritten_;
  Suspects suspects_;
  int64_t ranking_samples_ = 0;
  int trials_ = 0;
  int64_t steps_ = 0;
  double aim_ = 0;
  Precision level_ = Precision::kFloat;  // Of what is spared.
  std::vector<Block> blocks_;
};

absl::StatusOr<RepairOutcome> RepairRecipe(const MeasuredModel& measured, const Judge& judge,
                                           const Recipe& recipe, RepairGoal goal,
                                           Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteByRecipe(measured, recipe));
  return Mender(measured, judge, std::move(rewritten), monitor).Run(goal);
}

}  // namespace

absl::StatusOr<RepairOutcome> Repair(const MeasuredModel& measured, const Judge& judge,
                                     const Recipe& recipe, RepairGoal goal, Monitor& monitor) {
  if (!MayNeedFloatBetweenProducts(measured)) {
    return RepairRecipe(measured, judge, recipe, goal, monitor);
  }
  FL_ASSIGN_OR_RETURN(RepairOutcome whole, RepairRecipe(measured, judge,
                                                        {.correct_biases = true,
                                                         .behind_rectifiers = true,
                                                         .equalize = true,
                                                         .only_products = true},
                                                        goal, monitor));
  // A large model has outliers in every block, so it is not searched for single layers to spare.
  whole.culprits = {"the arithmetic between the products, which outliers spoil"};
  if (whole.mended && !IsQuickToSearch(*measured.calibration)) return whole;
  FL_ASSIGN_OR_RETURN(RepairOutcome few, RepairRecipe(measured, judge, recipe, goal, monitor));
  if (!whole.mended || (few.mended && CostOf(*few.mended) <= CostOf(*whole.mended))) return few;
  return whole;
}

}  // namespace flatlite::quantization
