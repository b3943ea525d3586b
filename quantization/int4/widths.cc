#include "quantization/int4/widths.h"

#include <algorithm>
#include <numeric>

#include "graph/ops/neural.h"
#include "quantization/int4/kernels.h"
#include "quantization/layer.h"
#include "quantization/rewrite/weights_only.h"
#include "quantization/tune/hybrid_outliers.h"
#include "support/output_file.h"
#include "support/status.h"
#include "tflite/writer.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kMostWidthTrials = 48;
// What all trials may take together, in multiplications.
constexpr double kWidthTrialWork = 4e11;
// Without samples to tell, an error in the last layer counts this many times.
constexpr double kWeightOfOutputs = 100;

using Widths = std::vector<bool>;  // By matrix: whether it is int8.

class WidthChooser {
 public:
  WidthChooser(const MeasuredModel& measured, Rewritten rewritten, Int4Weights weights,
               const Judge* judge, Monitor& monitor)
      : measured_(measured),
        rewritten_(std::move(rewritten)),
        weights_(std::move(weights)),
        judge_(judge),
        monitor_(monitor) {}

  absl::StatusOr<Candidate> WithinSize(uint64_t most_bytes, bool strip) {
    constexpr std::string_view kWhy = "--max-size leaves room for it";
    Widths widths(count());
    FL_ASSIGN_OR_RETURN(Candidate narrowest, Build(widths, kWhy));
    FL_ASSIGN_OR_RETURN(const uint64_t least_bytes, FileBytes(narrowest.model, strip));
    is_too_large_ = least_bytes > most_bytes;
    if (least_bytes >= most_bytes) return narrowest;
    auto room = static_cast<int64_t>(std::min<uint64_t>(most_bytes - least_bytes, INT64_MAX));
    int64_t all = 0;
    for (const Int4Matrix& matrix : weights_.matrices) all += matrix.bytes_to_widen;
    FL_RETURN_IF_ERROR(Rank(/*measures=*/all > room));
    // The bytes that int8 adds are only estimated, so the real file size is checked.
    while (room > 0) {
      const auto [chosen, spent] = BestWithin(room);
      if (std::ranges::count(chosen, true) == 0) break;
      FL_ASSIGN_OR_RETURN(Candidate candidate, Build(chosen, kWhy));
      FL_ASSIGN_OR_RETURN(const uint64_t bytes, FileBytes(candidate.model, strip));
      if (bytes <= most_bytes) return candidate;
      room = spent - static_cast<int64_t>(bytes - most_bytes);
    }
    return narrowest;
  }

  // Whether even the narrowest file was larger than that.
  bool is_too_large() const { return is_too_large_; }

  absl::StatusOr<Candidate> Reaching(double bar) {
    constexpr std::string_view kWhy = "the accuracy needs it";
    FL_ASSIGN_OR_RETURN(Candidate best, Build(Widths(count()), kWhy));
    FL_ASSIGN_OR_RETURN(Verdict verdict, judge_->Measure(best.model));
    if (verdict.Meets(bar)) return best;
    FL_RETURN_IF_ERROR(Rank(/*measures=*/true));
    const auto with_first = [&](size_t widened) {
      Widths widths(count());
      for (size_t i = 0; i < widened; ++i) widths[ranking_[i]] = true;
      return Build(widths, kWhy);
    };
    size_t too_few = 0;
    size_t enough = ranking_.size();
    while (too_few + 1 < enough) {
      const size_t middle = (too_few + enough) / 2;
      FL_ASSIGN_OR_RETURN(const Candidate candidate, with_first(middle));
      FL_ASSIGN_OR_RETURN(verdict, judge_->Measure(candidate.model));
      (verdict.Meets(bar) ? enough : too_few) = middle;
    }
    return with_first(enough);
  }

  absl::StatusOr<Candidate> Unmeasured() {
    Widths widths;
    for (const Int4Matrix& matrix : weights_.matrices)
      widths.push_back(matrix.gives_output && !matrix.is_pinned);
    return Build(widths, "it gives an output, and there are no samples to show that int4 would do");
  }

 private:
  size_t count() const { return weights_.matrices.size(); }

  absl::StatusOr<Candidate> Build(const Widths& widths, std::string_view why_wide) const {
    std::vector<const Int4Matrix*> narrow;
    std::map<MatrixKey, std::string_view> reasons = weights_.obstacles;
    for (size_t i = 0; i < count(); ++i) {
      if (widths[i]) {
        reasons[weights_.matrices[i].key] = why_wide;
      } else {
        narrow.push_back(&weights_.matrices[i]);
      }
    }
    Rewritten rest = rewritten_.Clone();
    FL_RETURN_IF_ERROR(UseInt4Kernels(rest.model, narrow));
    std::vector<FloatOperator> in_int8 = WideLayers(rest.model, reasons);
    FL_ASSIGN_OR_RETURN(Candidate candidate, BuildCandidate(measured_, std::move(rest)));
    candidate.in_int8 = std::move(in_int8);
    candidate.recipe.compensates = std::ranges::any_of(narrow, &Int4Matrix::is_compensated);
    return candidate;
  }

  std::vector<FloatOperator> WideLayers(
      const Model& model, const std::map<MatrixKey, std::string_view>& reasons) const {
    const HybridReaders hybrid(model, measured_.policy);
    std::vector<FloatOperator> layers;
    for (const auto& function : model.functions()) {
      for (const Node& node : function->nodes()) {
        if (!hybrid.Contains(node)) continue;
        const Tensor* weights = node.input(LooksUpRows(node) ? 0 : 1)->constant();
        const auto reason = weights != nullptr ? reasons.find(KeyOf(*weights)) : reasons.end();
        layers.push_back(
            {ReportedName(node), std::string(node.op().name()),
             std::string(reason != reasons.end() ? reason->second
                                                 : "int4 is for dense layers and tables"),
             true});
      }
    }
    return layers;
  }

  absl::StatusOr<uint64_t> FileBytes(const Model& model, bool strip) const {
    Model finished = model.Clone();
    FL_RETURN_IF_ERROR(ApplyLateWorkarounds(finished, *measured_.policy.target));
    DiscardingSink nowhere;
    FL_ASSIGN_OR_RETURN(const WrittenFile file,
                        WriteTflite(finished, nowhere, {.strip_names = strip}));
    return file.bytes;
  }

  // The noise at the outputs when only these matrices are rounded.
  absl::StatusOr<double> NoiseOf(std::span<const size_t> indices, int64_t samples) const {
    std::vector<const Int4Matrix*> narrow;
    for (const size_t index : indices) narrow.push_back(&weights_.matrices[index]);
    Model alone = rewritten_.model.Clone();
    FL_RETURN_IF_ERROR(UseInt4Kernels(alone, narrow));
    FL_ASSIGN_OR_RETURN(const Verdict verdict, judge_->Measure(alone, samples));
    return std::min(verdict.noise, 1e9);
  }

  // Finds each matrix's gain from int8, and sorts those that may be int8 by gain per byte.
  absl::Status Rank(bool measures) {
    gains_.resize(count());
    for (size_t i = 0; i < count(); ++i) {
      const Int4Matrix& matrix = weights_.matrices[i];
      gains_[i] = matrix.error * (matrix.gives_output ? kWeightOfOutputs : 1) + 1e-30;
      if (!matrix.is_pinned) ranking_.push_back(i);
    }
    if (measures && judge_ != nullptr && !ranking_.empty()) FL_RETURN_IF_ERROR(MeasureGains());
    const auto worth = [&](size_t i) {
      return gains_[i] /
             static_cast<double>(std::max<int64_t>(weights_.matrices[i].bytes_to_widen, 1));
    };
    std::stable_sort(ranking_.begin(), ranking_.end(),
                     [&](size_t a, size_t b) { return worth(a) > worth(b); });
    return absl::OkStatus();
  }

  // In a deep model, neighbouring matrices share a trial. Its noise is split by their estimates.
  absl::Status MeasureGains() {
    const int64_t all = std::ssize(ranking_);
    const int64_t trials = std::min(all, kMostWidthTrials);
    const double work = std::max(measured_.calibration->work(), 1.0) * static_cast<double>(trials);
    const auto samples = static_cast<int64_t>(std::clamp(kWidthTrialWork / work, 2.0, 32.0));
    for (int64_t trial = 0; trial < trials; ++trial) {
      monitor_.Progress("choosing widths", trial, trials);
      const int64_t first = trial * all / trials;
      const auto together = std::span(ranking_).subspan(first, (trial + 1) * all / trials - first);
      FL_ASSIGN_OR_RETURN(const double noise, NoiseOf(together, samples));
      double estimate = 0;
      for (const size_t index : together) estimate += gains_[index];
      for (const size_t index : together) gains_[index] *= noise / estimate;
    }
    return absl::OkStatus();
  }

  // Picks the int8 matrices that gain most within `room` bytes, and returns the bytes used. A large
  // table may gain more in total than small layers that gain more per byte, so it is also tried
  // first.
  std::pair<Widths, int64_t> BestWithin(int64_t room) const {
    std::vector<size_t> order = ranking_;
    std::pair<Widths, int64_t> best;
    double most_gain = -1;
    for (int attempt = 0; attempt < 2; ++attempt) {
      Widths widths(count());
      int64_t spent = 0;
      double gain = 0;
      for (const size_t index : order) {
        const int64_t bytes = weights_.matrices[index].bytes_to_widen;
        if (spent + bytes > room) continue;
        widths[index] = true;
        spent += bytes;
        gain += gains_[index];
      }
      if (gain > most_gain) best = {widths, spent};
      most_gain = std::max(most_gain, gain);
      const auto missed = [&](size_t i) {
        return widths[i] || weights_.matrices[i].bytes_to_widen > room ? 0 : gains_[i];
      };
      const auto largest = std::max_element(
          order.begin(), order.end(), [&](size_t a, size_t b) { return missed(a) < missed(b); });
      if (largest != order.end()) std::rotate(order.begin(), largest, largest + 1);
    }
    return best;
  }

  const MeasuredModel& measured_;
  Rewritten rewritten_;
  Int4Weights weights_;
  const Judge* judge_;
  Monitor& monitor_;
  std::vector<double> gains_;
  std::vector<size_t> ranking_;
  bool is_too_large_ = false;
};

}  // namespace

absl::StatusOr<Candidate> ChooseWidths(const MeasuredModel& measured, const Judge* judge,
                                       const ConvertOptions& options, double bar,
                                       Monitor& monitor) {
  const bool fits = measured.calibration != nullptr && measured.calibration->HasSamplesToFit();
  const auto chooser_for = [&](const Recipe& recipe) -> absl::StatusOr<WidthChooser> {
    FL_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteByRecipe(measured, recipe));
    FL_ASSIGN_OR_RETURN(Int4Weights weights,
                        RoundMatrices(rewritten.model, measured.policy,
                                      fits ? measured.calibration : nullptr, monitor));
    return WidthChooser(measured, std::move(rewritten), std::move(weights), judge, monitor);
  };
  Recipe recipe{.correct_biases = fits};
  if (fits) {
    FL_ASSIGN_OR_RETURN(
        recipe.input_changes,
        FindHybridOutliers(*measured.model, *measured.calibration, measured.mode, measured.policy));
  }
  FL_ASSIGN_OR_RETURN(WidthChooser chooser, chooser_for(recipe));
  if (!options.max_size) return judge != nullptr ? chooser.Reaching(bar) : chooser.Unmeasured();
  FL_ASSIGN_OR_RETURN(Candidate best, chooser.WithinSize(*options.max_size, options.strip));
  if (!fits || !chooser.is_too_large()) return best;
  // Moved outliers and corrected biases take bytes of their own.
  FL_ASSIGN_OR_RETURN(WidthChooser plain, chooser_for({}));
  return plain.WithinSize(*options.max_size, options.strip);
}

}  // namespace flatlite::quantization
