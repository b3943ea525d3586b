// Branches, lists, stacks, variables and tables, from text models.
#include <gtest/gtest.h>

#include <string>

#include "support/text.h"
#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

using Outputs = std::vector<double>;

std::string CastText(std::string_view name, const std::string& input, std::string_view type) {
  return NodeText(name, "Cast", {input}, Attr("DstT", Cat("type: DT_", type)));
}

TEST(ImportFlow, BranchOnAConstantNeedsOnlyTheSideThatItTakes) {
  TextModel model{{IntText("yes", 1), IfText("y", {"yes", "x"}, "negate", "decode")}};
  model.AddFunction("negate", {NodeText("y", "Neg", {"x"})});
  model.AddFunction("decode", {NodeText("y", "DecodeJpeg", {"x"})});
  EXPECT_EQ(OperatorsOf(Must(TryConvert(model.Write()))), "neg");
  model.nodes[1] = IfText("y", {"x", "x"}, "negate", "decode");
  ExpectError(TryConvert(model.Write()).status(), kUnsupported, "at y/y");
}

TEST(ImportFlow, CaseOutOfRangeIsTheLast) {
  TextModel model{
      {CastText("index", "x", "INT32"),
       NodeText("y", "Case", {"index", "x"},
                Attr("branches",
                     "list { func { name: 'f0' } func { name: 'f1' } func { name: 'f2' } }") +
                    Attr("Tout", "list { type: DT_FLOAT }"))}};
  for (const int i : {0, 1, 2}) model.AddFunction(Cat('f', i), {FloatText("y", 10 + i)});
  const Model converted = Must(TryConvert(model.Write()));
  for (const int i : {0, 1, 2}) EXPECT_EQ(ResultFor(converted, i), Outputs{10.0 + i});
  for (const int i : {-1, 3}) EXPECT_EQ(ResultFor(converted, i), Outputs{12});
}

// "list" has room for three floats of unknown shape, and "index" is the input as an integer.
absl::StatusOr<Model> ConvertWithList(const Names& nodes) {
  TextModel model{{IntText("any", -1), IntText("zero", 0), IntText("one", 1), IntText("two", 2),
                   IntText("three", 3), CastText("index", "x", "INT32"),
                   ConstText("short", "FLOAT", {1}, "float_val: 7"),
                   ConstText("long", "FLOAT", {2}, "float_val: [8, 9]"),
                   NodeText("list", "TensorListReserve", {"any", "three"},
                            Attr("element_dtype", "type: DT_FLOAT"))}};
  model.nodes.insert(model.nodes.end(), nodes.begin(), nodes.end());
  return TryConvert(model.Write());
}

TEST(ImportFlow, UnwrittenElementsAreZeros) {
  const Model model =
      Must(ConvertWithList({NodeText("a", "TensorListSetItem", {"list", "index", "long"}),
                            NodeText("y", "TensorListStack", {"a", "any"})}));
  EXPECT_EQ(ResultFor(model, 1), (Outputs{0, 0, 8, 9, 0, 0}));
}

TEST(ImportFlow, UnevenElementsKeepTheirShapes) {
  const auto uneven = [](const std::string& last) {
    return Must(
        ConvertWithList({NodeText("a", "TensorListSetItem", {"list", "zero", "long"}),
                         NodeText("b", "TensorListSetItem", {"a", "one", "short"}),
                         NodeText("c", "TensorListSetItem", {"b", "two", "short"}),
                         NodeText("d", "TensorListSetItem", {"c", "index", "short"}), last}));
  };
  const Model read = uneven(NodeText("y", "TensorListGetItem", {"c", "index", "any"}));
  EXPECT_EQ(ResultFor(read, 0), (Outputs{8, 9}));
  EXPECT_EQ(ResultFor(read, 1), Outputs{7});
  EXPECT_EQ(ResultFor(uneven(NodeText("y", "TensorListConcat", {"d"})), 2), (Outputs{8, 9, 7, 7}));
  EXPECT_EQ(ResultFor(uneven(NodeText("y", "TensorListStack", {"d", "any"})), 0),
            (Outputs{7, 7, 7}));
}

TEST(ImportFlow, UnevenElementsAtAnIndexThatCannotBeConvertedAreRefused) {
  for (const std::string_view op : {"TensorListGetItem", "TensorListGather"}) {
    ExpectError(ConvertWithList({NodeText("a", "TensorListSetItem", {"list", "zero", "long"}),
                                 NodeText("b", "TensorListSetItem", {"a", "one", "short"}),
                                 NodeText("where", "DecodeRaw", {"x"}),
                                 NodeText("y", op, {"b", "where", "any"})})
                    .status(),
                kUnsupported, "DecodeRaw");
  }
}

TEST(ImportFlow, ScatterKeepsTheLastOfEqualIndices) {
  const Model model = Must(ConvertWithList(
      {NodeText("indices", "Pack", {"one", "index"}),
       NodeText("a", "TensorListScatterIntoExistingList", {"list", "long", "indices"}),
       NodeText("y", "TensorListStack", {"a", "any"})}));
  EXPECT_EQ(ResultFor(model, 0), (Outputs{9, 8, 0}));
  EXPECT_EQ(ResultFor(model, 1), (Outputs{0, 9, 0}));
  EXPECT_EQ(ResultFor(model, 3), (Outputs{0, 8, 0, 9}));
}

TEST(ImportFlow, ListsPushPopAndResize) {
  const Model model =
      Must(ConvertWithList({NodeText("a", "TensorListFromTensor", {"long", "any"}),
                            NodeText("b", "TensorListPushBack", {"a", "x"}),
                            NodeText("c", "TensorListPopBack", {"b", "any"}),
                            NodeText("d", "TensorListSetItem", {"c", "zero", "c:1"}),
                            NodeText("e", "TensorListResize", {"d", "index"}),
                            NodeText("y", "TensorListStack", {"e", "any"})}));
  EXPECT_EQ(ResultFor(model, 1), Outputs{1});
  EXPECT_EQ(ResultFor(model, 4), (Outputs{4, 9, 0, 0}));
}

TEST(ImportFlow, ListsThatCannotBeDenseAreRefusedWithTheirLayer) {
  ExpectError(ConvertWithList({NodeText("y", "TensorListStack", {"list", "any"})}).status(),
              kUnsupported, "at y   it reads a list before");
  ExpectError(ConvertWithList({NodeText("a", "TensorListSetItem", {"list", "zero", "long"}),
                               NodeText("b", "TensorListSetItem", {"a", "one", "x"}),
                               NodeText("y", "TensorListStack", {"b", "any"})})
                  .status(),
              kUnsupported, "at b   the elements of a list must all have one rank");
}

TEST(ImportFlow, StackGivesBackItsElementsInReverse) {
  const std::string type = Attr("elem_type", "type: DT_FLOAT");
  const Model model = Must(ConvertWithList(
      {NodeText("stack", "StackV2", {"any"}, type), NodeText("scaled", "Mul", {"long", "x"}),
       NodeText("a", "StackPushV2", {"stack", "scaled"}),
       NodeText("b", "StackPushV2", {"stack", "short", "^a"}),
       NodeText("c", "StackPopV2", {"stack", "^b"}), NodeText("d", "StackPopV2", {"stack", "^c"}),
       NodeText("y", "ConcatV2", {"c", "d", "zero"})}));
  EXPECT_EQ(ResultFor(model, 2), (Outputs{7, 16, 18}));
}

// Looks the input up among the keys, whose values are 1, 2 and 3.
TextModel WithIntegerTable(std::string_view keys) {
  TextModel model{
      {NodeText("table", "MutableHashTableV2", {},
                Attr("key_dtype", "type: DT_INT64") + Attr("value_dtype", "type: DT_FLOAT")),
       ConstText("keys", "INT64", {3}, Cat("int64_val: ", keys)),
       ConstText("values", "FLOAT", {3}, "float_val: [1, 2, 3]"),
       NodeText("fill", "LookupTableImportV2", {"table", "keys", "values"}),
       CastText("key", "x", "INT64"), FloatText("none", -1),
       NodeText("y", "LookupTableFindV2", {"table", "key", "none"})}};
  model.SetInitializer("fill");
  return model;
}

TEST(ImportFlow, IntegerKeysAreFoundWhetherDenseOrSparse) {
  for (const int64_t largest : {int64_t{9}, int64_t{1} << 40}) {
    const Model model = Must(TryConvert(WithIntegerTable(Cat("[", largest, ", -4, 5]")).Write()));
    const std::pair<float, double> lookups[] = {{largest, 1}, {-4, 2}, {5, 3},
                                                {-5, -1},     {0, -1}, {2 * largest, -1}};
    for (const auto& [key, value] : lookups)
      EXPECT_EQ(ResultFor(model, key), Outputs{value}) << key;
  }
}

TEST(ImportFlow, TableThatASignatureChangesIsRefused) {
  TextModel model = WithIntegerTable("[1, 2, 3]");
  model.nodes.back() = NodeText("y", "LookupTableFindV2", {"table", "key", "none", "^insert"});
  model.nodes.push_back(NodeText("insert", "LookupTableInsertV2", {"table", "key", "x"}));
  ExpectError(TryConvert(model.Write()).status(), kUnsupported, "LookupTableInsertV2");
}

}  // namespace
}  // namespace flatlite::testing
