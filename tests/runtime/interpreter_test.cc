#include "runtime/interpreter.h"

#include <gtest/gtest.h>

#include "runtime/node_runner.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

Tensor FloatVector(const std::vector<float>& values) {
  return Tensor::Of<float>({std::ssize(values)}, values);
}

// Keeps one interpreter from call to call.
class KeptInterpreter {
 public:
  explicit KeptInterpreter(std::string_view text, const InterpreterOptions& options = {})
      : model(ModelOf(text)), interpreter(model, options) {}

  absl::StatusOr<std::span<const Tensor>> Try(const std::vector<Tensor>& inputs,
                                              std::string_view signature = "") {
    return interpreter.Run(*Must(model.FindSignature(signature)), inputs);
  }
  std::vector<double> Numbers(const std::vector<Tensor>& inputs, std::string_view signature = "") {
    return NumbersOf(Must(Try(inputs, signature))[0]);
  }

  Model model;
  Interpreter interpreter;
};

using Reals = std::vector<double>;

TEST(Interpreter, RunsAChainInTwoBlocksAndReshapesInPlace) {
  KeptInterpreter kept("x = input f32[n,256]\nreturn abs(reshape(neg(abs(neg(x))), [-1]))");
  const std::vector<Ints> dims{{2, 256}};
  const MemoryPlan plan = Must(kept.interpreter.Plan(kept.model.signatures()[0], dims));
  EXPECT_EQ(plan.arena_bytes, 2 * 2048);
  EXPECT_EQ(plan.blocks.size(), 4);
}

TEST(Interpreter, PlansAgainForANewShape) {
  KeptInterpreter kept("x = input f32[n]\nreturn add(x, cast(shape(x)))");
  EXPECT_EQ(kept.Numbers({FloatVector({1})}), Reals{2});
  EXPECT_EQ(kept.Numbers({FloatVector({1, 2, 3})}), (Reals{4, 5, 6}));
  EXPECT_EQ(kept.Numbers({FloatVector({})}), Reals{});
}

TEST(Interpreter, SizesResultsThatDependOnData) {
  KeptInterpreter kept("x = input f32[4]\nreturn neg(gather_nd(x, where(greater(x, 0.0))))");
  EXPECT_EQ(kept.Numbers({FloatVector({1, -2, 3, -4})}), (Reals{-1, -3}));
  EXPECT_EQ(kept.Numbers({FloatVector({-1, -2, -3, -4})}), Reals{});
  EXPECT_EQ(kept.Numbers({FloatVector({1, 2, 3, -4})}), (Reals{-1, -2, -3}));
}

TEST(Interpreter, RefusesInputsThatDoNotFit) {
  KeptInterpreter kept("x = input f32[2]\nreturn x");
  ExpectError(kept.Try({FloatVector({1})}).status(), absl::StatusCode::kInvalidArgument,
              "'x' is float32[2], not float32[1]");
  ExpectError(kept.Try({}).status(), absl::StatusCode::kInvalidArgument, "takes 1 input");
}

TEST(Interpreter, TakesItsOwnOutputsAsInputs) {
  KeptInterpreter kept("x = input f32[3]\nreturn reverse(x, [0])");
  const Tensor first = Must(kept.Try({FloatVector({1, 2, 3})}))[0];
  EXPECT_EQ(kept.Numbers({first}), (Reals{1, 2, 3}));
}

TEST(Interpreter, RunsBranchesOfDifferentShapes) {
  KeptInterpreter kept(R"(
    function longer:
      x = input f32[1]
      return concat(x, x)
    function same:
      x = input f32[1]
      return x
    function main:
      x = input f32[1]
      return neg(if(greater(x, 0.0), x) then_branch=longer else_branch=same results=(f32[?])))");
  EXPECT_EQ(kept.Numbers({FloatVector({2})}), (Reals{-2, -2}));
  EXPECT_EQ(kept.Numbers({FloatVector({-2})}), Reals{2});
}

std::string LoopText(std::string_view next_a_and_b) {
  return Cat(R"(
    function more:
      count = input i32[]
      a = input f32[?]
      b = input f32[?]
      return not_equal(count, 0)
    function step:
      count = input i32[]
      a = input f32[?]
      b = input f32[?]
      return sub(count, 1), )",
             next_a_and_b, R"(
    function main:
      count = input i32[]
      c, a, b = while(count, [1.0], [2.0]) condition=more body=step results=(i32[], f32[?], f32[?])
      return concat(a, b))");
}

TEST(Interpreter, RunsLoopsThatSwapOrGrowTheirState) {
  EXPECT_EQ(KeptInterpreter(LoopText("b, a")).Numbers({Tensor::Scalar(3)}), (Reals{2, 1}));
  EXPECT_EQ(KeptInterpreter(LoopText("b, add(a, b)")).Numbers({Tensor::Scalar(4)}), (Reals{8, 13}));
  KeptInterpreter growing(LoopText("b, concat(a, b)"));
  EXPECT_EQ(growing.Numbers({Tensor::Scalar(2)}), (Reals{1, 2, 2, 1, 2}));
  EXPECT_EQ(growing.Numbers({Tensor::Scalar(0)}), (Reals{1, 2}));
}

TEST(Interpreter, BoundsAndCancelsLoops) {
  KeptInterpreter bounded(LoopText("a, b"), {.max_loop_iterations = 5});
  EXPECT_TRUE(bounded.Try({Tensor::Scalar(5)}).ok());
  ExpectError(bounded.Try({Tensor::Scalar(6)}).status(), absl::StatusCode::kUnimplemented,
              "limit of 5 iterations");

  struct Canceller : RunObserver {
    void BeforeNode(const Node& /*node*/) override { cancel = ++nodes > 100; }
    int nodes = 0;
    std::atomic<bool> cancel = false;
  } canceller;
  KeptInterpreter endless(LoopText("a, b"), {.observer = &canceller, .cancel = &canceller.cancel});
  ExpectError(endless.Try({Tensor::Scalar(-1)}).status(), absl::StatusCode::kCancelled,
              "cancelled");
}

TEST(Interpreter, BoundsMemory) {
  KeptInterpreter kept("size = input i32[1]\nreturn fill(size, 1.0)", {.max_tensor_bytes = 4000});
  EXPECT_TRUE(kept.Try({Tensor::Of<int32_t>({1}, {1000})}).ok());
  ExpectError(kept.Try({Tensor::Of<int32_t>({1}, {1001})}).status(),
              absl::StatusCode::kUnimplemented, "above the limit");
}

TEST(Interpreter, ComputesNoLargeConstantWhilePlanning) {
  const auto planned_blocks = [](int count) {
    KeptInterpreter kept(Cat("return fill([", count, "], 1.0)"));
    const MemoryPlan plan = Must(kept.interpreter.Plan(kept.model.signatures()[0], {}));
    EXPECT_EQ(kept.Numbers({}), Reals(count, 1));
    return plan.blocks.size();
  };
  EXPECT_EQ(planned_blocks(65536), 0);
  EXPECT_EQ(planned_blocks(65537), 1);
}

TEST(Interpreter, DoesNotTrustTheDeclaredShapeOfStrings) {
  KeptInterpreter kept(R"(
    words = var_handle() name=words
    assign_variable(words, ["a", "b"])
    read = read_variable(words) results=(string[4096])
    return equal(read, "a"))");
  ExpectError(kept.Try({}).status(), absl::StatusCode::kDataLoss, "is declared as [4096]");
}

TEST(Interpreter, SharesVariablesBetweenSignaturesUntilReset) {
  KeptInterpreter kept(R"(
    function start:
      assign_variable(var_handle() name=total, [10.0])
    function add:
      x = input f32[1]
      call_once() initializer=start
      total = var_handle() name=total
      before = read_variable(total) results=(f32[1])
      assign_variable(total, add(before, x))
      return before
    function peek:
      return read_variable(var_handle() name=total) results=(f32[1])
    signature add = add(x) -> (before)
    signature peek = peek() -> (total))");
  ExpectError(kept.Try({}, "peek").status(), absl::StatusCode::kDataLoss, "'total' is read before");
  EXPECT_EQ(kept.Numbers({FloatVector({1})}), Reals{10});
  EXPECT_EQ(kept.Numbers({FloatVector({2})}), Reals{11});
  EXPECT_EQ(kept.Numbers({}, "peek"), Reals{13});
  kept.interpreter.ResetState();
  EXPECT_EQ(kept.Numbers({FloatVector({1})}), Reals{10});
}

TEST(Interpreter, LooksUpBothWays) {
  KeptInterpreter kept(R"(
    words = input string[3]
    ids = hash_table() id=1
    names = hash_table() id=2 key_type=i64 value_type=string
    table_import(ids, ["red", "blue"], i64[2]=[4, 5])
    table_import(names, i64[1]=[5], ["bleu"])
    found = table_find(ids, words, i64[]=[-1])
    return found, table_find(names, found, "?"), table_size(ids))");
  const std::vector<std::string_view> words{"blue", "green", "red"};
  const std::vector<std::string_view> names{"bleu", "?", "?"};
  const auto outputs = Must(kept.Try({Tensor::OfStrings({3}, words)}));
  EXPECT_EQ(outputs[0].ToInts(), (Ints{5, -1, 4}));
  ExpectClose(outputs[1], Tensor::OfStrings({3}, names));
  EXPECT_EQ(outputs[2].ToInts(), Ints{2});
}

TEST(NodeRunner, GivesResultsThatOutliveLaterRuns) {
  const Model model = ModelOf("x = input f32[n]\nreturn sub(10.0, x)");
  NodeRunner runner(model.functions()[0]->nodes().front());
  const Tensor first = Must(runner.Run(std::vector{FloatVector({1, 2})}))[0];
  const Tensor second = Must(runner.Run(std::vector{FloatVector({3, 4})}))[0];
  EXPECT_EQ(NumbersOf(first), (Reals{9, 8}));
  EXPECT_EQ(NumbersOf(second), (Reals{7, 6}));
}

}  // namespace
}  // namespace flatlite::testing
