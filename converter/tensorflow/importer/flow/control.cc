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

#include "converter/tensorflow/importer/flow/plain_parts.h"
#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "passes/loops/loop.h"
#include "passes/passes.h"

namespace flatlite::importer {
namespace {

// A function that a node runs, while it is being made.
class Callee {
 public:
  Callee(NodeImporter& in, int source_function)
      : builder_(
            in.parent().model().AddFunction(in.parent().source().functions[source_function].name),
            FoldConstants) {
    builder_.SetOrigin(in.origin());
    // Branches that share a function still double at each depth if their arguments differ.
    constexpr int kMostRepeats = 50'000;
    Made& made = in.parent().State<Made>();
    if (!made.functions.insert(source_function).second && ++made.repeats > kMostRepeats) {
      Refuse(in, "branches and loops are copied for other shapes or constants past the limit of ",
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

// Failures become the node's, and then give nothing.
Results ImportInto(NodeImporter& in, int source_function, Function& into,
                   const Results& arguments) {
  if (!in.ok()) return {};
  absl::StatusOr<Results> results = in.parent().ImportFunction(source_function, into, arguments);
  if (!results.ok()) in.Fail(results.status());
  return std::move(results).value_or(Results{});
}

bool RequireFunctions(NodeImporter& in, size_t least, size_t most) {
  const std::vector<int>& functions = in.node().functions;
  const auto exists = [&](int index) {
    return index >= 0 && index < std::ssize(in.parent().source().functions);
  };
  if (functions.size() < least || functions.size() > most ||
      !std::all_of(functions.begin(), functions.end(), exists)) {
    Reject(in, "it lacks its functions");
  }
  return in.ok();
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

Branch BranchOf(NodeImporter& in, int source_function) {
  return {source_function, [&in, source_function](Builder& builder, const Results& arguments) {
            return ImportInto(in, source_function, builder.function(), arguments);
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

bool RequireResults(NodeImporter& in, const Choice& choice) {
  RequireUnblocked(in, choice.results[0]);
  return RequireUnblocked(in, choice.results[1]);
}

// Empty after a failure, other than results that are blocked.
std::optional<Choice> MakeChoice(NodeImporter& in, const Results& arguments, const Branch& if_true,
                                 const Branch& if_false) {
  Callee callees[] = {{in, if_true.source_function}, {in, if_false.source_function}};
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
  if (!in.ok()) return std::nullopt;
  if (!RequireResults(in, choice)) return choice;
  if (results[0].size() != results[1].size()) {
    Reject(in, "its branches differ in results");
    return std::nullopt;
  }
  for (size_t i = 0; i < results[0].size(); ++i) {
    // Giving the second list rows may make it uneven, so the first is updated once more.
    for (const int side : {0, 1, 0}) {
      CatchUpWith(results[1 - side][i], results[side][i], callees[side].builder(),
                  callees[side].function().inputs());
    }
    if (!SameKind(results[0][i], results[1][i])) {
      Refuse(in, "its branches must give the same types, and no variable or table");
    }
  }
  for (Callee& callee : callees) in.Fail(callee.builder().status());
  if (!in.ok()) return std::nullopt;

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

Results EmitChoice(NodeImporter& in, Builder& builder, Value* condition, const Results& arguments,
                   const Branch& if_true, const Branch& if_false) {
  if (!in.ok() || !builder.ok()) return {};
  if (const Tensor* known = condition->constant()) {
    return (known->IntAt(0) != 0 ? if_true : if_false).make(builder, arguments);
  }
  Choices& choices = in.parent().State<Choices>();
  const std::optional<std::string> form = FormOf(arguments);
  const std::string key =
      Cat(Ints{if_true.source_function, if_true.cases, if_false.source_function, if_false.cases},
          form.value_or(""));
  const auto made = form ? choices.find(key) : choices.end();
  const std::optional<Choice> choice =
      made != choices.end() ? made->second : MakeChoice(in, arguments, if_true, if_false);
  if (!choice) return {};
  if (form) choices.try_emplace(key, *choice);
  if (!in.ok() || !RequireResults(in, *choice)) return {};

  Values operands{condition};
  for (Value* part : PartsOf(arguments)) {
    if (part->constant() == nullptr) operands.push_back(part);
  }
  return Reassembled(choice->results[0],
                     builder.EmitAll(choice->op, operands, std::ssize(choice->op.results)));
}

Results ImportIf(NodeImporter& in) {
  if (!RequireFunctions(in, 2, 2)) return {};
  const Results arguments(in.imported().begin() + 1, in.imported().end());
  return EmitChoice(in, in, TruthOf(in, in.Input(0)), arguments,
                    BranchOf(in, in.node().functions[0]), BranchOf(in, in.node().functions[1]));
}

// Halves the cases in [first, end) until one is left. The first argument is the case's number.
Branch CasesBetween(NodeImporter& in, int first, int end) {
  return {in.node().functions[first],
          [&in, first, end](Builder& builder, const Results& all) {
            if (end - first == 1) {
              return ImportInto(in, in.node().functions[first], builder.function(),
                                Results(all.begin() + 1, all.end()));
            }
            const int middle = first + (end - first) / 2;
            Value* is_low = builder.Binary(ops::Binary::kLess, all[0].value, builder.Int(middle));
            return EmitChoice(in, builder, is_low, all, CasesBetween(in, first, middle),
                              CasesBetween(in, middle, end));
          },
          end - first};
}

Results ImportCase(NodeImporter& in) {
  if (!RequireFunctions(in, 1, INT32_MAX)) return {};
  const int count = static_cast<int>(in.node().functions.size());
  // A number out of range takes the last case.
  const Expr number = in(in.Reshape(in.IndexInput(0), Ints{}));
  Results all = in.imported();
  all[0] = in.Select(number < 0, in.Int(count), number);
  return in.ok() ? CasesBetween(in, 0, count).make(in, all) : Results{};
}

// The body is imported for the state's initial shapes, and then again for more general ones, until
// its output shapes match its input shapes.
class LoopImporter {
 public:
  explicit LoopImporter(NodeImporter& in) : in_(in), state_(in.imported()) {
    const SourceFunction& body = in.parent().source().functions[in.node().functions[1]];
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
    while (in_.ok()) {
      Callee body(in_, in_.node().functions[1]);
      Results next = ImportInto(in_, in_.node().functions[1], body.function(), Enter(body));
      if (in_.ok() && next.size() != state_.size()) Reject(in_, "its body changes its state");
      if (!in_.ok()) break;
      if (!Widen(body, next)) return Finish(body, next);
      if (++in_.parent().State<Retries>().count > kMostRetries) {
        Refuse(in_, "the shapes in the model's loops are past the limit of ", kMostRetries,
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
      if (CatchUpWith(next[i], state_[i], in_, witnesses)) {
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
    Callee condition(in_, in_.node().functions[0]);
    const Results test =
        ImportInto(in_, in_.node().functions[0], condition.function(), Enter(condition));
    RequireUnblocked(in_, state_);
    RequireUnblocked(in_, test);
    if (!RequireUnblocked(in_, next)) return {};
    if (test.size() != 1) return Reject(in_, "its condition must give one value");
    condition.function().SetOutputs({TruthOf(condition.builder(), in_.ValueOf(test[0]))});

    ops::While op{condition.name(), body.name()};
    for (size_t i = 0; i < state_.size(); ++i) {
      if (is_fixed_[i]) continue;
      if (!SameKind(state_[i], next[i])) return Refuse(in_, "its state must keep its types");
      auto shape = shapes_[i].begin();
      for (const Value* part : PartsOf(state_[i])) op.results.push_back({part->dtype(), *shape++});
    }
    Values operands = PartsOf(Carried(state_));
    Values outputs = PartsOf(Carried(next));
    // A While needs an operand even if it only works on variables.
    if (operands.empty()) {
      operands = {in_.Int(0)};
      op.results = {operands[0]->type()};
      condition.function().AddInput("", op.results[0]);
      outputs = {body.function().AddInput("", op.results[0])};
    }
    body.function().SetOutputs(outputs);
    op.has_effects = HasEffects(condition.function()) || HasEffects(body.function());
    in_.Fail(condition.builder().status());
    in_.Fail(body.builder().status());

    const Results last =
        Reassembled(Carried(state_), in_.EmitAll(op, operands, std::ssize(operands)));
    auto carried = last.begin();
    for (size_t i = 0; i < state_.size(); ++i) {
      if (!is_fixed_[i]) state_[i] = *carried++;
    }
    return state_;
  }

  NodeImporter& in_;
  Results state_;
  // A constant that the body passes on unchanged, so it needs no state.
  std::vector<bool> is_fixed_;
  std::vector<std::vector<Shape>> shapes_;  // Of each state's parts.
};

Results ImportWhile(NodeImporter& in) {
  return RequireFunctions(in, 2, 2) ? LoopImporter(in).Run() : Results{};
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
