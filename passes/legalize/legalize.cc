#include <vector>

#include "graph/compose/bound_rules.h"
#include "graph/compose/matching.h"
#include "passes/common_subexpressions.h"
#include "passes/legalize/rules.h"
#include "passes/passes.h"
#include "passes/simplify/rules.h"
#include "support/status.h"

namespace flatlite {
namespace {

std::vector<BoundRule> LegalizingRules(const Target& target) {
  std::vector<BoundRule> rules;
  const auto add = [&](std::string_view name, auto apply) {
    rules.push_back({name, nullptr, [&target, apply](const Node& node, Patch& patch) {
                       if (!TouchesQuantized(node)) apply(node, target, patch);
                     }});
  };
  for (const Rule& rule : {FindRule("merge_reshapes"), FindRule("recognise_reshape")}) {
    rules.push_back({rule.name, rule.op, rule.apply});
  }
  add("narrow_indices", NarrowIndices);
  add("substitute_type", SubstituteType);
  add("compose_arithmetic", ComposeArithmetic);
  add("compose_movement", ComposeMovement);
  add("compose_fake_quant", ComposeFakeQuant);
  add("make_slice_plain", MakeSlicePlain);
  for (const Workaround& workaround : target.workarounds) {
    add(workaround.name, [&workaround](const Node& node, const Target& context, Patch& patch) {
      if (Value* result = workaround.replacement(patch, node, context)) patch.Replace(result);
    });
  }
  add("lower_rank", LowerRank);
  return rules;
}

}  // namespace

absl::Status Legalize(Model& model, const Target& target) {
  const std::vector<BoundRule> rules = LegalizingRules(target);
  model.RemoveUnreachableFunctions();
  for (const auto& function : model.functions()) {
    FL_ASSIGN_OR_RETURN(const int64_t changes, Rewrite(*function, rules, FoldConstants));
    if (changes > 0) MergeCommonSubexpressions(*function);
  }
  return CheckRunsOn(model, target);
}

}  // namespace flatlite
