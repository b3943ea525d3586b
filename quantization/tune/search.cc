#include "quantization/tune/search.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "graph/ops/elementwise.h"
#include "quantization/tune/hybrid_outliers.h"
#include "reports/comparison/tally.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr double kMostQuickWork = 6e7;
// At normal effort, the search stops at this SQNR. A large model stops at a lower one.
constexpr double kAmpleSqnr = 36;
constexpr double kAmpleSqnrOfLargeModel = 30;
// Below this SQNR, a large transformer needs a repair whichever method is used.
constexpr double kUselessSqnr = 8;
// A smaller fall in the noise may be chance.
constexpr double kClearlyLess = 0.96;
// The few samples that are held out may show this much more noise by chance.
constexpr double kNotClearlyMore = 1.3;
constexpr double kClearlyMoreSqnr = 1;
constexpr int64_t kMostSteps = 16;

class Search {
 public:
  // The second judge, if any, uses the fitting samples, which rank candidates more steadily. The
  // held-out samples must then confirm its choice.
  Search(const MeasuredModel& measured, const Judge& judge, std::optional<Judge> second,
         Monitor& monitor)
      : measured_(measured), judge_(judge), second_(std::move(second)), monitor_(monitor) {}

  // Keeps it if it is clearly the best so far. Returns the recipe as it turned out.
  absl::StatusOr<Recipe> Try(const Recipe& recipe) {
    monitor_.Progress("searching", std::min(++steps_, kMostSteps - 1), kMostSteps);
    FL_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteByRecipe(measured_, recipe));
    const Recipe outcome = rewritten.recipe;
    if (std::count(tried_.begin(), tried_.end(), outcome) > 0) return outcome;
    tried_.push_back(outcome);
    // Correcting the biases runs the samples anyway.
    const bool counts =
        IsCalibrated(measured_.mode) && recipe.correct_biases && recipe.clipping_caution == 0;
    FL_ASSIGN_OR_RETURN(Candidate candidate,
                        BuildCandidate(measured_, std::move(rewritten), {.count_levels = counts}));
    // Only held-out samples, which set no range, can show a gain from headroom.
    const bool widens = outcome.headroom && !this->recipe().headroom;
    const bool only_noise_decides = steps_ > 1 && !second_ && !widens;
    FL_ASSIGN_OR_RETURN(const Verdict verdict,
                        only_noise_decides ? judge_.MeasureAgainst(candidate.model, best_.verdict)
                                           : judge_.Measure(candidate.model));
    double noise = verdict.noise;
    if (second_) {
      FL_ASSIGN_OR_RETURN(const Verdict fitted, second_->Measure(candidate.model));
      noise = (noise + 2 * fitted.noise) / 3;
    }
    if (steps_ == 1) plain_noise_ = verdict.noise;
    // In int16, headroom costs almost nothing and guards against extremes that no sample had.
    const double least_gain =
        ModeOf(measured_.mode).activations == DType::kI8 ? kClearlyMoreSqnr : -0.1;
    const bool is_better =
        widens ? verdict.worst_sqnr > best_.verdict.worst_sqnr + least_gain
               : noise < least_noise_ * kClearlyLess && IsBorneOut(outcome, verdict);
    if (steps_ == 1 || is_better) {
      best_ = {std::move(candidate), verdict};
      least_noise_ = noise;
    }
    return outcome;
  }

  // The best recipe so far, with one thing changed.
  template <class T>
  absl::Status TryWith(T Recipe::*field, T value) {
    Recipe changed = recipe();
    changed.*field = value;
    return Try(changed).status();
  }

  absl::Status TryClipping(bool thorough) {
    Recipe clipped = recipe();
    clipped.levels = best_.candidate.levels;
    if (clipped.levels == nullptr) {
      FL_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteByRecipe(measured_, recipe()));
      FL_ASSIGN_OR_RETURN(const Candidate counted,
                          BuildCandidate(measured_, std::move(rewritten), {.count_levels = true}));
      clipped.levels = counted.levels;
    }
    for (const double caution :
         thorough ? std::vector{16.0, 4.0, 1.0, 0.25, 0.0625} : std::vector{8.0, 1.0, 0.125}) {
      clipped.clipping_caution = caution;
      FL_RETURN_IF_ERROR(Try(clipped).status());
      if (!thorough && recipe().clipping_caution != caution) break;
    }
    return absl::OkStatus();
  }

  absl::Status TryGateSplits() {
    Recipe split = recipe();
    split.equalize = true;
    for (const int64_t count : {2, 4, 8, 64}) {
      split.gate_splits = count;
      FL_ASSIGN_OR_RETURN(const Recipe outcome, Try(split));
      if (outcome.gate_splits < count) break;
    }
    return absl::OkStatus();
  }

  const Recipe& recipe() const { return best_.candidate.recipe; }
  double steady_sqnr() const { return ToDecibels(1, least_noise_); }
  double sqnr() const { return best_.verdict.worst_sqnr; }

  Judged Finish() {
    monitor_.Progress("searching", kMostSteps, kMostSteps);
    return std::move(best_);
  }

 private:
  bool IsBorneOut(const Recipe& outcome, const Verdict& held_out) const {
    const Verdict& best = best_.verdict;
    if (held_out.noise * kClearlyLess > plain_noise_) return false;
    if (outcome.clipping_caution == recipe().clipping_caution) {
      return held_out.noise <= best.noise * kNotClearlyMore;
    }
    // Clipping harms the samples that set the ranges least, so held-out ones decide. Its harm falls
    // on few results, which the total noise hides, so the worst SQNR is checked too.
    return held_out.noise <= best.noise && held_out.worst_sqnr >= best.worst_sqnr - 1;
  }

  const MeasuredModel& measured_;
  const Judge& judge_;
  std::optional<Judge> second_;
  Monitor& monitor_;
  int64_t steps_ = 0;
  std::vector<Recipe> tried_;
  Judged best_;
  double least_noise_ = 0;
  double plain_noise_ = 0;
};

bool HasUnary(const Model& model, ops::Unary::Kind kind) {
  return std::any_of(model.functions().begin(), model.functions().end(), [&](const auto& function) {
    return std::any_of(function->nodes().begin(), function->nodes().end(), [&](const Node& node) {
      return node.As<ops::Unary>() != nullptr && node.As<ops::Unary>()->kind == kind;
    });
  });
}

}  // namespace

bool IsQuickToSearch(const Calibration& calibration) {
  return calibration.work() <= kMostQuickWork;
}

bool IsClearlyBetter(const Verdict& verdict, const Verdict& than) {
  return verdict.noise < than.noise * kClearlyLess;
}

bool MayNeedFloatBetweenProducts(const MeasuredModel& measured) {
  return IsCalibrated(measured.mode) && !measured.policy.integer_only &&
         HasUnary(*measured.model, ops::Unary::kRsqrt);
}

absl::StatusOr<Judged> SearchRecipes(const MeasuredModel& measured, const Judge& judge,
                                     Effort effort, double bar, Monitor& monitor) {
  const Calibration& calibration = *measured.calibration;
  const bool has_methods = calibration.HasSamplesToFit();
  const bool thorough = effort == Effort::kMax;
  const bool quick = IsQuickToSearch(calibration);
  std::optional<Judge> second;
  if (has_methods && quick) {
    FL_ASSIGN_OR_RETURN(second, Judge::Create(*measured.model, calibration, measured.policy.threads,
                                              &KeptSamples::fitting));
  }
  Search search(measured, judge, std::move(second), monitor);
  FL_RETURN_IF_ERROR(search.Try({}).status());
  if (!has_methods) return search.Finish();

  if (!IsCalibrated(measured.mode)) {
    FL_RETURN_IF_ERROR(search.Try({.correct_biases = true}).status());
    if (ModeOf(measured.mode).hybrid && search.steady_sqnr() < kAmpleSqnr) {
      FL_ASSIGN_OR_RETURN(auto changes, FindHybridOutliers(*measured.model, calibration,
                                                           measured.mode, measured.policy));
      FL_RETURN_IF_ERROR(
          search.Try({.correct_biases = true, .input_changes = std::move(changes)}).status());
    }
    return search.Finish();
  }

  const bool int8 = ModeOf(measured.mode).activations == DType::kI8;
  if (quick || !int8) FL_RETURN_IF_ERROR(search.Try({.headroom = true}).status());
  const auto try_basics = [&](bool correct_biases, bool behind_rectifiers, bool equalize) {
    return search.Try({correct_biases, behind_rectifiers, equalize, search.recipe().headroom})
        .status();
  };
  FL_RETURN_IF_ERROR(try_basics(true, int8, true));
  // Rounding a variance ruins rows of small numbers, which a high SQNR on few samples can hide.
  const bool normalizes = int8 && HasUnary(*measured.model, ops::Unary::kRsqrt);
  if (!thorough && !(quick && normalizes) && search.sqnr() >= bar &&
      search.steady_sqnr() >= (quick ? kAmpleSqnr : kAmpleSqnrOfLargeModel)) {
    return search.Finish();
  }
  if (!quick && search.sqnr() < std::min(bar, kUselessSqnr) &&
      MayNeedFloatBetweenProducts(measured)) {
    return search.Finish();
  }
  if (quick || thorough) {
    FL_RETURN_IF_ERROR(try_basics(true, false, true));
  }
  const bool behind = search.recipe().correct_biases ? search.recipe().behind_rectifiers : int8;
  FL_RETURN_IF_ERROR(try_basics(true, behind, false));
  if (thorough || !search.recipe().correct_biases) {
    FL_RETURN_IF_ERROR(try_basics(false, false, true));
  }

  if (int8) {
    if (normalizes) FL_RETURN_IF_ERROR(search.TryWith(&Recipe::normalize_by_l2, true));
    // Splitting gates makes a model larger and slower, so normal effort tries it only on poor
    // results.
    const bool gated = HasUnary(*measured.model, ops::Unary::kHardSwish) ||
                       HasUnary(*measured.model, ops::Unary::kLogistic);
    if (gated && (thorough || search.sqnr() < kPoorSqnr))
      FL_RETURN_IF_ERROR(search.TryGateSplits());
    FL_RETURN_IF_ERROR(search.TryClipping(thorough));
  }
  if (thorough) {
    Recipe refitted = search.recipe();
    refitted.correct_biases = refitted.refit_weights = true;
    FL_RETURN_IF_ERROR(search.Try(refitted).status());
  }
  return search.Finish();
}

}  // namespace flatlite::quantization
