// Branches and loops.
#include "graph/ops/control.h"

#include <algorithm>

#include "converter/stablehlo/handlers.h"
#include "graph/compose/matching.h"
#include "passes/loops/loop.h"
#include "passes/passes.h"

namespace flatlite::stablehlo {
namespace {

// Takes values into the functions that a node runs. Constants are copied into them, where weights
// must be constant to be folded and quantized.
class Passage {
 public:
  // One that `changes` is state of a loop.
  void Add(Builder& outside, const Lowered& x, bool changes = false) {
    if (x.members != nullptr) Refuse(outside, "it takes no tuples");
    const bool waits = x.spread && !changes && x.shape().is_static();
    Lowered& passed = passed_.emplace_back(waits ? x : Whole(outside, x));
    if (changes) passed.counts_along.reset();
    changes_.push_back(changes);
    for (Value* part : {passed.value, passed.imaginary}) {
      if (part != nullptr && (changes || part->constant() == nullptr)) operands_.push_back(part);
    }
  }

  void AddCaptures(Builder& outside, const Captures& captures) {
    for (const auto& [number, x] : captures) {
      Add(outside, x);
      captured_.push_back(number);
    }
  }

  // Of the node.
  const Values& operands() const { return operands_; }

  // Gives the function an input for each operand. Returns the values, and apart the captured ones.
  std::pair<Outcome, Captures> Enter(Function& function) const {
    Outcome inside;
    for (size_t i = 0; i < passed_.size(); ++i) {
      inside.push_back(passed_[i].WithParts([&](Value* part) {
        return changes_[i] || part->constant() == nullptr ? function.AddInput("", part->type())
                                                          : function.AddConstant(*part->constant());
      }));
    }
    const size_t own = inside.size() - captured_.size();
    Captures captures;
    for (size_t i = 0; i < captured_.size(); ++i) captures[captured_[i]] = inside[own + i];
    inside.resize(own);
    return {inside, captures};
  }

  // The values that are not captured, given one of `parts` for each operand.
  Outcome WithOperandsAs(const Values& parts) const {
    Outcome values;
    auto next = parts.begin();
    for (size_t i = 0; i + captured_.size() < passed_.size(); ++i) {
      values.push_back(passed_[i].WithParts([&](Value* part) {
        return changes_[i] || part->constant() == nullptr ? *next++ : part;
      }));
    }
    return values;
  }

  // What the body gives for each operand: the new state, or else what it was given.
  Values NextOperands(Builder& body, const Outcome& next) const {
    Values outputs = body.function().inputs();
    auto output = outputs.begin();
    for (size_t i = 0; i < next.size(); ++i) {
      const Lowered whole = changes_[i] ? Whole(body, next[i]) : Lowered();
      for (const auto part : {&Lowered::value, &Lowered::imaginary}) {
        const Value* old = passed_[i].*part;
        if (old == nullptr || (!changes_[i] && old->constant() != nullptr)) continue;
        Value*& given = *output++;
        if (!changes_[i]) continue;
        given = whole.*part;
        if (given == nullptr || given->dtype() != old->dtype() ||
            !MayEqual(given->shape(), old->shape())) {
          given = Reject(body, "its state must keep its types");
        }
      }
    }
    return outputs;
  }

 private:
  Outcome passed_;
  std::vector<bool> changes_;
  std::vector<int> captured_;
  Values operands_;
};

Builder BuilderOfCallee(Step& step, std::string_view part) {
  Builder builder(step.function().model().AddFunction(Cat(step.origin()->layer, '/', part)),
                  FoldConstants);
  builder.SetOrigin(step.origin());
  return builder;
}

void TakeFailure(Step& step, const Builder& inner) {
  if (!inner.ok()) step.Fail(inner.status());
}

Outcome LowerWhile(Step& step) {
  const Region& test = step.operation().regions[0];
  const Region& body = step.operation().regions[1];
  if (body.operations.empty() || body.operations.back().operands.size() != step.operand_count())
    return Reject(step, "its body changes its state");
  Passage passage;
  for (int i = 0; i < step.operand_count(); ++i) {
    passage.Add(step, step.operands()[i],
                body.operations.back().operands[i] != body.first_value + i);
  }
  Captures around = step.CapturesOf(test);
  around.merge(step.CapturesOf(body));
  passage.AddCaptures(step, around);
  if (passage.operands().empty()) return Refuse(step, "it changes nothing");

  Builder condition = BuilderOfCallee(step, "condition");
  const auto tested = passage.Enter(condition.function());
  const Outcome goes_on = step.Run(test, condition.function(), tested.second, tested.first);
  Builder inside = BuilderOfCallee(step, "body");
  const auto current = passage.Enter(inside.function());
  const Outcome next = step.Run(body, inside.function(), current.second, current.first);
  if (!step.ok()) return {};
  if (goes_on.size() != 1 || goes_on[0].value == nullptr ||
      goes_on[0].value->dtype() != DType::kBool || goes_on[0].rank() != 0 ||
      next.size() != step.operand_count()) {
    return Reject(step, "its condition must give one boolean, and its body the state");
  }
  condition.function().SetOutputs({goes_on[0].value});
  inside.function().SetOutputs(passage.NextOperands(inside, next));
  TakeFailure(step, inside);

  ops::While op{{condition.function().name()},
                {inside.function().name()},
                {},
                HasEffects(condition.function()) || HasEffects(inside.function())};
  for (const Value* operand : passage.operands()) op.results.push_back(operand->type());
  return passage.WithOperandsAs(
      step.EmitAll(op, passage.operands(), static_cast<int>(op.results.size())));
}

// The results of the region that `number` names among those from `first` up to `end`. The regions
// are halved until one is left.
Outcome Choose(Step& step, Builder& builder, const Captures& around, Value* number, int first,
               int end) {
  const std::vector<Region>& regions = step.operation().regions;
  if (end - first == 1) return step.Run(regions[first], builder.function(), around, {});
  if (!step.ok() || !WithinStepLimit(step, end - first)) return {};
  const int middle = first + (end - first) / 2;
  Passage passage;
  if (end - first > 2) passage.Add(builder, number);
  passage.AddCaptures(builder, around);
  Builder branches[] = {BuilderOfCallee(step, Cat("branch_", first)),
                        BuilderOfCallee(step, Cat("branch_", middle))};
  Outcome results[2];
  for (const int side : {0, 1}) {
    Builder& branch = branches[side];
    const auto [own, captures] = passage.Enter(branch.function());
    Values outputs;
    for (const Lowered& result :
         Choose(step, branch, captures, own.empty() ? nullptr : own[0].value,
                side == 0 ? first : middle, side == 0 ? middle : end)) {
      if (result.members != nullptr) Refuse(step, "it gives no tuples");
      results[side].push_back(
          Whole(branch, result).WithParts([&](Value* part) { return outputs.emplace_back(part); }));
    }
    branch.function().SetOutputs(outputs);
    TakeFailure(step, branch);
  }
  const Function& low = branches[0].function();
  const Function& high = branches[1].function();
  ops::If op{{low.name()}, {high.name()}, {}, HasEffects(low) || HasEffects(high)};
  for (size_t i = 0; i < std::max(low.outputs().size(), high.outputs().size()) && step.ok(); ++i) {
    if (low.outputs().size() != high.outputs().size() ||
        low.outputs()[i]->dtype() != high.outputs()[i]->dtype() ||
        !MayEqual(low.outputs()[i]->shape(), high.outputs()[i]->shape())) {
      return Reject(step, "its branches differ in their results");
    }
    op.results.push_back({low.outputs()[i]->dtype(),
                          Generalize(low.outputs()[i]->shape(), high.outputs()[i]->shape())});
  }
  if (!step.ok()) return {};
  Values operands = passage.operands();
  operands.insert(operands.begin(), Expr(builder, number) < middle);
  const Values chosen = builder.EmitAll(op, operands, static_cast<int>(op.results.size()));
  auto next = chosen.begin();
  for (Lowered& result : results[0]) {
    result = result.WithParts([&](Value* /*part*/) { return *next++; });
    result.counts_along.reset();
  }
  return results[0];
}

// A number out of range takes the last region.
Outcome Branch(Step& step, Expr number) {
  const std::vector<Region>& regions = step.operation().regions;
  const auto count = static_cast<int>(regions.size());
  if (number->dtype() != DType::kI32 || number->rank() != 0)
    return Reject(step, "it must choose by one integer");
  if (const std::optional<double> known = ScalarOf(number)) {
    return step.Inline(
        regions[*known >= 0 && *known < count ? static_cast<int>(*known) : count - 1], {});
  }
  Captures around;
  for (const Region& region : regions) around.merge(step.CapturesOf(region));
  const auto cast = Producer<ops::Cast>(number);
  const bool is_truth = cast && cast.input(0)->dtype() == DType::kBool;
  return Choose(step, step, around, is_truth ? number : Where(number < 0, count, number), 0, count);
}

Outcome LowerIf(Step& step) {
  return Branch(step, CastTo(Apply(ops::Unary::kLogicalNot, step.Full(0)), DType::kI32));
}

}  // namespace

Handlers ControlHandlers() {
  return {
      {"while", kAnyCount, Treats::kPassesOn, LowerWhile, 2},
      {"case", 1, Treats::kPassesOn, [](Step& step) { return Branch(step, step.Full(0)); }, 1},
      {"if", 1, Treats::kPassesOn, LowerIf, 2},
  };
}

}  // namespace flatlite::stablehlo
