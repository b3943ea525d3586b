#include "tests/testing/graphs.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <stdexcept>

#include "graph/text_form.h"
#include "graph/verifier.h"
#include "support/paths.h"

namespace flatlite::testing {
namespace {

struct ScratchRoot {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / Cat("flatlite-test-", std::random_device()());

  ~ScratchRoot() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

}  // namespace

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

void ExpectError(const absl::Status& status, absl::StatusCode code, std::string_view words) {
  EXPECT_EQ(status.code(), code) << status;
  EXPECT_THAT(MessageOf(status), ::testing::HasSubstr(std::string(words)));
}

Model ModelOf(std::string_view text) {
  Model model = Must(Parse(text));
  Must(Verify(model));
  return model;
}

Tensor RandomTensor(DType dtype, const Ints& dims, uint32_t seed, double lo, double hi) {
  if (!IsFloat(dtype)) {
    const bool narrow = IsInteger(dtype) && SizeOf(dtype) <= 2;
    const double count = narrow ? 1 << (8 * SizeOf(dtype)) : dtype == DType::kBool ? 2 : 4;
    lo = dtype == DType::kI8 || dtype == DType::kI16 ? -count / 2 : 0;
    hi = lo + count;
  }
  std::mt19937 bits(seed);
  std::vector<double> numbers(Product(dims));
  for (double& number : numbers) {
    number = lo + (hi - lo) * (static_cast<double>(bits()) / 0x1p32);
    if (!IsFloat(dtype)) number = std::floor(number);
  }
  return Tensor::OfNumbers(dtype, dims, numbers);
}

std::vector<Tensor> RandomInputs(const Model& model, uint32_t seed, int64_t symbol_size) {
  std::vector<Tensor> inputs;
  for (const Value* input : model.FunctionOf(model.signatures().at(0)).inputs()) {
    Ints dims(input->rank() < 0 ? 2 : input->rank());
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      dims[axis] = input->dim(static_cast<int64_t>(axis)).number_or(symbol_size);
    }
    inputs.push_back(RandomTensor(input->dtype(), dims, seed + 1000 * inputs.size())
                         .WithQuantization(input->quantization()));
  }
  return inputs;
}

absl::StatusOr<std::vector<Tensor>> TryRun(const Model& model, const std::vector<Tensor>& inputs,
                                           KernelSet kernels) {
  Interpreter interpreter(model, {.kernels = kernels});
  FL_ASSIGN_OR_RETURN(const auto results, interpreter.Run(model.signatures().at(0), inputs));
  std::vector<Tensor> outputs;
  for (const Tensor& result : results) outputs.push_back(result.Clone());
  return outputs;
}

std::vector<Tensor> RunModel(const Model& model, const std::vector<Tensor>& inputs,
                             KernelSet kernels) {
  return Must(TryRun(model, inputs, kernels));
}

std::vector<double> NumbersOf(const Tensor& tensor) {
  if (tensor.dtype() == DType::kC64) {
    return {tensor.values<float>().begin(), tensor.values<float>().end()};
  }
  std::vector<double> numbers(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) numbers[i] = tensor.NumberAt(i);
  return numbers;
}

void ExpectClose(const Tensor& actual, const Tensor& expected, double tolerance) {
  ASSERT_EQ(ToString(actual.dtype()), ToString(expected.dtype()));
  ASSERT_EQ(actual.dims(), expected.dims());
  if (expected.dtype() == DType::kString) {
    for (int64_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(actual.StringAt(i), expected.StringAt(i)) << "at element " << i;
    }
    return;
  }
  if (!IsFloat(expected.dtype()) && expected.dtype() != DType::kC64) {
    ASSERT_EQ(actual.ToInts(), expected.ToInts());
    return;
  }
  const std::vector<double> got = NumbersOf(actual);
  const std::vector<double> wanted = NumbersOf(expected);
  double largest = 0;
  for (const double number : wanted) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    ASSERT_NEAR(got[i], wanted[i], tolerance * largest) << "at element " << i;
  }
}

void ExpectSameNumbers(const Model& actual, const Model& expected, double tolerance) {
  for (const uint32_t symbol_size : {1, 3}) {
    const std::vector<Tensor> inputs = RandomInputs(expected, symbol_size, symbol_size);
    const std::vector<Tensor> got = RunModel(actual, inputs);
    const std::vector<Tensor> wanted = RunModel(expected, inputs);
    ASSERT_EQ(got.size(), wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) {
      SCOPED_TRACE(Cat("output ", i, ", with symbols of ", symbol_size));
      ExpectClose(got[i], wanted[i], tolerance);
    }
  }
}

std::string OperatorsOf(const Model& model) {
  std::vector<std::string_view> names;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) names.push_back(node.op().name());
  }
  return Join(names, " ");
}

std::string TestData(std::string_view relative) { return Cat(FLATLITE_TESTDATA, '/', relative); }

std::string ScratchFolder() {
  static const ScratchRoot root;
  static int count = 0;
  const std::filesystem::path folder = root.path / Cat(count++);
  std::filesystem::create_directories(folder);
  return TextOf(folder);
}

}  // namespace flatlite::testing
