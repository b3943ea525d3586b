#include "quantization/tune/judge.h"

#include <algorithm>
#include <cmath>

#include "reports/comparison/output_score.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kLongerLoops = 10;
constexpr double kPoorAgreement = 0.8;
// Above this, only scores that are all but equal change places.
constexpr double kSqnrOfMereTies = 25;

// By two standard errors.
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
  Verdict verdict;
  for (const OutputDifference& output : outputs) {
    verdict.noise += output.noise;
    verdict.worst_sqnr = std::min(verdict.worst_sqnr, output.judged_sqnr);
    verdict.disagrees = verdict.disagrees || Disagrees(output);
  }
  return verdict;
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
  std::vector<OutputDifference> outputs;
  for (size_t signature = 0; signature < expected_.size(); ++signature) {
    const KeptSamples& kept = calibration_->kept[signature];
    Crew crew = CrewFor(model, kept.signature, threads_);
    crew.max_loop_iterations = max_loop_iterations();
    const int64_t all = std::ssize(kept.*part_);
    const int64_t count = std::min(all, max_samples);
    std::vector<Sample> samples;
    std::vector<const Answer*> expected;
    for (int64_t i = 0; i < count; ++i) {
      // A model's state must see the same samples as the float model's did.
      const int64_t position = crew.keeps_state ? i : i * all / count;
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
    const auto merge = [&](int slot, int64_t index, const Sample&) {
      for (OutputScore& score : scores) score.Add(*expected[index], answers[slot], answers[slot]);
    };
    MemorySamples stream(std::move(samples));
    const absl::Status status = RunInWaves(stream, 0, count, crew, run, merge).status();
    // Rounding can push an index out of range, or keep a loop from ending.
    if (!status.ok()) return Verdict{.noise = kInfinity, .worst_sqnr = -kMaxSqnr};
    for (const OutputScore& score : scores) outputs.push_back(score.Finish());
  }
  return Verdict::On(outputs);
}

}  // namespace flatlite::quantization
