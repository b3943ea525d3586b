#include <algorithm>
#include <string>
#include <vector>

#include "passes/common_subexpressions.h"
#include "passes/legalize/limits.h"
#include "passes/legalize/rules.h"
#include "graph/compose/matching.h"
#include "passes/simplify/rules.h"
#include "support/status.h"

namespace flatlite {
namespace {

template <auto kFunction, Target kTarget>
void ForTarget(const Node& node, Patch& patch) {
  kFunction(node, kTarget, patch);
}

template <Target kTarget>
std::vector<Rule> LegalizingRules() {
  return {
      FindRule("merge_reshapes"),
      FindRule("recognise_reshape"),
      PlainRule<ForTarget<NarrowIndices, kTarget>>("narrow_indices"),
      PlainRule<ForTarget<SubstituteType, kTarget>>("substitute_type"),
      PlainRule<ForTarget<SpellOutArithmetic, kTarget>>("spell_out_arithmetic"),
      PlainRule<ForTarget<SpellOutMovement, kTarget>>("spell_out_movement"),
      PlainRule<SpellOutFakeQuant>("spell_out_fake_quant"),
      PlainRule<ForTarget<MakeSlicePlain, kTarget>>("make_slice_plain"),
      PlainRule<ForTarget<AvoidQuirks, kTarget>>("avoid_quirks"),
      PlainRule<ForTarget<LowerRank, kTarget>>("lower_rank"),
  };
}

// Empty if the target runs the node.
std::string ObstacleOf(const Node& node, Target target) {
  const OperatorLimits limits = LimitsOf(node.op(), target);
  const std::string_view name = node.op().name();
  if (limits.types == 0) return Cat("it has no ", name, " operator");
  if (target == Target::kMicro) {
    for (const Value* output : node.outputs()) {
      if (!output->shape().is_static())
        return "it needs every shape known before the model runs; pin the inputs with "
               "--input-shape";
    }
  }
  if (TouchesQuantized(node)) return "";
  if (const std::optional<DType> dtype = MissingType(node, target)) {
    return Cat("its ", name, " takes no ", NumpyName(*dtype), "; use ",
               IsInteger(*dtype) && limits.Takes(DType::kI32) ? "int32" : "float32", " there");
  }
  if (RankOfNode(node) > limits.max_rank) {
    return Cat("its ", name, " takes at most ", limits.max_rank, " dimensions");
  }
  return "";
}

// Lists every kind of obstacle at once.
absl::Status RefuseWhatIsLeft(const Model& model, Target target) {
  struct Obstacle {
    std::string reason;
    OriginPtr first;
    int64_t count = 0;
  };
  std::vector<Obstacle> obstacles;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      const std::string reason = ObstacleOf(node, target);
      if (reason.empty()) continue;
      auto known = std::find_if(obstacles.begin(), obstacles.end(),
                                [&](const Obstacle& other) { return other.reason == reason; });
      if (known == obstacles.end()) known = obstacles.insert(known, {reason, node.origin()});
      ++known->count;
    }
  }
  if (obstacles.empty()) return absl::OkStatus();
  std::string message =
      Cat(target == Target::kMicro ? "TFLite Micro" : "LiteRT", " cannot run this model");
  for (const Obstacle& obstacle : obstacles) {
    message += Cat("\n  ", Counted(obstacle.count, "node"), obstacle.count > 1 ? ", first" : "",
                   " at ", *obstacle.first, ": ", obstacle.reason);
  }
  return Unsupported(message);
}

}  // namespace

absl::Status Legalize(Model& model, Target target) {
  const std::vector<Rule> rules = target == Target::kMicro ? LegalizingRules<Target::kMicro>()
                                                           : LegalizingRules<Target::kLiteRt>();
  model.RemoveUnreachableFunctions();
  for (const auto& function : model.functions()) {
    FL_ASSIGN_OR_RETURN(const int64_t changes, Rewrite(*function, rules, FoldConstants));
    if (changes > 0) MergeCommonSubexpressions(*function);
  }
  return RefuseWhatIsLeft(model, target);
}

}  // namespace flatlite
