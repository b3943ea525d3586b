// Runs testdata/operations and testdata/stablehlo, sweeps of operations with the results that
// TensorFlow and JAX gave. Their cases are in tests/conformance/operation_cases/ and jax_cases/.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "graph/verifier.h"
#include "tests/converter/tensorflow/importer/source_builder.h"
#include "tests/testing/graphs.h"

namespace flatlite::importer {
namespace {

using testing::Must;

class Sweep : public ::testing::TestWithParam<std::string> {
 protected:
  std::vector<std::string> SweepCases() const {
    std::vector<std::string> names;
    for (const SourceSignature& signature : model_->summary().signatures) {
      if (!signature.name.starts_with("recorded/")) names.push_back(signature.name);
    }
    return names;
  }

  SourceGraph SourceOfCase(const std::string& name) const {
    return Must(InlineSignatures(*model_, {.signatures = {name}}));
  }

 private:
  std::unique_ptr<SavedModel> model_ = Must(SavedModel::Open(testing::TestData(GetParam())));
};

INSTANTIATE_TEST_SUITE_P(Of, Sweep, ::testing::Values("operations", "stablehlo"),
                         [](const auto& each) { return each.param; });

TEST_P(Sweep, GivesTheRecordedResults) {
  ASSERT_GT(SweepCases().size(), 40);
  for (const std::string& name : SweepCases()) {
    const SourceGraph source = SourceOfCase(name);
    const auto& ports = source.signatures[0].inputs;
    // The inputs, then the outputs.
    const std::vector<Tensor> recorded =
        testing::RunModel(Must(Import(SourceOfCase("recorded/" + name))), {});
    const std::vector<Tensor> inputs(recorded.begin(), recorded.begin() + ports.size());
    ModelSelection pinned;
    for (size_t i = 0; i < ports.size(); ++i) pinned.input_shapes[ports[i].name] = inputs[i].dims();

    for (const ModelSelection& options : {ModelSelection{}, pinned}) {
      SCOPED_TRACE(name + (options.input_shapes.empty() ? "" : ", pinned"));
      const Model model = Must(Import(source, options));
      Must(Verify(model));
      const std::vector<Tensor> outputs = testing::RunModel(model, inputs);
      ASSERT_EQ(inputs.size() + outputs.size(), recorded.size());
      for (size_t i = 0; i < outputs.size(); ++i) {
        SCOPED_TRACE(Cat("output ", i));
        testing::ExpectClose(outputs[i], recorded[inputs.size() + i], 3e-5);
      }
    }
  }
}

template <class T>
const T& PickFrom(const std::vector<T>& items, std::mt19937& random) {
  return items[random() % items.size()];
}

void Damage(SourceFunction& function, std::mt19937& random) {
  static const std::vector<AttributeValue> kOddAttributes{
      0,
      -1,
      7,
      INT32_MAX,
      -INT32_MAX,
      1e38,
      -0.5,
      "",
      "NCHW",
      "EXPLICIT",
      DType::kI64,
      DType::kString,
      Ints{},
      Ints{1, INT32_MAX, INT32_MAX, 1},
      Ints(5, 2),
      Ints{INT64_MIN},
      Tensor::Scalar(INT32_MAX),
      Tensor::Scalar(INT64_MIN),
      Tensor::Scalar(-1),
      Tensor::Scalar(NAN),
      Tensor::Of<int32_t>({2}, {INT32_MAX, INT32_MAX}),
      Tensor::Zeros(DType::kI32, {0}),
      Tensor::Zeros(DType::kF32, {2, 0, 1, 0}),
      Tensor::Zeros(DType::kC64, {2}),
      Tensor::Zeros(DType::kBool, Ints(8, 1))};
  const int index = static_cast<int>(random() % function.nodes.size());
  SourceNode& node = function.nodes[index];
  const auto kind = random() % 8;
  if (kind == 0) {
    node.op = PickFrom(PickFrom(Families(), random).operations, random).name;
  } else if (kind == 1 && index > 0) {
    node.inputs.resize(random() % 5);
  } else if (kind < 4 && !node.inputs.empty()) {
    node.inputs[random() % node.inputs.size()] = {static_cast<int>(random() % index), 0};
  } else if (!node.attributes->empty()) {
    SourceAttributes attributes = *node.attributes;
    auto victim = std::next(attributes.begin(), random() % attributes.size());
    if (node.op == "Const") victim = attributes.find("value");
    victim->second = PickFrom(kOddAttributes, random);
    if (kind == 4) attributes.erase(victim);
    node.attributes = std::make_shared<SourceAttributes>(std::move(attributes));
  }
}

TEST_P(Sweep, WithDamagedNodesGivesASoundGraphOrAnError) {
  std::mt19937 random(1);
  for (const std::string& name : SweepCases()) {
    const SourceGraph intact = SourceOfCase(name);
    for (int trial = 0; trial < 40; ++trial) {
      SourceGraph source = intact;
      Damage(source.functions[source.signatures[0].function], random);
      const absl::StatusOr<Model> model = Import(source);
      const absl::Status status = model.ok() ? Verify(*model) : model.status();
      EXPECT_TRUE(model.ok() ? status.ok()
                             : absl::IsDataLoss(status) || absl::IsUnimplemented(status))
          << name << ", trial " << trial << ": " << MessageOf(status);
    }
  }
}

}  // namespace
}  // namespace flatlite::importer
