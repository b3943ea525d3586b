// Loops change their state where it lies, and that never shows in a result.
#include <gtest/gtest.h>

#include <utility>

#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "runtime/interpreter.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using Numbers = std::vector<double>;

// Counts the updates and concatenations whose result is not where their first operand was.
class CopyCounter final : public RunObserver {
 public:
  void AfterNode(const Node& node, std::span<const Tensor* const> inputs) override {
    const bool writes = node.As<ops::DynamicUpdateSlice>() || node.As<ops::Concat>();
    before_ = writes && node.function().name() != "main" ? inputs[0]->identity() : nullptr;
  }
  void OnValue(const Function& /*function*/, const Value& value, const Tensor& tensor) override {
    if (before_ == nullptr || value.producer() == nullptr) return;
    moves += std::exchange(last_, tensor.identity()) != tensor.identity() ? 1 : 0;
    copies += tensor.identity() != before_ ? 1 : 0;
  }

  int copies = 0;
  int moves = 0;  // To another place than the one before.

 private:
  const void* before_ = nullptr;
  const void* last_ = nullptr;
};

struct LoopRun {
  Numbers a_and_b;
  int copies = 0;
  int moves = 0;
};

// Runs `step`, which sees i, row = [i + 1], at = [i], a = [0,0,0] and b = [7,8,9], and gives the
// next a and b.
LoopRun RunLoop(std::string_view step, int count = 3) {
  constexpr std::string_view kInputs =
      "i = input i32[]\nn = input i32[]\na = input f32[?]\nb = input f32[?]\n";
  const Model model = ModelOf(Cat("function more:\n", kInputs, R"(return less(i, n)
    function write:
      a = input f32[?]
      row = input f32[1]
      at = input i32[1]
      y = dynamic_update_slice(a, row, at)
      return y, y
    function keep:
      a = input f32[?]
      row = input f32[1]
      at = input i32[1]
      return a, row
    function inner:
    )",
                                  kInputs, R"(
      at = reshape(i, [1])
      return add(i, 1), n, dynamic_update_slice(a, add(gather(a, at), 1.0), at), b
    function step:
    )",
                                  kInputs, R"(
      j = add(i, 1)
      row = cast(reshape(j, [1]))
      at = reshape(i, [1])
    )",
                                  step, R"(
    function main:
      count = input i32[]
      i, n, a, b = while(0, count, [0.0,0.0,0.0], [7.0,8.0,9.0]) condition=more body=step results=(i32[], i32[], f32[?], f32[?])
      return concat(a, b))"));
  const std::vector<Tensor> inputs{Tensor::Scalar<int32_t>(count)};
  CopyCounter counter;
  Interpreter interpreter(model, {.observer = &counter});
  LoopRun run{NumbersOf(Must(interpreter.Run(model.signatures()[0], inputs))[0]), counter.copies,
              counter.moves};
  EXPECT_EQ(NumbersOf(Must(interpreter.Run(model.signatures()[0], inputs))[0]), run.a_and_b);
  return run;
}

TEST(InPlace, WritesRowsInOneBuffer) {
  const std::pair<const char*, Numbers> cases[] = {
      {"return j, n, dynamic_update_slice(a, row, at), b", {1, 2, 3, 7, 8, 9}},
      {"y = dynamic_update_slice(a, row, at)\nreturn j, n, y, neg(reshape(y, [3]))",
       {1, 2, 3, -1, -2, -3}},
      {"y = pad(a, mul([[1,1]], minimum(i, 0)))\nreturn j, n, reshape(dynamic_update_slice(y, row, "
       "at), [-1]), b",
       {1, 2, 3, 7, 8, 9}},
      {"y, z = if(not_equal(i, 1), a, row, at) then_branch=write else_branch=keep results=(f32[?], "
       "f32[?])\nreturn j, n, y, z",
       {1, 0, 3, 1, 0, 3}},
      {"k, m, y, z = while(0, j, a, b) condition=more body=inner results=(i32[], i32[], f32[?], "
       "f32[?])\nreturn j, n, y, b",
       {3, 2, 1, 7, 8, 9}},
  };
  for (const auto& [step, expected] : cases) {
    const LoopRun run = RunLoop(step);
    EXPECT_EQ(run.a_and_b, expected) << step;
    EXPECT_EQ(run.copies, 0) << step;
    EXPECT_EQ(run.moves, 1) << step;
  }
}

TEST(InPlace, AppendsWithFewMoves) {
  const LoopRun run = RunLoop("return j, n, concat(a, row), b", 1000);
  Numbers expected(3);
  for (int i = 1; i <= 1000; ++i) expected.push_back(i);
  expected.insert(expected.end(), {7, 8, 9});
  EXPECT_EQ(run.a_and_b, expected);
  EXPECT_EQ(run.copies, 0);
  EXPECT_LE(run.moves, 10);
}

TEST(InPlace, SparesAValueThatIsStillNeeded) {
  const std::pair<const char*, Numbers> cases[] = {
      {"y = dynamic_update_slice(a, row, at)\nreturn j, n, y, neg(a)", {1, 2, 3, -1, -2, 0}},
      {"return j, n, dynamic_update_slice(a, row, at), a", {1, 2, 3, 1, 2, 0}},
      {"return j, n, dynamic_update_slice(b, row, at), b", {7, 8, 3, 7, 8, 9}},
      {"return j, n, b, dynamic_update_slice(a, row, at)", {7, 2, 9, 1, 0, 3}},
      {"y = dynamic_update_slice(a, row, at)\nz = reshape(y, [3])\nreturn j, n, "
       "dynamic_update_slice(y, [5.0], at), z",
       {5, 5, 5, 5, 5, 3}},
      {"y, z = if(less(i, 9), a, row, at) then_branch=write else_branch=keep results=(f32[?], "
       "f32[?])\nreturn j, n, dynamic_update_slice(y, [5.0], at), z",
       {5, 5, 5, 5, 5, 3}},
      {"y, z = if(less(i, 9), a, row, at) then_branch=write else_branch=keep results=(f32[?], "
       "f32[?])\nreturn j, n, y, neg(a)",
       {1, 2, 3, -1, -2, 0}},
      {"k, m, y, z = while(0, j, a, a) condition=more body=inner results=(i32[], i32[], f32[?], "
       "f32[?])\nreturn j, n, y, z",
       {3, 2, 1, 2, 1, 0}},
  };
  for (const auto& [step, expected] : cases) EXPECT_EQ(RunLoop(step).a_and_b, expected) << step;
}

TEST(InPlace, MovesWhatDoesNotStartWithItsOperand) {
  EXPECT_EQ(RunLoop("return j, n, a, concat(b, b)", 1).a_and_b,
            (Numbers{0, 0, 0, 7, 8, 9, 7, 8, 9}));
  EXPECT_EQ(RunLoop("return j, n, a, pad(b, [[1,0]])", 2).a_and_b,
            (Numbers{0, 0, 0, 0, 0, 7, 8, 9}));
  EXPECT_EQ(
      RunLoop("return j, n, a, reshape(concat(reshape(b, [3,1]), reshape(a, [3,1])) axis=1, [6])",
              1)
          .a_and_b,
      (Numbers{0, 0, 0, 7, 0, 8, 0, 9, 0}));
}

}  // namespace
}  // namespace flatlite::testing
