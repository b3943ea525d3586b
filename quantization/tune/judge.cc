#include "quantization/tune/judge.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "reports/comparison/output_score.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kLongerLoops = 10;
constexpr double kPoorAgreement = 0.8;
// Above this SQNR, only nearly equal scores change order.
constexpr double kSqnrOfMereTies = 25;

// A candidate is compared with its rival after this many samples, then each time the count doubles.
constexpr int64_t kFirstLook = 8;
constexpr double kStandardErrorsToLose = 3;

// Positions of `count` among `all` samples, in steps of the golden ratio. So the first few meet
// several classes, whether the set is sorted by class or its classes take turns.
Ints SpreadPositions(int64_t count, int64_t all) {
  auto step = static_cast<int64_t>(static_cast<double>(count) / std::numbers::phi) + 1;
  while (std::gcd(step, count) != 1) ++step;
  Ints positions;
  for (int64_t i = 0; i < count; ++i) positions.push_back(i * step % count * all / count);
  return positions;
}

Verdict Useless() { return {.noise = kInfinity, .worst_sqnr = -kMaxSqnr}; }

double NoiseSoFar(std::span<const OutputScore> scores) {
  double noise = 0;
  for (const OutputScore& score : scores) noise += score.Finish().noise;
  return noise;
}

// Whether the agreement is too low by more than two standard errors.
bool IsClearlyPoor(Agreement agreement) {
  const auto total = static_cast<double>(agreement.total);
  return static_cast<double>(agreement.same) <
         kPoorAgreement * total - 2 * std::sqrt(total * kPoorAgreement * (1 - kPoorAgreement));
}

}  // namespace

bool Disagrees(const OutputDifference& output) {
  return (std::min(output.judged_sqnr, output.contrast_sqnr) < kSqnrOfMereTies &&
          IsClearlyPoor(output.top1)) ||
         (output.judged_sqnr < kSqnrOfMereTies && IsClearlyPoor(output.choices)) ||
         IsClearlyPoor(output.led_sizes);
}

Verdict Verdict::On(std::span<const OutputDifference> outputs) {
  Verdict verdict{.outputs = {outputs.begin(), outputs.end()}};
  for (const OutputDifference& output : outputs) {
    verdict.noise += output.noise;
    verdict.worst_sqnr = std::min(verdict.worst_sqnr, output.judged_sqnr);
    verdict.disagrees = verdict.disagrees || Disagrees(output);
  }
  return verdict;
}

// Both ran the same samples, so their differences vary far less than the samples do.
bool Verdict::ClearlyBeats(std::span<const double> their_noise_by_sample) const {
  const size_t count = their_noise_by_sample.size();
  if (count < 2 || count > noise_by_sample.size()) return false;
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < count; ++i) {
    const double excess = their_noise_by_sample[i] - noise_by_sample[i];
    sum += excess;
    squares += excess * excess;
  }
  const auto n = static_cast<double>(count);
  const double variance = std::max(squares - sum * sum / n, 0.0) / (n - 1);
  return sum / n > kStandardErrorsToLose * std::sqrt(variance / n);
}

absl::StatusOr<Judge> Judge::Create(const Model& real, const Calibration& calibration, int threads,
                                    Part part) {
  Judge judge;
  judge.part_ = part;
  judge.real_ = &real;
  judge.calibration_ = &calibration;
  judge.threads_ = threads;
  for (const KeptSamples& kept : calibration.kept) {
    const Crew crew = CrewFor(real, kept.signature, threads);
    Examiner examiner(real, kept.signature, crew, KernelSet::kFast);
    judge.has_choices_ = judge.has_choices_ || examiner.sites().has_choices();
    std::vector<Answer>& answers = judge.expected_.emplace_back((kept.*part).size());
    const auto run = [&](int slot, int64_t index, const Sample& sample) -> absl::Status {
      FL_ASSIGN_OR_RETURN(answers[index], examiner.Run(slot, sample));
      return absl::OkStatus();
    };
    MemorySamples stream(kept.*part);
    const auto merge_nothing = [](int, int64_t, const Sample&) {};
    FL_RETURN_IF_ERROR(RunInWaves(stream, 0, INT64_MAX, crew, run, merge_nothing).status());
  }
  return judge;
}

int64_t Judge::max_loop_iterations() const {
  int64_t most = 0;
  for (const std::vector<Answer>& answers : expected_) {
    for (const Answer& answer : answers) most = std::max(most, answer.nodes_run);
  }
  return std::min(kLongerLoops * most + 1000, kLoopIterationsPerSample);
}

absl::StatusOr<Verdict> Judge::Measure(const Model& model, int64_t max_samples) const {
  return MeasureUpTo(model, max_samples, nullptr);
}

absl::StatusOr<Verdict> Judge::MeasureAgainst(const Model& model, const Verdict& rival) const {
  return MeasureUpTo(model, INT64_MAX, &rival);
}

std::optional<Comparison> Judge::AsComparison(const Verdict& verdict) const {
  if (has_choices_ || verdict.outputs.empty()) return std::nullopt;
  Comparison comparison{.outputs = verdict.outputs};
  for (const KeptSamples& kept : calibration_->kept)
    comparison.Add({.samples = std::ssize(kept.*part_), .held_out = kept.held_out});
  return comparison;
}

absl::StatusOr<Verdict> Judge::MeasureUpTo(const Model& model, int64_t max_samples,
                                           const Verdict* rival) const {
  std::vector<OutputDifference> outputs;
  std::vector<double> noise_by_sample;
  for (size_t signature = 0; signature < expected_.size(); ++signature) {
    const KeptSamples& kept = calibration_->kept[signature];
    Crew crew = CrewFor(model, kept.signature, threads_);
    crew.max_loop_iterations = max_loop_iterations();
    const int64_t all = std::ssize(kept.*part_);
    const int64_t count = std::min(all, max_samples);
    Ints positions = SpreadPositions(count, all);
    // A model's state must see the same samples as the float model's did.
    if (crew.keeps_state) std::iota(positions.begin(), positions.end(), 0);
    std::vector<Sample> samples;
    std::vector<const Answer*> expected;
    for (const int64_t position : positions) {
      samples.push_back((kept.*part_)[position]);
      expected.push_back(&expected_[signature][position]);
    }

    Examiner examiner(model, kept.signature, crew, KernelSet::kFast);
    std::vector<OutputScore> scores =
        ScoresFor(*real_, kept.signature, DecisionSites(*real_, kept.signature));
    std::vector<Answer> answers(crew.slots);
    const auto run = [&](int slot, int64_t index, const Sample& sample) -> absl::Status {
      FL_ASSIGN_OR_RETURN(answers[slot], examiner.Run(slot, sample, expected[index]));
      return absl::OkStatus();
    };
    double summed_roots = 0;
    const auto merge = [&](int slot, int64_t index, const Sample&) {
      for (OutputScore& score : scores) score.Add(*expected[index], answers[slot], answers[slot]);
      if (expected_.size() > 1 || crew.keeps_state) return;
      const double now = static_cast<double>(index + 1) * std::sqrt(NoiseSoFar(scores));
      noise_by_sample.push_back(now - std::exchange(summed_roots, now));
    };
    MemorySamples stream(std::move(samples));
    // Comparisons happen at fixed counts, so that the result does not depend on the number of
    // threads.
    for (int64_t begin = 0; begin < count;) {
      if (rival != nullptr && rival->ClearlyBeats(noise_by_sample)) return Useless();
      const int64_t end =
          rival != nullptr ? std::min(std::max(2 * begin, kFirstLook), count) : count;
      // Rounding can push an index out of range, or keep a loop from ending.
      if (!RunInWaves(stream, begin, end, crew, run, merge).ok()) return Useless();
      begin = end;
    }
    for (const OutputScore& score : scores) outputs.push_back(score.Finish());
  }
  Verdict verdict = Verdict::On(outputs);
  verdict.noise_by_sample = std::move(noise_by_sample);
  return verdict;
}

}  // namespace flatlite::quantization
