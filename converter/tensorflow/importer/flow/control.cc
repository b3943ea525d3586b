// Branches and loops. Constants are copied into their functions, where weights must be constant to
// be folded and quantized; the file still holds each once.
#include "graph/ops/control.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "converter/tensorflow/importer/flow/crossing.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/session.h"
#include "passes/loops/loop.h"
#include "passes/passes.h"

namespace flatlite::importer {
namespace {

// A function that a node runs, while it is being made.
class Callee {
 public:
  Callee(Site& site, int source_function)
      : builder_(site.session().model().AddFunction(
                     site.session().source().functions[source_function].name),
                 FoldConstants) {
    builder_.SetOrigin(site.origin());
    // Branches that share a function still double at each depth if their arguments differ.
    constexpr int kMostRepeats = 50'000;
    Made& made = site.session().State<Made>();
    if (!made.functions.insert(source_function).second && ++made.repeats > kMostRepeats) {
      site.Refuse("branches and loops are copied for other shapes or constants past the limit of ",
                  kMostRepeats, " copies");
    }
  }

  Builder& builder() { return builder_; }
  Function& function() const { return builder_.function(); }
  FunctionName name() const { return {function().name()}; }

 private:
  struct Made {
    std::set<int> functions;
    int repeats = 0;
  };

  Builder builder_;
};

// Failures become the site's, and then give nothing.
Results ImportInto(Site& site, int source_function, Function& into, const Results& arguments) {
  if (!site.ok()) return {};
  absl::StatusOr<Results> results = site.session().ImportFunction(source_function, into, arguments);
  if (!results.ok()) site.Fail(results.status());
  return std::move(results).value_or(Results{});
}

bool RequireFunctions(Site& site, size_t least, size_t most) {
  const std::vector<int>& functions = site.node().functions;
  const auto exists = [&](int index) {
    return index >= 0 && index < std::ssize(site.session().source().functions);
  };
  if (functions.size() < least || functions.size() > most ||
      !std::all_of(functions.begin(), functions.end(), exists)) {
    site.Reject("it lacks its functions");
  }
  return site.ok();
}

// TensorFlow takes a scalar for true unless it is zero, and any other tensor unless it is empty.
Value* TruthOf(Builder& builder, Value* x) {
  if (x->rank() > 0) {
    return builder.Binary(ops::Binary::kGreater,
                          builder.Reduce(ops::Reduce::kMin, builder.ShapeOf(x), {0}),
                          builder.Int(0));
  }
  if (x->dtype() == DType::kBool) return x;
  return builder.Binary(ops::Binary::kNotEqual, x, builder.ScalarLike(x, 0));
}

// Makes the results of one branch from its arguments.
using BranchMaker = std::function<Results(Builder& builder, const Results& arguments)>;

struct Branch {
  int source_function;  // Names it.
  BranchMaker make;
  int cases = 0;  // How many it chooses among, from that function on, if it is part of a Case.
};

Branch BranchOf(Site& site, int source_function) {
  return {source_function, [&site, source_function](Builder& builder, const Results& arguments) {
            return ImportInto(site, source_function, builder.function(), arguments);
          }};
}

// Two branches, made for certain arguments.
struct Choice {
  Results arguments;
  Results results[2];
  ops::If op;
};

// By their branches and the form of their arguments.
struct Choices : std::map<std::string, Choice> {};

bool RequireResults(Site& site, const Choice& choice) {
  RequireUnblocked(site, choice.results[0]);
  return RequireUnblocked(site, choice.results[1]);
}

// Empty after a failure, other than results that are blocked.
std::optional<Choice> MakeChoice(Site& site, const Results& arguments, const Branch& if_true,
                                 const Branch& if_false) {
  Callee callees[] = {{site, if_true.source_function}, {site, if_false.source_function}};
  Choice choice{arguments, {}, {callees[0].name(), callees[1].name()}};
  auto& results = choice.results;
  for (const int side : {0, 1}) {
    Function& function = callees[side].function();
    Values parts = PartsOf(arguments);
    for (Value*& part : parts) {
      part = part->constant() != nullptr ? function.AddConstant(*part->constant())
                                         : function.AddInput("", part->type());
    }
    results[side] = (side == 0 ? if_true : if_false)
                        .make(callees[side].builder(), Reassembled(arguments, parts));
  }
  if (!site.ok()) return std::nullopt;
  if (!RequireResults(site, choice)) return choice;
  if (results[0].size() != results[1].size()) {
    site.Reject("its branches differ in results");
    return std::nullopt;
  }
  for (size_t i = 0; i < results[0].size(); ++i) {
    // Getting rows may make the second uneven, so the first catches up again.
    for (const int side : {0, 1, 0}) {
      CatchUpWith(results[1 - side][i], results[side][i], callees[side].builder(),
                  callees[side].function().inputs());
    }
    if (!SameKind(results[0][i], results[1][i])) {
      site.Refuse("its branches must give the same types, and no variable or table");
    }
  }
  for (Callee& callee : callees) site.Fail(callee.builder().status());
  if (!site.ok()) return std::nullopt;

  ops::If& op = choice.op;
  for (const int side : {0, 1}) {
    callees[side].function().SetOutputs(PartsOf(results[side]));
    op.has_effects |= HasEffects(callees[side].function());
  }
  const Values& others = callees[1].function().outputs();
  for (const Value* output : callees[0].function().outputs()) {
    op.results.push_back(
        {output->dtype(), Generalize(output->shape(), others[op.results.size()]->shape())});
  }
  return choice;
}

Results EmitChoice(Site& site, Builder& builder, Value* condition, const Results& arguments,
                   const Branch& if_true, const Branch& if_false) {
  if (!site.ok() || !builder.ok()) return {};
  if (const Tensor* known = condition->constant()) {
    return (known->IntAt(0) != 0 ? if_true : if_false).make(builder, arguments);
  }
  Choices& choices = site.session().State<Choices>();
  const std::optional<std::string> form = FormOf(arguments);
  const std::string key =
      Cat(Ints{if_true.source_function, if_true.cases, if_false.source_function, if_false.cases},
          form.value_or(""));
  const auto made = form ? choices.find(key) : choices.end();
  const std::optional<Choice> choice =
      made != choices.end() ? made->second : MakeChoice(site, arguments, if_true, if_false);
  if (!choice) return {};
  if (form) choices.try_emplace(key, *choice);
  if (!site.ok() || !RequireResults(site, *choice)) return {};

  Values operands{condition};
  for (Value* part : PartsOf(arguments)) {
    if (part->constant() == nullptr) operands.push_back(part);
  }
  return Reassembled(choice->results[0],
                     builder.EmitAll(choice->op, operands, std::ssize(choice->op.results)));
}

Results ImportIf(Site& site) {
  if (!RequireFunctions(site, 2, 2)) return {};
  const Results arguments(site.imported().begin() + 1, site.imported().end());
  return EmitChoice(site, site, TruthOf(site, site.Input(0)), arguments,
                    BranchOf(site, site.node().functions[0]),
                    BranchOf(site, site.node().functions[1]));
}

// Halves the cases in [first, end) until one is left. The first argument is the case's number.
Branch CasesBetween(Site& site, int first, int end) {
  return {site.node().functions[first],
          [&site, first, end](Builder& builder, const Results& all) {
            if (end - first == 1) {
              return ImportInto(site, site.node().functions[first], builder.function(),
                                Results(all.begin() + 1, all.end()));
            }
            const int middle = first + (end - first) / 2;
            Value* is_low = builder.Binary(ops::Binary::kLess, all[0].value, builder.Int(middle));
            return EmitChoice(site, builder, is_low, all, CasesBetween(site, first, middle),
                              CasesBetween(site, middle, end));
          },
          end - first};
}

Results ImportCase(Site& site) {
  if (!RequireFunctions(site, 1, INT32_MAX)) return {};
  const int count = static_cast<int>(site.node().functions.size());
  // A number out of range takes the last case.
  const Expr number = site(site.Reshape(site.IndexInput(0), Ints{}));
  Results all = site.imported();
  all[0] = site.Select(number < 0, site.Int(count), number);
  return site.ok() ? CasesBetween(site, 0, count).make(site, all) : Results{};
}

// The body is imported for the shapes that the state starts with, and again for more general ones
// until it gives back what it was given.
class LoopImporter {
 public:
  explicit LoopImporter(Site& site) : site_(site), state_(site.imported()) {
    const SourceFunction& body = site.session().source().functions[site.node().functions[1]];
    for (size_t i = 0; i < state_.size(); ++i) {
      const Values parts = PartsOf(state_[i]);
      is_fixed_.push_back(PassesOn(body, i) && std::all_of(parts.begin(), parts.end(),
                                                           [](Value* x) { return x->constant(); }));
      shapes_.push_back(ShapesOfParts(state_[i]));
    }
  }

  Results Run() {
    // Loops inside one another multiply the attempts.
    constexpr int kMostRetries = 10'000;
    while (site_.ok()) {
      Callee body(site_, site_.node().functions[1]);
      Results next = ImportInto(site_, site_.node().functions[1], body.function(), Enter(body));
      if (site_.ok() && next.size() != state_.size()) site_.Reject("its body changes its state");
      if (!site_.ok()) break;
      if (!Widen(body, next)) return Finish(body, next);
      if (++site_.session().State<Retries>().count > kMostRetries) {
        site_.Refuse("the shapes in the model's loops are past the limit of ", kMostRetries,
                     " changes");
      }
    }
    return {};
  }

 private:
  struct Retries {
    int count = 0;
  };

  static bool PassesOn(const SourceFunction& body, size_t index) {
    if (index >= body.results.size()) return false;
    const SourceNode& node = body.nodes[body.results[index].node];
    return node.op == "_Argument" &&
           node.attributes->at("index").ints == Ints{static_cast<int64_t>(index)};
  }

  static std::vector<Shape> ShapesOfParts(const Imported& state) {
    std::vector<Shape> shapes;
    for (const Value* part : PartsOf(state)) shapes.push_back(part->shape());
    return shapes;
  }

  // Makes the shapes general enough for `next`. Returns whether they changed.
  static bool Admit(std::vector<Shape>& shapes, const Imported& next) {
    const Values parts = PartsOf(next);
    bool changed = false;
    for (size_t k = 0; k < parts.size(); ++k) {
      const Shape general = Generalize(shapes[k], parts[k]->shape());
      changed |= ToString(general) != ToString(shapes[k]);
      shapes[k] = general;
    }
    return changed;
  }

  Results Carried(const Results& all) const {
    Results carried;
    for (size_t i = 0; i < all.size(); ++i) {
      if (!is_fixed_[i]) carried.push_back(all[i]);
    }
    return carried;
  }

  Results Enter(Callee& callee) const {
    Values parts;
    for (size_t i = 0; i < state_.size(); ++i) {
      auto shape = shapes_[i].begin();
      for (const Value* part : PartsOf(state_[i])) {
        parts.push_back(is_fixed_[i] ? callee.function().AddConstant(*part->constant())
                                     : callee.function().AddInput("", {part->dtype(), *shape++}));
      }
    }
    return Reassembled(state_, parts);
  }

  // Makes the state general enough to hold `next`. Returns whether that changed it.
  bool Widen(Callee& body, Results& next) {
    const Values witnesses = PartsOf(state_);
    bool changed = false;
    for (size_t i = 0; i < state_.size(); ++i) {
      if (is_fixed_[i] || next[i].is_blocked()) continue;
      if (CatchUpWith(next[i], state_[i], site_, witnesses)) {
        shapes_[i] = ShapesOfParts(state_[i]);
        changed = true;
      } else {
        // The body may start a list afresh, and so give back less than it took.
        CatchUpWith(state_[i], next[i], body.builder(), body.function().inputs());
        changed |= SameKind(state_[i], next[i]) && Admit(shapes_[i], next[i]);
      }
    }
    return changed;
  }

  Results Finish(Callee& body, const Results& next) {
    Callee condition(site_, site_.node().functions[0]);
    const Results test =
        ImportInto(site_, site_.node().functions[0], condition.function(), Enter(condition));
    RequireUnblocked(site_, state_);
    RequireUnblocked(site_, test);
    if (!RequireUnblocked(site_, next)) return {};
    if (test.size() != 1) return site_.Reject("its condition must give one value");
    condition.function().SetOutputs({TruthOf(condition.builder(), site_.ValueOf(test[0]))});

    ops::While op{condition.name(), body.name()};
    for (size_t i = 0; i < state_.size(); ++i) {
      if (is_fixed_[i]) continue;
      if (!SameKind(state_[i], next[i])) return site_.Refuse("its state must keep its types");
      auto shape = shapes_[i].begin();
      for (const Value* part : PartsOf(state_[i])) op.results.push_back({part->dtype(), *shape++});
    }
    Values operands = PartsOf(Carried(state_));
    Values outputs = PartsOf(Carried(next));
    // A While needs an operand even if it only works on variables.
    if (operands.empty()) {
      operands = {site_.Int(0)};
      op.results = {operands[0]->type()};
      condition.function().AddInput("", op.results[0]);
      outputs = {body.function().AddInput("", op.results[0])};
    }
    body.function().SetOutputs(outputs);
    op.has_effects = HasEffects(condition.function()) || HasEffects(body.function());
    site_.Fail(condition.builder().status());
    site_.Fail(body.builder().status());

    const Results last =
        Reassembled(Carried(state_), site_.EmitAll(op, operands, std::ssize(operands)));
    auto carried = last.begin();
    for (size_t i = 0; i < state_.size(); ++i) {
      if (!is_fixed_[i]) state_[i] = *carried++;
    }
    return state_;
  }

  Site& site_;
  Results state_;
  std::vector<bool> is_fixed_;              // A constant that the body passes on: no state at all.
  std::vector<std::vector<Shape>> shapes_;  // Of each state's parts.
};

Results ImportWhile(Site& site) {
  return RequireFunctions(site, 2, 2) ? LoopImporter(site).Run() : Results{};
}

}  // namespace

Operations ControlOperations() {
  return {
      {"If", AtLeast(1), ImportIf, "also StatelessIf, and TensorFlow 1's Switch and Merge"},
      {"Case", AtLeast(1), ImportCase, "also StatelessCase"},
      {"While", AtLeast(0), ImportWhile, "also StatelessWhile, and TensorFlow 1's loop frames"},
  };
}

}  // namespace flatlite::importer
