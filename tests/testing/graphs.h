// What tests of any folder need to make, run and compare small graphs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/model.h"
#include "runtime/interpreter.h"
#include "support/status.h"

namespace flatlite::testing {

// Throws, and so fails the test, on an error.
void Must(const absl::Status& status);
template <class T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// Checks the kind of failure, and that its message holds `words`.
void ExpectError(const absl::Status& status, absl::StatusCode code, std::string_view words);

// Parses and verifies the text form.
Model ModelOf(std::string_view text);

// Floats are in [lo, hi). Integers are in [0, 4), so that they index small tensors, but those of
// 8 and 16 bits take their whole range.
Tensor RandomTensor(DType dtype, const Ints& dims, uint32_t seed, double lo = -1, double hi = 1);

// For the default signature. Every symbol is `symbol_size`; an unknown rank is 2.
std::vector<Tensor> RandomInputs(const Model& model, uint32_t seed, int64_t symbol_size = 3);

// Runs the default signature on a new interpreter. The outputs own their bytes.
absl::StatusOr<std::vector<Tensor>> TryRun(const Model& model, const std::vector<Tensor>& inputs,
                                           KernelSet kernels = KernelSet::kReference);
std::vector<Tensor> RunModel(const Model& model, const std::vector<Tensor>& inputs,
                             KernelSet kernels = KernelSet::kReference);

std::vector<double> NumbersOf(const Tensor& tensor);

// Types and shapes must be equal, integers and strings exactly so, and floats within `tolerance`
// times the expected tensor's largest finite magnitude.
void ExpectClose(const Tensor& actual, const Tensor& expected, double tolerance = 1e-5);

// Runs both on the same random inputs, with symbols of 1 and of 3.
void ExpectSameNumbers(const Model& actual, const Model& expected, double tolerance = 1e-5);

// The names of the operators of every function, in order, with spaces between.
std::string OperatorsOf(const Model& model);

// A path under the project's testdata/.
std::string TestData(std::string_view relative);

// A new empty folder, removed when the process ends.
std::string ScratchFolder();

}  // namespace flatlite::testing
