// Each limit of support/limits.h holds at its value, and refuses just past it.
#include "support/limits.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include "converter/tensorflow/inliner/callees.h"
#include "converter/tensorflow/reader/meta_graph.h"
#include "converter/tensorflow/reader/saved_model.h"
#include "support/text.h"
#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

void ExpectLimitAt(int64_t limit, const std::function<absl::Status(int64_t)>& attempt,
                   std::string_view words) {
  EXPECT_EQ(attempt(limit), absl::OkStatus());
  ExpectError(attempt(limit + 1), kUnsupported, words);
}

// `count` nodes from "x" to "y", each of which `make` makes from its name and its input.
Names Chain(int64_t count, const std::function<std::string(std::string, std::string)>& make) {
  Names nodes;
  for (int64_t i = 1; i <= count; ++i) {
    nodes.push_back(make(i == count ? "y" : Cat('n', i), i == 1 ? "x" : Cat('n', i - 1)));
  }
  return nodes;
}

std::string SineOf(const std::string& name, const std::string& input) {
  return NodeText(name, "Sin", {input});
}

TEST(Limits, NodesAreCountedBeforeCallsAreExpanded) {
  const auto count = [](int64_t nodes) {
    // With its own node and its callee's parameter, a call is 2000. The input is one more.
    int64_t calls = (nodes - 1) / 2000;
    TextModel model{Chain(calls + (nodes - 1) % 2000, [&](const auto& name, const auto& input) {
      return calls-- > 0 ? CallText(name, "f", input) : SineOf(name, input);
    })};
    model.AddFunction("f", Chain(1998, SineOf));
    const auto saved = Must(SavedModel::Open(model.Write()));
    MetaGraph& meta = saved->meta_graph();
    const GraphSignature& signature = meta.signatures()[0];
    return Callees(meta.library())
        .Prepare(meta.graph(), {signature.inputs, signature.outputs})
        .status();
  };
  ExpectLimitAt(limits::kNodes, count, "limit of 2000000 nodes");
}

TEST(Limits, CallsThatDoubleAtEachDepthAreRefusedAtOnce) {
  TextModel model{{CallText("y", "f0", "x")}};
  for (int depth = 0; depth < 100; ++depth) {
    const std::string next = Cat('f', depth + 1);
    model.AddFunction(Cat('f', depth), {CallText("a", next, "x"), CallText("y", next, "a")});
  }
  model.AddFunction("f100", {SineOf("y", "x")});
  ExpectError(TryInline(model.Write()).status(), kUnsupported, "limit of 2000000 nodes");
}

// f(x) is g(x - 1) if x is not zero, and else g(x + 10), down to a g that is `last`.
TextModel BranchesThatShareAFunction(int depth, const std::string& last) {
  TextModel model{{CallText("y", "f0", "x")}};
  for (int i = 0; i < depth; ++i) {
    model.AddFunction(Cat('f', i), {IfText("y", {"x", "x"}, Cat("down", i), Cat("up", i))});
    for (const auto& [side, step] : {std::pair{"down", -1}, {"up", 10}}) {
      model.AddFunction(Cat(side, i),
                        {FloatText("step", step), NodeText("moved", "AddV2", {"x", "step"}),
                         CallText("y", Cat('f', i + 1), "moved")});
    }
  }
  model.AddFunction(Cat('f', depth), {NodeText("y", last, {"x"})});
  return model;
}

TEST(Limits, BranchesThatShareAFunctionDoNotDouble) {
  const Model model = Must(TryConvert(BranchesThatShareAFunction(60, "Neg").Write()));
  EXPECT_LT(model.functions().size(), 10 * 60);
  // It counts down from 10 to 0, again and again.
  for (const int x : {0, 3, 7}) EXPECT_EQ(ResultFor(model, x)[0], -((x + 66 - 60) % 11));
  ExpectError(TryConvert(BranchesThatShareAFunction(60, "NoSuchOp").Write()).status(), kUnsupported,
              "NoSuchOp");
}

TEST(Limits, BranchesThatNeedACopyForEachSizeAreRefused) {
  TextModel model{{CallText("y", "f0", "x")}, {-1}};
  for (int i = 0; i < 40; ++i) {
    model.AddFunction(Cat('f', i), {IfText("y", {"x", "x"}, Cat('g', i), Cat('g', i))});
    model.AddFunction(
        Cat('g', i), {NodeText("fewer", "Unique", {"x"}), CallText("y", Cat('f', i + 1), "fewer")});
  }
  model.AddFunction("f40", {SineOf("y", "x")});
  ExpectError(TryConvert(model.Write()).status(), kUnsupported, "limit of 50000 copies");
}

TEST(Limits, DefaultAttributesThatEveryNodeWouldCopy) {
  const auto inline_nodes = [](int64_t count) {
    const std::string folder = TextModel{Chain(count, SineOf)}.Write();
    std::string text = ContentOf(folder + "/saved_model.pbtxt");
    text.insert(
        text.find("tags:"),
        Cat("stripped_op_list { op { name: 'Sin' output_arg { name: 'y' } ",
            "attr { name: 'note' default_value { s: '", std::string(1 << 20, 'n'), "' } } } } "));
    Must(WriteFileAtomically(folder + "/saved_model.pbtxt", text));
    return TryInline(folder).status();
  };
  ExpectLimitAt(16, inline_nodes, "limit of 16.0 MiB");
}

// Converts and runs `depth` functions, of which each enters the next by `enter`.
absl::Status Nest(int64_t depth, const std::function<std::string(std::string)>& enter) {
  TextModel model{{enter("f1")}};
  model.AddFunction("other", {NodeText("y", "Abs", {"x"})});
  for (int64_t i = 1; i < depth; ++i) model.AddFunction(Cat('f', i), {enter(Cat('f', i + 1))});
  model.AddFunction(Cat('f', depth), {NodeText("y", "Neg", {"x"})});
  const absl::StatusOr<Model> converted = TryConvert(model.Write());
  if (converted.ok()) {
    EXPECT_EQ(ResultFor(*converted, 2), std::vector<double>{-2});
  }
  return converted.status();
}

TEST(Limits, DepthOfCallsAndBranches) {
  const auto call = [](const std::string& callee) { return CallText("y", callee, "x"); };
  const auto branch = [](const std::string& callee) {
    return IfText("y", {"x", "x"}, callee, "other");
  };
  ExpectLimitAt(
      limits::kCallDepth, [&](int64_t depth) { return Nest(depth, call); }, "limit of 256");
  ExpectLimitAt(
      limits::kCallDepth, [&](int64_t depth) { return Nest(depth, branch); }, "limit of 256");
}

TEST(Limits, ConstantThatRepeatsOneValue) {
  const auto read = [](int64_t bytes) {
    return TryInline(TextModel{{ConstText("y", "INT8", {bytes}, "int_val: 1")}}.Write()).status();
  };
  ExpectLimitAt(limits::kExpandedConstantBytes, read, "limit of 1.0 GiB");
}

TEST(Limits, FoldingLeavesALargeResultToBeComputed) {
  const TextModel model{{ConstText("size", "INT32", {2}, "int_val: [32768, 16384]"),
                         FloatText("one", 1), NodeText("y", "Fill", {"size", "one"})}};
  EXPECT_EQ(OperatorsOf(Must(TryConvert(model.Write()))), "fill");
}

absl::Status ConvertInputOfShape(const Ints& shape) {
  return TryConvert(TextModel{{NodeText("y", "Identity", {"x"})}, shape}.Write()).status();
}

TEST(Limits, RankOfInputsAndResults) {
  ExpectLimitAt(
      limits::kRank, [](int64_t rank) { return ConvertInputOfShape(Ints(rank, 1)); }, "limit of 8");
  const auto expand = [](int64_t rank) {
    const Names nodes{IntText("axis", 0), NodeText("y", "ExpandDims", {"x", "axis"})};
    return TryConvert(TextModel{nodes, Ints(rank - 1, 1)}.Write()).status();
  };
  ExpectLimitAt(limits::kRank, expand, "limit of 8");
}

TEST(Limits, DimensionAndElements) {
  ExpectLimitAt(
      limits::kDimension, [](int64_t size) { return ConvertInputOfShape({size}); },
      "limit of 2147483647");
  ExpectLimitAt(
      limits::kElements >> 20,
      [](int64_t rows) {
        return ConvertInputOfShape({rows, 1 << 20});
      },
      "limit of 1099511627776 elements");
}

TEST(Limits, ResultsOfOneNode) {
  const auto unpack = [](int64_t count) {
    const Names nodes{NodeText("y", "Unpack", {"x"}, Attr("num", Cat("i: ", count)))};
    Monitor monitor;
    return Load(TextModel{nodes, {count}}.Write(), {}, monitor, nullptr).status();
  };
  ExpectLimitAt(limits::kResults, unpack, "limit of 65536");
}

TEST(Limits, NothingRecursesOnTheLengthOfAGraph) {
  // The stack has 32 bytes for each node.
  constexpr int kLength = 16'384;
  std::function<void()> work = [] {
    TextModel model{Chain(kLength, SineOf)};
    std::reverse(model.nodes.begin(), model.nodes.end());
    const absl::StatusOr<Model> converted = TryConvert(model.Write());
    ASSERT_EQ(converted.status(), absl::OkStatus());
    float expected = 1;
    for (int i = 0; i < kLength; ++i) expected = std::sin(expected);
    EXPECT_NEAR(ResultFor(*converted, 1)[0], expected, 1e-5);
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, size_t{32} * kLength), 0);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace
}  // namespace flatlite::testing
