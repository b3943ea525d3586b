// Translates between the API's types and those inside.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "flatlite/runtime.h"
#include "graph/element_type.h"
#include "graph/model.h"
#include "runtime/interpreter.h"

namespace flatlite {

TensorSpec SpecOf(const std::string& name, const Type& type);
std::vector<SignatureSpec> SignatureSpecs(const Model& model);

Array ToArray(const Tensor& tensor);

// The array for each name, in that order. The tensors point into the arrays.
absl::StatusOr<std::vector<Tensor>> ViewInputs(const NamedArrays& arrays,
                                               const std::vector<std::string>& names);

InterpreterOptions ToInterpreterOptions(const RunnerOptions& options);

}  // namespace flatlite
