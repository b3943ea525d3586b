#include "quantization/tune/candidate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "quantization/measure/sample_runner.h"
#include "quantization/measure/tally.h"
#include "quantization/rewrite/integer_graph.h"
#include "quantization/tune/equalization.h"
#include "quantization/tune/fitting.h"
#include "quantization/tune/gates.h"
#include "support/status.h"

namespace flatlite::quantization {

std::vector<FloatOperator> FloatOperatorsOf(const Model& model, const Plan& plan) {
  std::vector<FloatOperator> operators;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty()) continue;
      const std::string& reason = plan.values.at(*function)[node.output()->id()].producer.reason;
      if (!reason.empty())
        operators.push_back({ReportedName(node), std::string(node.op().name()), reason});
    }
  }
  return operators;
}

absl::StatusOr<Candidate> BuildCandidate(const Problem& problem, Recipe recipe, bool count_levels,
                                         const ValueTable<LevelCounts>* levels) {
  const Policy& policy = problem.policy;
  Model real = problem.model->Clone();
  Statistics statistics = problem.calibration->statistics;
  if (recipe.gate_splits > 0) {
    FL_ASSIGN_OR_RETURN(recipe.gate_splits,
                        SplitGates(real, recipe.gate_splits, policy, statistics));
  }
  recipe.equalize = recipe.equalize && Equalize(real, policy, statistics) > 0;
  if (problem.spell_out_hard_swish) FL_RETURN_IF_ERROR(SpellOutHardSwish(real, policy, statistics));
  if (recipe.clipping_caution > 0) ClipRanges(real, *levels, recipe.clipping_caution, statistics);
  const Plan plan = MakePlan(real, statistics, policy);

  Candidate candidate{recipe, real.Clone(), FloatOperatorsOf(real, plan), plan.warnings};
  FL_RETURN_IF_ERROR(ApplyPlan(plan, policy, candidate.model));
  for (const auto& function : real.functions()) candidate.levels[*function];
  const FittingOptions options{recipe.compensate_rounding,
                               count_levels ? &candidate.levels : nullptr, policy.threads};
  for (const KeptSamples& samples : problem.calibration->kept) {
    FL_RETURN_IF_ERROR(FitLayers(real, plan, samples, options, candidate.model));
  }
  return candidate;
}

absl::StatusOr<Judge> Judge::Create(const Problem& problem, int64_t max_samples) {
  Judge judge;
  judge.calibration_ = problem.calibration;
  judge.max_samples_ = max_samples;
  judge.threads_ = problem.policy.threads;
  for (const KeptSamples& samples : problem.calibration->kept) {
    FL_ASSIGN_OR_RETURN(judge.expected_.emplace_back(), judge.Run(*problem.model, samples));
  }
  return judge;
}

absl::StatusOr<Judge::Results> Judge::Run(const Model& model, const KeptSamples& samples) const {
  const Crew crew = CrewFor({&model}, threads_);
  SlotInterpreters interpreters(model, samples.signature, crew, KernelSet::kFast);
  Results results(std::min<int64_t>(samples.checking.size(), max_samples_));
  const auto run = [&](int slot, int64_t index, const Sample& sample) -> absl::Status {
    FL_ASSIGN_OR_RETURN(const auto outputs, interpreters.Run(slot, sample));
    for (const Tensor& output : outputs) results[index].push_back(output.Clone());
    return absl::OkStatus();
  };
  MemorySamples stream(samples.checking);
  FL_RETURN_IF_ERROR(
      RunInWaves(stream, 0, results.size(), crew, run, [](int, int64_t, const Sample&) {
      }).status());
  return results;
}

absl::StatusOr<Judge::Verdict> Judge::Measure(const Model& model) const {
  Verdict verdict;
  for (size_t signature = 0; signature < expected_.size(); ++signature) {
    const Results& expected = expected_[signature];
    FL_ASSIGN_OR_RETURN(const Results actual, Run(model, calibration_->kept[signature]));
    for (size_t output = 0; output < expected[0].size(); ++output) {
      Tally tally;
      for (size_t i = 0; i < expected.size(); ++i)
        tally.Add(expected[i][output], actual[i][output]);
      const Difference difference = tally.difference();
      if (IsReal(expected[0][output].type())) {
        verdict.noise += std::min(std::pow(10, -difference.sqnr / 10), 100.0);
        verdict.worst_sqnr = std::min(verdict.worst_sqnr, difference.sqnr);
      } else if (difference.elements > 0) {
        verdict.noise +=
            static_cast<double>(difference.unequal) / static_cast<double>(difference.elements);
      }
    }
  }
  return verdict;
}

}  // namespace flatlite::quantization
