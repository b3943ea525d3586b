#include "quantization/tune/candidate.h"

#include <utility>

#include "graph/ops/indexing.h"
#include "quantization/layer.h"
#include "quantization/plan/kernels.h"
#include "quantization/plan/placement.h"
#include "quantization/plan/weights.h"
#include "quantization/rewrite/integer_graph.h"
#include "quantization/rewrite/loop_state.h"
#include "quantization/rewrite/table_rows.h"
#include "quantization/rewrite/weights_only.h"
#include "quantization/tune/equalization.h"
#include "quantization/tune/fitting.h"
#include "quantization/tune/gates.h"
#include "quantization/tune/normalizations.h"
#include "quantization/tune/outlier_factors.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

FloatOperator Described(const Node& node, std::string_view reason) {
  return {ReportedName(node), std::string(node.op().name()), std::string(reason),
          IsComposite(node)};
}

// For modes that round only weights, where candidates differ in which weights they spare.
absl::StatusOr<Candidate> BuildShrunk(const MeasuredModel& measured, Rewritten rewritten) {
  const Policy& policy = rewritten.policy;
  Candidate candidate{rewritten.recipe, std::move(rewritten.model)};
  for (const auto& function : candidate.model.functions()) {
    for (const Node& node : function->nodes()) {
      const Precision precision = policy.PrecisionOf(node);
      if (precision == Precision::kFloat ||
          (precision == Precision::kInt8Weights && Weighted::Of(node))) {
        candidate.in_float.push_back(
            Described(node, precision == Precision::kFloat ? kSparedInFloat : kSparedInput));
      }
    }
  }
  const TiedTables tied(candidate.model, policy, DType::kF32);
  const auto shrink = [&](QuantizeMode mode, Precision precision) {
    return ShrinkWeights(
        candidate.model, mode, policy,
        [&](const Node& node) { return policy.PrecisionOf(node) == precision; },
        policy.correct_biases ? &rewritten.statistics : nullptr, &tied);
  };
  FL_RETURN_IF_ERROR(shrink(measured.mode, Precision::kRounded));
  if (policy.precision_of)
    FL_RETURN_IF_ERROR(shrink(QuantizeMode::kWeights, Precision::kInt8Weights));
  return candidate;
}

}  // namespace

std::vector<FloatOperator> FloatOperatorsOf(const Model& model, const Plan& plan) {
  std::vector<FloatOperator> operators;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty()) continue;
      const std::string& reason = plan.values.at(*function)[node.output()->id()].producer.reason;
      if (!reason.empty()) operators.push_back(Described(node, reason));
    }
  }
  return operators;
}

absl::StatusOr<Rewritten> RewriteByRecipe(const MeasuredModel& measured, const Recipe& wanted) {
  Rewritten rewritten{wanted, measured.model->Clone(),
                      measured.calibration ? measured.calibration->statistics : Statistics(),
                      measured.policy};
  auto& [recipe, real, statistics, policy] = rewritten;
  policy.only_products = recipe.only_products;
  policy.correct_biases = recipe.correct_biases;
  if (recipe.input_changes)
    FL_RETURN_IF_ERROR(ChangeInputs(real, *recipe.input_changes, statistics));
  if (!IsCalibrated(measured.mode)) return rewritten;
  if (recipe.gate_splits > 0) {
    FL_ASSIGN_OR_RETURN(recipe.gate_splits,
                        SplitGates(real, recipe.gate_splits, policy, statistics));
  }
  if (recipe.normalize_by_l2) {
    FL_ASSIGN_OR_RETURN(const int64_t count, NormalizeByL2(real, policy, statistics));
    recipe.normalize_by_l2 = count > 0;
  }
  const bool has_factors = recipe.only_products && recipe.equalize;
  if (has_factors) FL_RETURN_IF_ERROR(AddOutlierFactors(real, statistics));
  recipe.equalize = recipe.equalize && Equalize(real, policy, statistics) > 0;
  if (has_factors) RemoveIdleFactors(real);
  if (!recipe.only_products && measured.expands_hard_swish) {
    FL_RETURN_IF_ERROR(ExpandHardSwish(real, policy, statistics));
  }
  recipe.headroom = recipe.headroom && AddHeadroom(real, policy.activations, statistics);
  if (recipe.clipping_caution > 0) {
    ClipRanges(real, *recipe.levels, recipe.clipping_caution, statistics);
  }
  for (const auto& function : real.functions()) statistics[*function];
  if (policy.target->loops == Loops::kSmall) ShareRangesOfState(real, statistics);
  return rewritten;
}

std::function<bool(const Node&)> RoundedNodes(const MeasuredModel& measured,
                                              const Rewritten& rewritten) {
  if (!IsCalibrated(measured.mode)) {
    return [mode = measured.mode](const Node& node) { return HasShrinkableConstant(node, mode); };
  }
  Plan plan;
  for (const auto& function : rewritten.model.functions()) {
    PlaceKernels(*function, rewritten.statistics.at(*function), rewritten.policy,
                 plan.values[*function], plan.warnings);
  }
  return [plan = std::move(plan)](const Node& node) {
    return RunsOnIntegers(plan.values.at(node.function()), node) && !MovesData(node) &&
           IsActivation(node.output());
  };
}

absl::StatusOr<Candidate> BuildCandidate(const MeasuredModel& measured, Rewritten rewritten,
                                         BuildOptions options) {
  if (!IsCalibrated(measured.mode)) return BuildShrunk(measured, std::move(rewritten));
  const Model& real = rewritten.model;
  const Policy& policy = rewritten.policy;
  const Plan plan = MakePlan(real, rewritten.statistics, policy);
  Candidate candidate{rewritten.recipe, real.Clone(), FloatOperatorsOf(real, plan), plan.warnings};
  FL_RETURN_IF_ERROR(ApplyPlan(plan, policy, candidate.model));
  const TiedTables tied(real, policy, policy.activations);
  if (policy.precision_of) {
    const auto is_hybrid = [&](const Node& node) {
      return policy.PrecisionOf(node) == Precision::kInt8Weights;
    };
    FL_RETURN_IF_ERROR(ShrinkWeights(candidate.model, QuantizeMode::kDynamic, policy, is_hybrid,
                                     policy.correct_biases ? &rewritten.statistics : nullptr,
                                     &tied));
  }

  if (options.count_levels) {
    candidate.levels = std::make_shared<ValueTable<LevelCounts>>();
    for (const auto& function : real.functions()) (*candidate.levels)[*function];
  }
  if (options.count_levels || (options.fit && policy.correct_biases)) {
    const SharedWeights shared(real);
    const FittingOptions fitting{
        rewritten.recipe.refit_weights,
        rewritten.recipe.behind_rectifiers ? &rewritten.statistics : nullptr,
        candidate.levels.get(), &shared, policy.threads};
    for (const KeptSamples& samples : measured.calibration->kept) {
      FL_RETURN_IF_ERROR(FitLayers(real, plan, samples, fitting, candidate.model));
    }
  }
  FL_RETURN_IF_ERROR(ShareTiedTables(real, tied, candidate.model));
  if (policy.target->loops == Loops::kSmall)
    FL_RETURN_IF_ERROR(CarryStateAsIntegers(candidate.model));
  return candidate;
}

}  // namespace flatlite::quantization
