#include "converter/tensorflow/inliner/inliner.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "converter/tensorflow/inliner/vocabulary.h"
#include "support/output_file.h"
#include "support/text.h"
#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using Results = std::vector<double>;

// Each node of the first function, as "layer:operation".
std::string LayersOf(const SourceGraph& graph) {
  Names layers;
  for (const SourceNode& node : graph.functions[0].nodes) {
    layers.push_back(Cat(node.origin->layer, ':', node.op));
  }
  return Join(layers, " ");
}

TEST(Inliner, ExpandsEachCallAfreshAndDropsWhatOnlyChecks) {
  TextModel model{{CallText("first/PartitionedCall", "f", "x"),
                   NodeText("check", "Assert", {"x", "x"}),
                   NodeText("second", "f", {"first/PartitionedCall", "^check"}),
                   NodeText("y", "StopGradient", {"second"})}};
  model.AddFunction("f", {NodeText("unused", "ReadFile", {"ghost"}), NodeText("y", "Sin", {"x"})});
  model.AddFunction("unused", {CallText("y", "unused", "x")});
  EXPECT_EQ(LayersOf(Must(TryInline(model.Write()))), "x:_Argument first/y:Sin second/y:Sin");
}

TEST(Inliner, RefusesMalformedGraphsWithTheirNode) {
  const std::pair<Names, std::string_view> graphs[] = {
      {{NodeText("y", "Sin", {"ghost"})}, "'y' (Sin): it needs 'ghost'"},
      {{NodeText("y", "Sin", {"x", "^ghost"})}, "'y' (Sin): it needs 'ghost'"},
      {{NodeText("a", "Switch", {"x", "x"}), NodeText("y", "Sin", {"a:2"})}, "no such output"},
      {{NodeText("a", "Sin", {"y"}), NodeText("y", "Sin", {"a"})}, "cycle"},
      {{NodeText("y", "Sin", {"x"}), NodeText("y", "Cos", {"x"})}, "same name"},
      {{NodeText("y", "Identity")}, "'y' (Identity) cannot have 0 inputs"},
      {{NodeText("y", "_Variable")}, "no TensorFlow operation"},
      {{CallText("y", "nowhere", "x")}, "lacks the function 'nowhere'"},
      {{IfText("y", {"x"}, "f", "f")}, "passes 0 arguments"},
      {{ConstText("y", "FLOAT", {2}, "tensor_content: 'abc'")}, "stored in 3 bytes"},
      {{ConstText("y", "FLOAT", {-2}, "")}, "negative dimension"},
      {{NodeText("z", "Sin", {"x"})}, "no tensor 'y:0'"},
  };
  for (const auto& [nodes, words] : graphs) {
    TextModel model{nodes};
    model.AddFunction("f", {NodeText("y", "Sin", {"x"})});
    ExpectError(TryInline(model.Write()).status(), kDamaged, words);
  }
}

TEST(Inliner, RefusesRecursionAndUnfedPlaceholders) {
  TextModel recursive{{CallText("y", "f", "x")}};
  recursive.AddFunction("f", {IfText("y", {"x", "x"}, "g", "g")});
  recursive.AddFunction("g", {CallText("y", "f", "x")});
  ExpectError(TryInline(recursive.Write()).status(), kUnsupported, "'f' is recursive");

  const TextModel unfed{{NodeText("keep", "Placeholder"), NodeText("y", "Mul", {"x", "keep"})}};
  ExpectError(TryInline(unfed.Write()).status(), kUnsupported, "--cut-input NAME=keep");
}

TEST(Inliner, CutsInsideACall) {
  const std::string real = Attr("dtype", "type: DT_FLOAT");
  TextModel model{{CallText("block", "f", "x"), NodeText("y", "Neg", {"block"})}};
  model.AddFunction("f", {NodeText("a", "Decode", {"x"}, real), NodeText("y", "Abs", {"a"}, real)});
  const std::string folder = model.Write();
  const SourceGraph graph = Must(
      TryInline(folder, {.cut_inputs = {{"in", "block/a"}}, .cut_outputs = {{"out", "block/y"}}}));
  EXPECT_EQ(LayersOf(graph), "block/a:_Argument block/y:Abs");
  ASSERT_EQ(graph.signatures[0].inputs.size(), 1);
  EXPECT_EQ(graph.signatures[0].inputs[0].name, "in");
  EXPECT_EQ(graph.signatures[0].outputs[0].name, "out");
  ExpectError(TryInline(folder, {.cut_outputs = {{"out", "a"}}}).status(), kWrongUsage,
              "It has 'block/a'");
}

// The variable "v" starts from 2 * 5.
TextModel WithVariable(Names nodes) {
  TextModel model{{NodeText("v", "VarHandleOp", {},
                            Attr("dtype", "type: DT_FLOAT") + Attr("shape", "shape {}")),
                   FloatText("two", 2), FloatText("five", 5),
                   NodeText("ten", "Mul", {"two", "five"}),
                   NodeText("start", "AssignVariableOp", {"v", "ten"})}};
  model.nodes.insert(model.nodes.end(), nodes.begin(), nodes.end());
  model.SetInitializer("start");
  return model;
}

TEST(Inliner, MakesAConstantOfAVariableThatIsOnlyRead) {
  TextModel model = WithVariable({NodeText("y", "ReadVariableOp", {"v"})});
  const Model converted = Must(TryConvert(model.Write()));
  EXPECT_EQ(OperatorsOf(converted), "");
  EXPECT_EQ(ResultFor(converted, 0), Results{10});
  model.more = "";
  ExpectError(TryInline(model.Write()).status(), kDamaged, "variable 'v': neither");
}

TEST(Inliner, ForgetsTheWritesOfABranchThatIsSwitchedOff) {
  const auto variables_if = [](std::string_view training) {
    TextModel model = WithVariable({ConstText("default", "BOOL", {}, Cat("bool_val: ", training)),
                                    NodeText("training", "PlaceholderWithDefault", {"default"}),
                                    IfText("y", {"training", "v"}, "update", "read")});
    model.AddFunction("read", {NodeText("y", "ReadVariableOp", {"x"})});
    model.AddFunction("update",
                      {FloatText("one", 1), NodeText("add", "AssignAddVariableOp", {"x", "one"}),
                       NodeText("y", "ReadVariableOp", {"x", "^add"})});
    return Must(TryInline(model.Write())).variables.size();
  };
  EXPECT_EQ(variables_if("false"), 0);
  EXPECT_EQ(variables_if("true"), 1);
}

TEST(Inliner, OrdersReadsAndWritesByTheirControlEdges) {
  const TextModel model = WithVariable(
      {NodeText("after", "ReadVariableOp", {"v", "^add"}),
       NodeText("add", "AssignAddVariableOp", {"v", "x", "^before"}),
       NodeText("before", "ReadVariableOp", {"v"}), NodeText("y", "Pack", {"before", "after"})});
  const Model converted = Must(TryConvert(model.Write()));
  Interpreter interpreter(converted);
  const std::vector<Tensor> one{Tensor::Scalar(1.0F)};
  for (const Results& expected : {Results{10, 11}, Results{11, 12}}) {
    EXPECT_EQ(NumbersOf(Must(interpreter.Run(converted.signatures()[0], one))[0]), expected);
  }
}

TEST(Inliner, ReadsNoVocabularyOutsideTheAssets) {
  const auto with_file = [](std::string_view name) {
    TextModel model{
        {NodeText("table", "HashTableV2", {},
                  Attr("key_dtype", "type: DT_STRING") + Attr("value_dtype", "type: DT_INT64")),
         ConstText("file", "STRING", {}, "string_val: 'as exported'"),
         NodeText("fill", "InitializeTableFromTextFileV2", {"table", "file"},
                  Attr("key_index", "i: 1") + Attr("value_index", "i: -1")),
         NodeText("y", "LookupTableSizeV2", {"table"})}};
    model.SetInitializer("fill");
    model.more += Cat("asset_file_def { tensor_info { name: 'file:0' } filename: '", name, "' }");
    const std::string folder = model.Write();
    std::filesystem::create_directory(folder + "/assets");
    for (const char* file : {"/words", "/assets/words"}) {
      Must(WriteFileAtomically(folder + file, "1\ta\n2\tb\n"));
    }
    return TryInline(folder);
  };
  EXPECT_EQ(Must(with_file("words")).tables[0].keys.StringAt(1), "b");
  ExpectError(with_file("../words").status(), kDamaged, "outside the model's folder");
}

TEST(Vocabulary, TakesColumnsAndNamesBadLines) {
  const SourceAttributes columns{{"key_index", {.ints = {0}}},
                                 {"value_index", {.ints = {1}}},
                                 {"delimiter", {.strings = {","}}}};
  const auto parse = [&](std::string_view text) {
    return ParseVocabulary(text, columns, DType::kString, DType::kI64);
  };
  const SourceTable table = Must(parse("a,7\r\nb c, -2"));
  EXPECT_EQ(table.keys.StringAt(1), "b c");
  EXPECT_EQ(table.values.ToInts(), (Ints{7, -2}));
  ExpectError(parse("a,1\n\nb,2").status(), kDamaged, "line 2 is empty");
  ExpectError(parse("a,1\nb").status(), kDamaged, "line 2 has too few columns");
  ExpectError(parse("a,1.5").status(), kDamaged, "line 1: '1.5'");
}

// y = x > 0 ? x * x : -x, as TensorFlow 1 spells it.
Names SwitchAndMerge() {
  return {FloatText("zero", 0),
          NodeText("test", "Greater", {"x", "zero"}),
          NodeText("cond/Switch", "Switch", {"x", "test"}),
          NodeText("cond/no", "Neg", {"cond/Switch:0"}),
          NodeText("cond/yes", "Square", {"cond/Switch:1"}),
          NodeText("y", "Merge", {"cond/no", "cond/yes"})};
}

TEST(Inliner, RebuildsSwitchAndMerge) {
  const Model model = Must(TryConvert(TextModel{SwitchAndMerge()}.Write()));
  EXPECT_EQ(ResultFor(model, 3), Results{9});
  EXPECT_EQ(ResultFor(model, -2), Results{2});
}

TEST(Inliner, RefusesIrregularSwitches) {
  const std::pair<std::string, std::string_view> endings[] = {
      {NodeText("y", "Add", {"cond/no", "cond/yes"}), "different branches"},
      {NodeText("y", "Merge", {"cond/no", "x"}), "does not join"},
      {NodeText("y", "Neg", {"cond/no"}), "needed outside its branch"},
      {NodeText("y", "Exit", {"x"}), "not directly inside a loop"},
  };
  for (const auto& [node, words] : endings) {
    TextModel model{SwitchAndMerge()};
    model.nodes.back() = node;
    ExpectError(TryInline(model.Write()).status(), kUnsupported, words);
  }
}

TEST(Inliner, RefusesAMergeThatAwaitsANestedSwitch) {
  TextModel model{SwitchAndMerge()};
  model.nodes.back() = NodeText("y", "Merge", {"cond/no", "cond/yes", "^inner"});
  model.nodes.push_back(
      NodeText("cases", "_SwitchN", {"cond/yes", "x"}, Attr("num_outs", "i: 99")));
  model.nodes.push_back(NodeText("inner", "Switch", {"cond/yes", "cases:98"}));
  ExpectError(TryInline(model.Write()).status(), kUnsupported, "awaited outside its branch");
}

TEST(Inliner, RebuildsLoopFrames) {
  const std::string frame = Attr("frame_name", "s: 'loop'");
  const TextModel doubling{{FloatText("limit", 100), NodeText("loop/Enter", "Enter", {"x"}, frame),
                            NodeText("loop/limit", "Enter", {"limit"}, frame),
                            NodeText("loop/Merge", "Merge", {"loop/Enter", "loop/next"}),
                            NodeText("loop/Less", "Less", {"loop/Merge", "loop/limit"}),
                            NodeText("loop/test", "LoopCond", {"loop/Less"}),
                            NodeText("loop/Switch", "Switch", {"loop/Merge", "loop/test"}),
                            NodeText("loop/twice", "Add", {"loop/Switch:1", "loop/Switch:1"}),
                            NodeText("loop/next", "NextIteration", {"loop/twice"}),
                            NodeText("y", "Exit", {"loop/Switch"})}};
  const Model model = Must(TryConvert(doubling.Write()));
  EXPECT_EQ(ResultFor(model, 3), Results{192});
  EXPECT_EQ(ResultFor(model, 200), Results{200});

  // From zero it never ends.
  Interpreter bounded(model, {.max_loop_iterations = 1000});
  ExpectError(bounded.Run(model.signatures()[0], std::vector{Tensor::Scalar(0.0F)}).status(),
              kUnsupported, "'loop' (While): the loop is still running");
}

}  // namespace
}  // namespace flatlite::testing
