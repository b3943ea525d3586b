#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "graph/ops/neural.h"
#include "targets/list.h"
#include "tests/passes/expect_legalized.h"

namespace flatlite::testing {
namespace {

// One operator on a quantized input.
Model QuantizedNode(const Op& op, DType dtype, const Ints& dims) {
  Model model;
  Function& function = model.AddFunction("main");
  const QuantizationPtr parameters = PerTensor(0.5F, 0);
  Value* x = function.AddInput("x", {dtype, Shape(dims), parameters});
  Builder builder(function);
  function.SetOutputs({builder.EmitQuantized(op, {x}, parameters)});
  Must(builder.status());
  return model;
}

TEST(CheckRunsOn, SeesQuantizedOperators) {
  constexpr auto kRefused = absl::StatusCode::kUnimplemented;
  const Model exp = QuantizedNode(ops::Unary{ops::Unary::kExp}, DType::kI8, {4});
  Must(CheckRunsOn(exp, LiteRtTarget()));
  ExpectError(CheckRunsOn(exp, MicroTarget()), kRefused, "its exp takes no quantized int8");
  ExpectError(
      CheckRunsOn(QuantizedNode(ops::Unary{ops::Unary::kElu}, DType::kI16, {4}), LiteRtTarget()),
      kRefused, "its elu takes no quantized int16");
  ExpectError(
      CheckRunsOn(QuantizedNode(ops::L2Normalize{}, DType::kI8, {1, 2, 1, 2, 3}), LiteRtTarget()),
      kRefused, "at most 4 dimensions");
}

TEST(CheckRunsOn, RefusesAHybridProductWhereWeightsAreNotWidened) {
  Model model = ModelOf("x = input f32[1,2]; return x");
  Builder builder(*model.functions()[0]);
  Value* weights =
      builder.Constant(Tensor::Zeros(DType::kI8, {3, 2}).WithQuantization(PerTensor(1, 0)));
  builder.function().SetOutputs(
      {builder.Emit(ops::FullyConnected{}, {builder.function().inputs()[0], weights})});
  Must(builder.status());
  Must(CheckRunsOn(model, LiteRtTarget()));
  ExpectError(CheckRunsOn(model, MicroTarget()), absl::StatusCode::kUnimplemented,
              "cannot compute in float");
}

TEST(Targets, NameOnlyOperatorsThatExist) {
  for (const TargetRow& row : TargetRows()) {
    const Target* target = &row.target();
    KernelTable unknown = target->kernels;
    if (target->accelerator != nullptr)
      unknown.insert(target->accelerator->kernels.begin(), target->accelerator->kernels.end());
    for (const Op& op : AllOperators()) unknown.erase(op.name());
    for (const auto& [name, kernel] : unknown) ADD_FAILURE() << target->name << ": " << name;
  }
}

TEST(RewritesPage, NamesEveryWorkaround) {
  std::stringstream page;
  page << std::ifstream(TestData("../docs/rewrites.md")).rdbuf();
  const auto expect_named = [&](const auto& workarounds) {
    for (const auto& workaround : workarounds) {
      EXPECT_NE(page.str().find(Cat('`', workaround.name, '`')), std::string::npos)
          << workaround.name;
      EXPECT_NE(workaround.reason, "");
    }
  };
  for (const TargetRow& row : TargetRows()) {
    const Target* target = &row.target();
    expect_named(target->workarounds);
    expect_named(target->late_workarounds);
    if (target->accelerator != nullptr) expect_named(target->accelerator->workarounds);
  }
  const Target oldest = Must(TargetFor({.min_runtime = "2.7"}));
  expect_named(oldest.workarounds);
  expect_named(oldest.late_workarounds);
}

}  // namespace

}  // namespace flatlite::testing
