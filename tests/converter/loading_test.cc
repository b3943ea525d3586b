#include "converter/loading.h"

#include <gtest/gtest.h>

#include "graph/builder.h"
#include "tests/testing/graphs.h"
#include "tflite/writer.h"

namespace flatlite::testing {
namespace {

// The signatures "first" and "second" take "first_x" and "second_x", both of shape [?,3].
Model LoadedTwoSignatures(const ModelSelection& select) {
  Model model;
  for (const std::string name : {"first", "second"}) {
    Function& function = model.AddFunction(name);
    Value* x = function.AddInput(name + "_x", {DType::kF32, {model.NewSymbol(), 3}});
    function.SetOutputs({Builder(function).Unary(ops::Unary::kSin, x)});
    model.signatures().push_back({name, name, {name + "_x"}, {"y"}});
  }
  model.metadata() = {{"TFLITE_METADATA", "about first_x"}, {"author", "someone"}};
  const std::string path = ScratchFolder() + "/model.tflite";
  const auto output = Must(OutputFile::Create(path));
  Must(WriteTflite(model, *output));
  Must(output->Commit());
  Monitor monitor;
  return Must(Load(path, select, monitor, nullptr)).model;
}

TEST(Load, DropsTheMetadataOfAFirstSubgraphThatIsLeftOut) {
  EXPECT_TRUE(
      LoadedTwoSignatures({.signatures = {"first"}}).metadata().contains("TFLITE_METADATA"));
  const Model second = LoadedTwoSignatures({.signatures = {"second"}});
  EXPECT_FALSE(second.metadata().contains("TFLITE_METADATA"));
  EXPECT_TRUE(second.metadata().contains("author"));
}

TEST(Load, PinsTheInputsOfEverySignatureOfATfliteFile) {
  const Model model =
      LoadedTwoSignatures({.input_shapes = {{"second_x", {5, -1}}}, .batch_size = 2});
  EXPECT_EQ(Describe(model.FindFunction("first")->inputs()[0]->shape()), "[2,3]");
  EXPECT_EQ(Describe(model.FindFunction("second")->inputs()[0]->shape()), "[5,3]");
}

}  // namespace
}  // namespace flatlite::testing
