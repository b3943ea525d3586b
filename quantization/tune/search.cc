#include "quantization/tune/search.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "graph/ops/elementwise.h"
#include "quantization/tune/judge.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr double kMostQuickWork = 6e7;
// At normal effort, a result this good is left alone.
constexpr double kAmpleSqnr = 36;
// Splitting gates makes a model larger and slower, so at normal effort it is only for one this
// poor.
constexpr double kRescuedSqnr = 15;
// Float between the products is for a result that is useless otherwise, and that gains 6 dB by it.
constexpr double kUselessSqnr = 10;
constexpr double kFarLess = 0.25;
// A smaller fall in the noise may be chance.
constexpr double kClearlyLess = 0.96;
constexpr int64_t kMostSteps = 14;

class Search {
 public:
  Search(const Problem& problem, Judge judge, Monitor& monitor)
      : problem_(problem), judge_(std::move(judge)), monitor_(monitor) {}

  // Keeps it if the noise falls below `bar` times the least so far. Returns the recipe as it turned
  // out.
  absl::StatusOr<Recipe> Try(const Recipe& recipe, double bar = kClearlyLess) {
    monitor_.Progress("searching", std::min(++steps_, kMostSteps - 1), kMostSteps);
    const bool clips = recipe.clipping_caution > 0;
    FL_ASSIGN_OR_RETURN(Candidate candidate, BuildCandidate(problem_, recipe, !clips, &levels_));
    FL_ASSIGN_OR_RETURN(const Judge::Verdict verdict, judge_.Measure(candidate.model));
    const Recipe outcome = candidate.recipe;
    if (steps_ == 1 || verdict.noise < verdict_.noise * bar) {
      if (!clips) levels_ = std::move(candidate.levels);
      best_ = std::move(candidate);
      verdict_ = verdict;
    }
    return outcome;
  }

  // The best recipe so far, with one thing changed.
  template <class T>
  absl::StatusOr<Recipe> TryWith(T Recipe::*field, T value) {
    Recipe recipe = best_.recipe;
    recipe.*field = value;
    return Try(recipe);
  }

  const Recipe& recipe() const { return best_.recipe; }
  double sqnr() const { return verdict_.worst_sqnr; }

  Candidate Finish() {
    monitor_.Progress("searching", kMostSteps, kMostSteps);
    return std::move(best_);
  }

 private:
  const Problem& problem_;
  Judge judge_;
  Monitor& monitor_;
  int64_t steps_ = 0;
  Candidate best_;
  Judge::Verdict verdict_;
  ValueTable<LevelCounts> levels_;  // Of the best candidate that is not clipped.
};

bool HasUnary(const Model& model, ops::Unary::Kind kind) {
  return std::any_of(model.functions().begin(), model.functions().end(), [&](const auto& function) {
    return std::any_of(function->nodes().begin(), function->nodes().end(), [&](const Node& node) {
      return node.As<ops::Unary>() != nullptr && node.As<ops::Unary>()->kind == kind;
    });
  });
}

absl::Status TryClipping(Search& search, bool thorough) {
  const std::vector<double> cautions =
      thorough ? std::vector{16.0, 4.0, 1.0, 0.25, 0.0625} : std::vector{8.0, 1.0, 0.125};
  for (const double caution : cautions) {
    FL_RETURN_IF_ERROR(search.TryWith(&Recipe::clipping_caution, caution).status());
    if (!thorough && search.recipe().clipping_caution != caution) break;
  }
  return absl::OkStatus();
}

absl::Status TryGateSplits(Search& search) {
  Recipe recipe = search.recipe();
  recipe.equalize = true;
  for (const int64_t count : {2, 4, 8, 64}) {
    recipe.gate_splits = count;
    FL_ASSIGN_OR_RETURN(const Recipe outcome, search.Try(recipe));
    if (outcome.gate_splits < count) break;
  }
  return absl::OkStatus();
}

}  // namespace

bool IsQuickToSearch(const Calibration& calibration) {
  double work = 0;
  for (const KeptSamples& samples : calibration.kept) work += samples.work;
  return work <= kMostQuickWork;
}

absl::StatusOr<Candidate> SearchRecipes(const Problem& problem, Effort effort, Monitor& monitor) {
  const bool thorough = effort == Effort::kMax;
  const bool int8 = problem.policy.activations == DType::kI8;
  FL_ASSIGN_OR_RETURN(Judge judge,
                      Judge::Create(*problem.model, *problem.calibration, problem.policy.threads));
  Search search(problem, std::move(judge), monitor);
  FL_RETURN_IF_ERROR(search.Try({}).status());
  if (!thorough && search.sqnr() >= kAmpleSqnr) return search.Finish();
  const bool normalizes = HasUnary(*problem.model, ops::Unary::kRsqrt);
  if (normalizes && int8) FL_RETURN_IF_ERROR(search.Try({.normalize_by_l2 = true}).status());
  if (normalizes && search.sqnr() < kUselessSqnr && !problem.policy.integer_only) {
    FL_RETURN_IF_ERROR(search.Try({.only_products = true}, kFarLess).status());
  }
  if (search.recipe().equalize) {
    FL_RETURN_IF_ERROR(search.TryWith(&Recipe::equalize, false).status());
  }
  const bool gated = HasUnary(*problem.model, ops::Unary::kHardSwish) ||
                     HasUnary(*problem.model, ops::Unary::kLogistic);
  if (int8 && gated && !search.recipe().only_products &&
      (thorough || search.sqnr() < kRescuedSqnr)) {
    FL_RETURN_IF_ERROR(TryGateSplits(search));
  }
  if (int8) FL_RETURN_IF_ERROR(TryClipping(search, thorough));
  if (thorough) FL_RETURN_IF_ERROR(search.TryWith(&Recipe::refit_weights, true).status());
  return search.Finish();
}

}  // namespace flatlite::quantization
