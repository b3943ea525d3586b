#include "converter/pipeline.h"

#include <gtest/gtest.h>

#include <string>

#include "reports/comparison/verification.h"
#include "support/text.h"
#include "tests/converter/tensorflow/text_model.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {
namespace {

bool HasOperator(const Model& model, std::string_view name) {
  return Cat(' ', OperatorsOf(model), ' ').find(Cat(' ', name, ' ')) != std::string::npos;
}

std::string ConvertedFile(const std::string& path, const ConvertOptions& options = {}) {
  std::string file = ScratchFolder() + "/model.tflite";
  const auto output = Must(OutputFile::Create(file));
  Monitor monitor;
  Must(RunPipeline(path, options, output.get(), monitor));
  Must(output->Commit());
  return file;
}

TEST(Pipeline, KeepsARecurrentLayerAsALoopUnlessAskedToUnroll) {
  const std::string folder = TestData("keras3_lstm/model");
  const Model loop = Must(TryConvert(folder));
  const Model unrolled = Must(TryConvert(folder, {.unroll = true}));
  EXPECT_TRUE(HasOperator(loop, "while"));
  EXPECT_FALSE(HasOperator(unrolled, "while"));
  ExpectSameNumbers(unrolled, loop);
}

TEST(Pipeline, WarnsOfALoopThatCannotBeUnrolled) {
  struct Warnings : Monitor {
    void Warn(const std::string& message) override { text += message; }
    std::string text;
  } unknown, pinned;
  const std::string folder = TestData("keras2_gru/model");
  Must(RunPipeline(folder, {.unroll = true}, nullptr, unknown));
  EXPECT_NE(unknown.text.find("gru/while' is not unrolled"), std::string::npos) << unknown.text;
  const ConvertOptions options{.select = {.input_shapes = {{"steps", {1, 4, 3}}}}, .unroll = true};
  EXPECT_FALSE(HasOperator(Must(RunPipeline(folder, options, nullptr, pinned)).model, "while"));
  EXPECT_EQ(pinned.text, "");
}

TEST(Pipeline, TakesItsOwnFileAsInput) {
  for (const char* name : {"keras3_lstm", "branch_in_loop", "running_mean"}) {
    SCOPED_TRACE(name);
    const std::string folder = TestData(Cat(name, "/model"));
    const ConvertOptions options{.unroll = true, .state_as_io = true, .verify = true};
    ExpectSameNumbers(Must(TryConvert(ConvertedFile(folder), options)),
                      Must(TryConvert(folder, options)));
  }
}

TEST(Pipeline, DumpsTheGraphAfterEachStage) {
  const std::string folder = ScratchFolder() + "/stages";
  const Model model = Must(TryConvert(TestData("text_format/model"), {.dump_ir = folder}));
  EXPECT_EQ(OperatorsOf(ModelOf(ContentOf(folder + "/6-quantize.txt"))), OperatorsOf(model));
  EXPECT_NE(ContentOf(folder + "/1-import.txt").find("Sigmoid"), std::string::npos);
}

TEST(Pipeline, VerifyingNamesTheFirstLayerThatDiffers) {
  const auto model = [](std::string_view middle) {
    return ModelOf(
        Cat("x = input f32[4]\na = sin(x)\nb = ", middle, "(a)\nc = cos(b)\nreturn neg(c)"));
  };
  Monitor monitor;
  const auto verify = [&](std::string_view middle) {
    return VerifySameResults(model("exp"), model(middle), {}, kRewriteTolerance, "a rule", 1,
                             monitor);
  };
  EXPECT_EQ(verify("exp"), absl::OkStatus());
  ExpectError(verify("tanh"), absl::StatusCode::kOutOfRange, "first layer that differs is 'b'");
}

}  // namespace
}  // namespace flatlite::testing
