#include <vector>

#include "passes/common_subexpressions.h"
#include "passes/passes.h"
#include "passes/simplify/rules.h"
#include "passes/simplify/shape_arithmetic.h"
#include "passes/simplify/shared_weights.h"
#include "support/status.h"

namespace flatlite {
namespace {

struct Phases {
  std::vector<Rule> tidy = JoinRules({MarkedWeightRules(), ReshapeRules(), TransposeRules(),
                                      SelectionRules(), ArithmeticRules(), BroadcastRules()});
  std::vector<Rule> recognise =
      JoinRules({ActivationRules(), PiecewiseRules(), NormalizationRules(), ConvolutionRules(),
                 ResizeRules(), tidy});
  std::vector<Rule> move = JoinRules({recognise, ProductRules(), ScalingRules(), SinkingRules()});
  std::vector<Rule> finish = JoinRules({FinishingRules(), MarkedWeightRules(), ReshapeRules()});
};

const Phases& ThePhases() {
  static const Phases phases;
  return phases;
}

// Merging nodes lets more rules match, and rules make nodes equal. A few rounds find nearly all.
absl::Status RewriteAndMerge(Function& function, Rules rules) {
  constexpr int kMaxRounds = 3;
  for (int round = 0; round < kMaxRounds; ++round) {
    FL_RETURN_IF_ERROR(Rewrite(function, rules, FoldConstants).status());
    if (MergeCommonSubexpressions(function) == 0) break;
  }
  return absl::OkStatus();
}

absl::Status SimplifyFunction(Function& function) {
  const Phases& phases = ThePhases();
  // Reading a tensor's shape is a second use of it, which would hold back every other rule.
  FL_RETURN_IF_ERROR(RebuildShapeArithmetic(function));
  MergeCommonSubexpressions(function);
  FL_RETURN_IF_ERROR(RewriteAndMerge(function, phases.recognise));
  FL_RETURN_IF_ERROR(RewriteAndMerge(function, phases.move));
  FL_RETURN_IF_ERROR(RebuildShapeArithmetic(function));
  return RewriteAndMerge(function, phases.finish);
}

absl::Status SimplifyFunctions(Model& model) {
  for (const auto& function : model.functions()) FL_RETURN_IF_ERROR(SimplifyFunction(*function));
  return absl::OkStatus();
}

}  // namespace

std::vector<Rule> JoinRules(std::initializer_list<Rules> families) {
  std::vector<Rule> rules;
  for (const Rules family : families) rules.insert(rules.end(), family.begin(), family.end());
  return rules;
}

std::vector<Rule> AllSimplifyingRules() { return JoinRules({ThePhases().move, FinishingRules()}); }

Rule FindRule(std::string_view name) {
  for (const Rule& rule : AllSimplifyingRules()) {
    if (rule.name == name) return rule;
  }
  return {name, nullptr,
          [](const Node& /*node*/, Patch& patch) { patch.Fail(InternalError("no such rule")); }};
}

absl::Status Simplify(Model& model) {
  model.RemoveUnreachableFunctions();
  return KeepingWeightsShared(model, SimplifyFunctions);
}

}  // namespace flatlite
