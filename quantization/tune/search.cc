#include "quantization/tune/search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/status.h"

namespace flatlite::quantization {
namespace {

// At normal effort, a model whose run takes more work than this is not searched.
constexpr double kMostSearchedWork = 6e7;
// Nor one that is this good already.
constexpr double kAmpleSqnr = 36;
// A smaller fall in the noise may be chance.
constexpr double kClearlyLess = 0.96;
constexpr int64_t kMostSteps = 12;

class Search {
 public:
  Search(const Problem& problem, Judge judge, Monitor& monitor)
      : problem_(problem), judge_(std::move(judge)), monitor_(monitor) {}

  // Returns the recipe as it turned out.
  absl::StatusOr<Recipe> Try(const Recipe& recipe) {
    monitor_.Progress("searching", std::min(++steps_, kMostSteps - 1), kMostSteps);
    const bool clips = recipe.clipping_caution > 0;
    FL_ASSIGN_OR_RETURN(Candidate candidate, BuildCandidate(problem_, recipe, !clips, &levels_));
    FL_ASSIGN_OR_RETURN(const Judge::Verdict verdict, judge_.Measure(candidate.model));
    const Recipe outcome = candidate.recipe;
    if (steps_ == 1 || verdict.noise < verdict_.noise * kClearlyLess) {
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

absl::Status TryGateSplits(Search& search) {
  for (const int64_t count : {2, 4, 8, 64}) {
    FL_ASSIGN_OR_RETURN(const Recipe outcome, search.Try({.gate_splits = count}));
    if (outcome.gate_splits < count) break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Candidate> SearchRecipes(const Problem& problem, Effort effort, Monitor& monitor) {
  const bool thorough = effort == Effort::kMax;
  const bool int8 = problem.policy.activations == DType::kI8;
  double work = 0;
  for (const KeptSamples& samples : problem.calibration->kept) work += samples.work;
  if (!thorough && (work > kMostSearchedWork || !int8)) return BuildCandidate(problem, {}, false);

  FL_ASSIGN_OR_RETURN(Judge judge, Judge::Create(problem, INT64_MAX));
  Search search(problem, std::move(judge), monitor);
  FL_RETURN_IF_ERROR(search.Try({}).status());
  if (!thorough && search.sqnr() >= kAmpleSqnr) return search.Finish();
  if (search.recipe().equalize)
    FL_RETURN_IF_ERROR(search.TryWith(&Recipe::equalize, false).status());
  if (thorough && int8) FL_RETURN_IF_ERROR(TryGateSplits(search));
  if (int8) {
    for (const double caution : {8.0, 1.0, 0.125}) {
      FL_RETURN_IF_ERROR(search.TryWith(&Recipe::clipping_caution, caution).status());
      if (!thorough && search.recipe().clipping_caution != caution) break;
    }
  }
  if (thorough) FL_RETURN_IF_ERROR(search.TryWith(&Recipe::compensate_rounding, true).status());
  return search.Finish();
}

}  // namespace flatlite::quantization
