#include "passes/loops/loops.h"

#include <gtest/gtest.h>

#include <string>

#include "graph/ops/control.h"
#include "passes/loops/loop.h"
#include "passes/loops/rows.h"
#include "passes/passes.h"
#include "support/limits.h"
#include "tests/passes/expect_rewrite.h"
#include "tests/passes/loop_text.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

Pass Optimizing(Unrolling unrolling) {
  return [unrolling](Model& model) {
    Monitor monitor;
    return OptimizeControlFlow(model, unrolling, monitor);
  };
}

// The operators of the main function, with those of a loop's body and its number of states.
std::string OutlineOf(const Function& function) {
  std::vector<std::string> words;
  for (const Node& node : function.nodes()) {
    words.emplace_back(node.op().name());
    if (const auto* loop = node.As<ops::While>()) {
      words.back() += Cat(node.input_count(), '{',
                          OutlineOf(*function.model().FindFunction(loop->body.name)), '}');
    }
  }
  return Join(words, " ");
}

std::string Optimized(const LoopParts& loop, Unrolling unrolling = Unrolling::kNone) {
  const Model model = ExpectKeepsNumbers(Optimizing(unrolling), loop.Text());
  return OutlineOf(model.FunctionOf(model.signatures()[0]));
}

constexpr std::string_view kVector = "x = input f32[4];";
constexpr LoopState kSine{"h", "f32[4]", "x", "sin(h)"};

TEST(Loops, CountsTripsOnlyWhereTheyAreCertain) {
  struct Count {
    std::string_view first, next, test;
    std::optional<int64_t> trips;
  };
  const Count counts[] = {
      {"0", "add(i, 1)", "less(i, 3)", 3},
      {"1", "add(2, i)", "less_equal(i, 7)", 4},
      {"9", "sub(i, 2)", "greater(i, 0)", 5},
      {"9", "add(i, -3)", "less_equal(0, i)", 4},
      {"5", "add(i, 1)", "less(i, 3)", 0},
      {"0", "add(i, 1)", "logical_and(less(i, 9), greater(4, i))", 4},
      {"0", "add(i, 1)", "logical_or(less(i, 9), less(i, 4))", std::nullopt},
      {"0", "add(i, 1)", "not_equal(i, 3)", std::nullopt},
      {"0", "sub(i, 1)", "less(i, 3)", std::nullopt},
      {"0", "sub(1, i)", "less(i, 3)", std::nullopt},
      {"1", "mul(i, 2)", "less(i, 9)", std::nullopt},
      {"0", "add(i, 2)", "less(i, 2147483647)", std::nullopt},
      {"n", "add(i, 1)", "less(i, 3)", std::nullopt},
  };
  for (const Count& count : counts) {
    Model model = ModelOf(LoopParts{.before = "n = input i32[];",
                                    .results = "i_last",
                                    .test = count.test,
                                    .counter = {"i", "i32[]", count.first, count.next}}
                              .Text());
    Function& main = *model.FindFunction("main");
    EXPECT_EQ(Loop(main, *main.last_node()).TripCount(), count.trips) << count.next << count.test;
  }
}

TEST(Loops, DropsUnusedAndConstantState) {
  EXPECT_EQ(Optimized({kVector, {kSine, {"g", "f32[4]", "x", "cos(g)"}}, "h_last"}),
            "while2{add sin}");
  EXPECT_EQ(Optimized({kVector,
                       {{"h", "f32[4]", "x", "pow(abs(h), c)"}, {"c", "f32[]", "0.3", "c"}},
                       "h_last"}),
            "while2{add abs pow}");
  // This one reaches the result only in a later iteration.
  EXPECT_EQ(
      Optimized(
          {kVector, {{"h", "f32[4]", "x", "add(h, g)"}, {"g", "f32[4]", "x", "cos(g)"}}, "h_last"}),
      "while3{add add cos}");
}

TEST(Loops, MergesStateOnlyIfItStartsAndGoesOnAlike) {
  const auto with = [](LoopState other) {
    return Optimized(
        {kVector, {{"h", "f32[4]", "x", "s"}, other}, "h_last", "s = sin(mul(h, g));"});
  };
  EXPECT_EQ(with({"g", "f32[4]", "x", "s"}), "while2{mul sin add}");
  EXPECT_EQ(with({"g", "f32[4]", "neg(x)", "s"}), "neg while3{mul sin add}");
  EXPECT_EQ(with({"g", "f32[4]", "x", "g"}), "while3{mul sin add}");
  EXPECT_EQ(Optimized({kVector,
                       {kSine, {"j", "i32[]", "0", "add(j, 1)"}},
                       "h_last, j_last",
                       "",
                       "logical_and(less(i, 3), less(j, 3))"}),
            "while2{add sin}");
  EXPECT_EQ(Optimized({kVector, {kSine, {"j", "i32[]", "0", "add(j, 2)"}}, "h_last, j_last"}),
            "while3{add sin add}");
}

TEST(Loops, KeepsOnlyTheLastRowIfNoOtherIsRead) {
  const auto writes_rows = [](std::string_view results, std::string_view row,
                              std::string_view test) {
    const std::string next =
        Cat("dynamic_update_slice(rows, expand_dims(s, 0), pack(", row, ", 0))");
    const LoopParts loop{"x = input f32[4]; zeros = constant f32[3,4] [0];",
                         {{"h", "f32[4]", "x", "s"}, {"rows", "f32[3,4]", "zeros", next}},
                         results,
                         "s = sin(h);",
                         test};
    return Optimized(loop).find("dynamic_update_slice") != std::string::npos;
  };
  const std::string last = "strided_slice(rows_last, [-1], [0], [1]) shrink_mask=1";
  EXPECT_FALSE(writes_rows(last, "i", "less(i, 3)"));
  EXPECT_TRUE(writes_rows(last, "i", "less(i, 2)"));
  EXPECT_TRUE(writes_rows(last, "sub(2, i)", "less(i, 3)"));
  EXPECT_TRUE(writes_rows("rows_last, " + last, "i", "less(i, 3)"));
  EXPECT_TRUE(
      writes_rows("strided_slice(rows_last, [1], [2], [1]) shrink_mask=1", "i", "less(i, 3)"));
}

TEST(Loops, DerivesARecordOnlyIfTheBodyRuns) {
  LoopParts loop{
      kVector,
      {{"h", "f32[4]", "x", "s"}, {"r", "f32[1,4]", "[[0.0,0.0,0.0,0.0]]", "expand_dims(s, 0)"}},
      "r_last",
      "s = sin(h);"};
  EXPECT_EQ(Optimized(loop), "while2{sin add} reshape");
  loop.test = "greater(sum(h, [0]), 9.0)";
  EXPECT_EQ(Optimized(loop), "while2{sin reshape}");
}

TEST(Loops, HoistsWhatCouldFailOnlyIfTheBodyRuns) {
  LoopParts loop{"x = input f32[4]; k = input i32[];",
                 {{"h", "f32[4]", "x", "add(mul(h, exp(c)), gather(c, j))"},
                  {"c", "f32[4]", "x", "c"},
                  {"j", "i32[]", "k", "j"}},
                 "h_last"};
  EXPECT_EQ(Optimized(loop), "exp gather while4{add mul add}");
  loop.test = "less(i, j)";
  EXPECT_EQ(Optimized(loop), "exp while5{add mul gather add}");
}

TEST(Loops, HoistsNoReadOfAVariable) {
  const LoopParts loop{
      "x = input f32[4]; assign_variable(var_handle() name=v, x);",
      {{"h", "f32[4]", "x", "add(h, read)"}, {"v", "handle[]", "var_handle() name=v", "v"}},
      "h_last",
      "read = read_variable(v) results=(f32[4]); assign_variable(v, sin(read));"};
  std::string text = loop.Text();
  text.insert(text.find(" condition="), " has_effects=true");
  const Model model = ExpectKeepsNumbers(Optimizing(Unrolling::kNone), text);
  EXPECT_EQ(OutlineOf(*model.FindFunction("body")), "read_variable sin assign_variable add add");
}

TEST(Loops, ProjectsAllRowsBeforeTheLoop) {
  const auto with = [](std::string_view next, std::string_view rows = "f32[3,n,4]") {
    const std::string before = Cat("x = input ", rows, "; first = input f32[n,4];");
    return Optimized({before,
                      {{"h", "f32[n,4]", "first", next}, {"rows", rows, "x", "rows"}},
                      "h_last",
                      "w = constant f32[4,4] random; row = gather(rows, i);"});
  };
  EXPECT_EQ(with("mul(h, fully_connected(tanh(row), w))"),
            "tanh fully_connected while3{add gather mul}");
  EXPECT_EQ(with("fully_connected(mul(h, row), w)"), "while3{gather add mul fully_connected}");
  EXPECT_EQ(with("mul(h, tanh(row))"), "while3{gather add tanh mul}");
  EXPECT_EQ(with("mul(h, fully_connected(row, w))", "f32[9,n,4]"),
            "while3{gather add fully_connected mul}");
  EXPECT_EQ(with("mul(h, fully_connected(reverse(row, [0]), w))"),
            "while3{gather add reverse fully_connected mul}");
}

TEST(Loops, ConvolvesAllRowsAsOneBatch) {
  EXPECT_EQ(Optimized({"x = input f32[3,2,4,4,2]; first = input f32[2,4,4,3];",
                       {{"h", "f32[2,4,4,3]", "first", "mul(h, conv2d(gather(rows, i), w))"},
                        {"rows", "f32[3,2,4,4,2]", "x", "rows"}},
                       "h_last",
                       "w = constant f32[3,1,1,2] random;"}),
            "reshape conv2d reshape while3{add gather mul}");
}

TEST(Loops, UnrollsKnownLengths) {
  EXPECT_EQ(Optimized({kVector, {kSine}, "h_last"}, Unrolling::kModest), "sin sin sin");
  EXPECT_EQ(Optimized({kVector, {kSine}, "h_last", "", "less(i, 1)"}), "sin");
  EXPECT_EQ(Optimized({kVector, {kSine}, "h_last", "", "less(i, 0)"}), "");
  EXPECT_EQ(Optimized({kVector, {kSine}, "h_last", "", "not_equal(i, 3)"}, Unrolling::kAll),
            "while2{add sin}");
  EXPECT_EQ(Optimized({kVector, {kSine}, "h_last", "", "less(i, 10001)"}, Unrolling::kModest),
            "while2{add sin}");

  Model vast = ModelOf(
      LoopParts{kVector, {kSine}, "h_last", "", Cat("less(i, ", limits::kNodes / 2, ")")}.Text());
  ExpectError(Optimizing(Unrolling::kAll)(vast), absl::StatusCode::kUnimplemented,
              "Leave out --unroll");
}

TEST(Loops, UnrollingDecidesBranchesAndJoinsRows) {
  const LoopParts loop{
      "x = input f32[3,4];",
      {{"from", "f32[3,4]", "x", "from"},
       {"to", "f32[3,4]", "x", "dynamic_update_slice(to, expand_dims(row, 0), pack(i, 0))"}},
      "to_last",
      "row = if(less(i, 1), gather(from, i)) then_branch=a else_branch=b results=(f32[4]);"};
  const Model model = ExpectKeepsNumbers(Optimizing(Unrolling::kAll),
                                         "function a:; x = input f32[4]; return sin(x); function "
                                         "b:; x = input f32[4]; return cos(x);" +
                                             loop.Text());
  EXPECT_EQ(OperatorsOf(model), "unpack sin cos cos pack");
}

TEST(Loops, TwoLoopsThatShareABodyAreChangedApart) {
  std::string text =
      LoopParts{kVector, {{"h", "f32[4]", "x", "sin(mul(h, c))"}, {"c", "f32[]", "2.0", "c"}}, "b"}
          .Text();
  text.insert(
      text.rfind("return"),
      "a, b, c = while(0, h_last, 3.0) condition=test body=body results=(i32[], f32[4], f32[]);");
  const Model model = ExpectKeepsNumbers(Optimizing(Unrolling::kNone), text);
  EXPECT_EQ(OutlineOf(*model.FindFunction("main")), "while2{add mul sin} while2{add mul sin}");
}

TEST(Loops, RowRulesAndTheirGuards) {
  const Pass rules = [](Model& model) {
    return Rewrite(*model.functions()[0], RowRules(), FoldConstants).status();
  };
  const std::string rows = "x = input f32[2,3]; a = input f32[1,3]; b = input f32[1,3];";
  const std::string sum =
      "x = input f32[2,3]; w = constant f32[3,3] random; p = fully_connected(x, w);";
  ExpectOperators(
      rules,
      {
          {"all is overwritten", rows + "return neg(dynamic_update_slice(a, b, [0,0]))", "neg"},
          {"every row is written",
           rows + "return dynamic_update_slice(dynamic_update_slice(x, a, [1,0]), b, [0,0])",
           "concat"},
          {"one row twice",
           rows + "return dynamic_update_slice(dynamic_update_slice(x, a, [1,0]), b, [5,0])",
           kUnchanged},
          {"one row of a computed buffer", rows + "return dynamic_update_slice(neg(x), b, [0,0])",
           kUnchanged},
          {"a repeated test", "x = input bool[]; return logical_and(x, x), logical_not(x)",
           "logical_not"},
          {"a bias after a sum", sum + "return add(add(x, p), [1.0,2.0,3.0])",
           "fully_connected add"},
          {"a product that is used again", sum + "return add(add(x, p), [1.0,2.0,3.0]), p",
           kUnchanged},
          {"a sum that is used again", sum + "s = add(x, p); return add(s, [1.0,2.0,3.0]), s",
           kUnchanged},
          {"a shift of each row", sum + "return add(add(x, p), [[1.0],[2.0]])", kUnchanged},
          {"zeros of a computed shape", "x = input f32[n]; return zeros_like(sin(x))",
           "sin shape fill"},
          {"zeros like a value that is needed",
           "x = input f32[n]; s = sin(x); return zeros_like(s), s", kUnchanged},
      });
}

TEST(Loops, DropsOnlyTheBoundsThatACounterNeverMeets) {
  const auto keeps = [](std::string_view kind, int bound) {
    const std::string next = Cat("add(h, cast(", kind, "(i, ", bound, ")) to=f32)");
    return Optimized({kVector, {{"h", "f32[4]", "x", next}}, "h_last"}).find(kind) !=
           std::string::npos;
  };
  EXPECT_FALSE(keeps("maximum", 0));
  EXPECT_FALSE(keeps("minimum", 2));
  EXPECT_TRUE(keeps("maximum", 1));
  EXPECT_TRUE(keeps("minimum", 1));
}

TEST(Loops, UnpacksRowsOnlyIfMostAreTaken) {
  const Pass unpack = [](Model& model) { return UnpackGatheredRows(*model.functions()[0]); };
  ExpectOperators(
      unpack, {
                  {"most", "x = input f32[3,2]; return gather(x, 2), gather(x, 0)", "unpack"},
                  {"few", "x = input f32[9,2]; return gather(x, 2), gather(x, 0)", kUnchanged},
                  {"columns", "x = input f32[3,3]; return gather(x, 2) axis=1, gather(x, 0) axis=1",
                   kUnchanged},
              });
}

}  // namespace
}  // namespace flatlite::testing
