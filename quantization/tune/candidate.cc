#include "quantization/tune/candidate.h"

#include <utility>

#include "quantization/rewrite/integer_graph.h"
#include "quantization/tune/boundaries.h"
#include "quantization/tune/equalization.h"
#include "quantization/tune/fitting.h"
#include "quantization/tune/gates.h"
#include "quantization/tune/normalizations.h"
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

absl::StatusOr<Rewritten> RewriteByRecipe(const Problem& problem, const Recipe& wanted) {
  Rewritten rewritten{wanted, problem.model->Clone(), problem.calibration->statistics,
                      problem.policy};
  auto& [recipe, real, statistics, policy] = rewritten;
  policy.only_products = recipe.only_products;
  if (recipe.gate_splits > 0) {
    FL_ASSIGN_OR_RETURN(recipe.gate_splits,
                        SplitGates(real, recipe.gate_splits, policy, statistics));
  }
  if (recipe.normalize_by_l2) {
    FL_ASSIGN_OR_RETURN(const int64_t count, NormalizeByL2(real, policy, statistics));
    recipe.normalize_by_l2 = count > 0;
  }
  if (recipe.only_products) FL_RETURN_IF_ERROR(AddBoundaryFactors(real, statistics));
  recipe.equalize = recipe.equalize && Equalize(real, policy, statistics) > 0;
  if (recipe.only_products) {
    RemoveIdleFactors(real);
  } else if (problem.spell_out_hard_swish) {
    FL_RETURN_IF_ERROR(SpellOutHardSwish(real, policy, statistics));
  }
  return rewritten;
}

absl::StatusOr<Candidate> BuildCandidate(const Problem& problem, const Recipe& wanted,
                                         bool count_levels, const ValueTable<LevelCounts>* levels) {
  FL_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteByRecipe(problem, wanted));
  auto& [recipe, real, statistics, policy] = rewritten;
  if (recipe.clipping_caution > 0) ClipRanges(real, *levels, recipe.clipping_caution, statistics);
  const Plan plan = MakePlan(real, statistics, policy);

  Candidate candidate{recipe, real.Clone(), FloatOperatorsOf(real, plan), plan.warnings};
  FL_RETURN_IF_ERROR(ApplyPlan(plan, policy, candidate.model));
  for (const auto& function : real.functions()) candidate.levels[*function];
  const FittingOptions options{recipe.refit_weights, count_levels ? &candidate.levels : nullptr,
                               policy.threads};
  for (const KeptSamples& samples : problem.calibration->kept) {
    FL_RETURN_IF_ERROR(FitLayers(real, plan, samples, options, candidate.model));
  }
  return candidate;
}

}  // namespace flatlite::quantization
