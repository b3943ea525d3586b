#include <algorithm>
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

// Whether a rewrite could move the node onto an accelerator. Legalize tries no others.
bool MayBeAccelerated(const Node& node) {
  const auto is_plain = [](const Value* value) {
    const DType dtype = value->dtype();
    return value->shape().is_static() &&
           (dtype == DType::kF32 || dtype == DType::kI32 || dtype == DType::kBool);
  };
  return std::ranges::all_of(node.inputs(), is_plain) &&
         std::ranges::all_of(node.outputs(), is_plain);
}

class RuleList {
 public:
  explicit RuleList(const Target& target) : target_(target) {
    for (const Rule& rule : {FindRule("merge_reshapes"), FindRule("recognise_reshape")}) {
      rules_.push_back({rule.name, rule.op, rule.apply});
    }
  }

  template <class Apply>
  void Add(std::string_view name, Apply apply) {
    rules_.push_back({name, nullptr, [&target = target_, apply](const Node& node, Patch& patch) {
                        if (!TouchesQuantized(node)) apply(node, target, patch);
                      }});
  }

  void AddWorkarounds() {
    for (const Workaround& workaround : target_.workarounds)
      Add(workaround.name, RuleOf(workaround));
  }

  // These come last, so they see only nodes that the target itself runs.
  void AddRulesForAccelerator() {
    if (!target_.rewrites_for_accelerator) return;
    const auto add = [&](std::string_view name, auto apply) {
      Add(name, [apply](const Node& node, const Target& target, Patch& patch) {
        if (MayBeAccelerated(node)) apply(node, *target.accelerator, patch);
      });
    };
    add("compose_arithmetic", ComposeArithmetic);
    add("compose_movement", ComposeMovement);
    for (const Workaround& workaround : target_.accelerator->workarounds)
      add(workaround.name, RuleOf(workaround));
    add("lower_rank", LowerRank);
  }

  absl::Status ApplyTo(Model& model, Folder folder) const {
    for (const auto& function : model.functions()) {
      FL_ASSIGN_OR_RETURN(const int64_t changes, Rewrite(*function, rules_, folder));
      if (changes > 0) MergeCommonSubexpressions(*function);
    }
    return absl::OkStatus();
  }

 private:
  static std::function<void(const Node&, const Target&, Patch&)> RuleOf(
      const Workaround& workaround) {
    return [&workaround](const Node& node, const Target& target, Patch& patch) {
      if (Value* result = workaround.replacement(patch, node, target)) patch.Replace(result);
    };
  }

  const Target& target_;
  std::vector<BoundRule> rules_;
};

}  // namespace

absl::Status Legalize(Model& model, const Target& target) {
  RuleList rules(target);
  rules.Add("narrow_indices", NarrowIndices);
  rules.Add("substitute_type", SubstituteType);
  rules.Add("compose_arithmetic", ComposeArithmetic);
  rules.Add("compose_movement", ComposeMovement);
  rules.Add("compose_fake_quant", ComposeFakeQuant);
  rules.Add("make_slice_plain", MakeSlicePlain);
  rules.AddWorkarounds();
  rules.Add("lower_rank", LowerRank);
  rules.AddRulesForAccelerator();
  model.RemoveUnreachableFunctions();
  FL_RETURN_IF_ERROR(rules.ApplyTo(model, FoldConstants));
  // The late workarounds may still make a node fit an old release, so ignore the release here.
  Target of_any_release = target;
  of_any_release.release.reset();
  return CheckRunsOn(model, of_any_release);
}

absl::Status LegalizeRanks(Model& model, const Target& target, Folder folder) {
  RuleList rules(target);
  rules.Add("lower_rank", LowerRank);
  rules.AddRulesForAccelerator();
  return rules.ApplyTo(model, folder);
}

}  // namespace flatlite
