// A whole target in one file: a chip with five operators.
#include <gtest/gtest.h>

#include <string>

#include "converter/pipeline.h"
#include "targets/target.h"
#include "tests/testing/graphs.h"
#include "tflite/reader.h"

namespace flatlite::testing {
namespace {

Value* TanhByLogistic(Builder& b, const Node& node, const ops::Unary& op) {
  if (op.kind != ops::Unary::kTanh) return nullptr;
  Value* gate = b.Unary(ops::Unary::kLogistic, b.Mul(node.input(0), b.Scalar(2)));
  return b.Add(b.Mul(gate, b.Scalar(2)), b.Scalar(-1));
}

Target ToyTarget() {
  using kernel_words::kF32;
  return {.name = "The toy",
          .kernels = TableOf(
              {{{"add", "mul", "logistic"}, {kF32, 2}}, {{"reshape", "fully_connected"}, {kF32}}}),
          .workarounds = {{"tanh_by_logistic", "It has no TANH", ForOperator(TanhByLogistic)}}};
}

absl::StatusOr<Model> ConvertForToy(std::string_view graph, const ConvertOptions& options = {},
                                    const Target& target = ToyTarget()) {
  const std::string from = ScratchFolder() + "/from.tflite";
  const auto input = Must(OutputFile::Create(from));
  Must(WriteTflite(ModelOf(graph), *input));
  Must(input->Commit());

  const auto output = Must(OutputFile::Create(from + ".toy"));
  Monitor monitor;
  const absl::Status status = RunPipelineFor(target, from, options, output.get(), monitor).status();
  if (!status.ok()) return status;
  Must(output->Commit());
  return ReadTfliteFile(from + ".toy");
}

TEST(ToyTarget, GetsItsWorkaroundAndTheRulesThatItsTableAsksFor) {
  constexpr char kGraph[] = "x = input f32[2,3,4]\nreturn tanh(square(x))";
  const Model model = Must(ConvertForToy(kGraph));
  ExpectSameNumbers(model, ModelOf(kGraph));
  std::string arithmetic;
  for (const Node& node : model.functions()[0]->nodes()) {
    if (node.op().name() == "reshape") continue;
    arithmetic += std::string(node.op().name()) + ' ';
    EXPECT_LE(node.output()->rank(), 2);
  }
  EXPECT_EQ(arithmetic, "mul mul logistic mul add ");
}

TEST(ToyTarget, RefusesWhatItLacks) {
  ExpectError(ConvertForToy("x = input f32[4]\nreturn sin(x)").status(),
              absl::StatusCode::kUnimplemented, "The toy cannot run this model");
}

TEST(ToyTarget, RefusesWhatQuantizingAdded) {
  constexpr char kDense[] =
      "x = input f32[1,64]\nw = constant f32[64,64] random\nreturn fully_connected(x, w)";
  Target widening = ToyTarget();
  widening.widens_weights = true;
  Must(ConvertForToy(kDense, {}, widening));
  ExpectError(ConvertForToy(kDense, {.quantize = QuantizeMode::kFloat16}, widening).status(),
              absl::StatusCode::kUnimplemented, "it has no dequantize operator");
}

}  // namespace
}  // namespace flatlite::testing
