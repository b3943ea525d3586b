#include "api/runtime/public_types.h"

#include <algorithm>
#include <utility>

#include "support/status.h"

namespace flatlite {
namespace {

std::vector<TensorSpec> SpecsOf(const std::vector<std::string>& names, const Values& values) {
  std::vector<TensorSpec> specs;
  for (size_t i = 0; i < names.size(); ++i) specs.push_back(SpecOf(names[i], values[i]->type()));
  return specs;
}

absl::StatusOr<Tensor> ViewArray(const Array& array) {
  if (const std::string problem = CheckDims(array.shape); !problem.empty()) {
    return WrongUsage(problem);
  }
  const DType dtype = ToDType(array.type);
  const bool text = dtype == DType::kString;
  if (text ? std::cmp_not_equal(array.strings.size(), Product(array.shape))
           : array.bytes.size() != ByteSize(dtype, Product(array.shape))) {
    return WrongUsage("the array's elements do not fill its shape ", array.shape);
  }
  if (!text) return Tensor::View(dtype, array.shape, array.bytes, nullptr);
  return Tensor::OfStrings(
      array.shape, std::vector<std::string_view>(array.strings.begin(), array.strings.end()));
}

}  // namespace

TensorSpec SpecOf(const std::string& name, const Type& type) {
  TensorSpec spec{.name = name, .type = ToElementType(type.dtype)};
  if (type.shape.has_rank()) {
    spec.shape.emplace();
    for (const Dim& dim : type.shape.dims()) spec.shape->push_back(dim.number_or(-1));
  }
  if (type.quantization && !type.quantization->per_channel()) {
    spec.quantization = {type.quantization->scale(), type.quantization->zero_point()};
  }
  return spec;
}

std::vector<SignatureSpec> SignatureSpecs(const Model& model) {
  std::vector<SignatureSpec> specs;
  for (const Signature& signature : model.signatures()) {
    const Function& function = model.FunctionOf(signature);
    specs.push_back({signature.name, SpecsOf(signature.inputs, function.inputs()),
                     SpecsOf(signature.outputs, function.outputs())});
  }
  return specs;
}

Array ToArray(const Tensor& tensor) {
  Array array{.type = ToElementType(tensor.dtype()), .shape = tensor.dims()};
  if (tensor.dtype() == DType::kString) {
    for (int64_t i = 0; i < tensor.size(); ++i) array.strings.emplace_back(tensor.StringAt(i));
  } else {
    array.bytes.assign(tensor.bytes().begin(), tensor.bytes().end());
  }
  return array;
}

absl::StatusOr<std::vector<Tensor>> ViewInputs(const NamedArrays& arrays,
                                               const std::vector<std::string>& names) {
  for (const auto& entry : arrays) {
    if (std::find(names.begin(), names.end(), entry.first) == names.end()) {
      return WrongUsage("there is no input ", Quoted(entry.first),
                        ". The inputs are: ", Printable(Join(names)));
    }
  }
  std::vector<Tensor> tensors;
  for (const std::string& name : names) {
    const auto found = arrays.find(name);
    if (found == arrays.end()) return WrongUsage("the input ", Quoted(name), " is missing");
    const absl::StatusOr<Tensor> tensor = ViewArray(found->second);
    if (!tensor.ok()) return InContext(tensor.status(), Cat("input ", Quoted(name)));
    tensors.push_back(*tensor);
  }
  return tensors;
}

InterpreterOptions ToInterpreterOptions(const RunnerOptions& options) {
  const bool fast = options.kernels == RunnerOptions::Kernels::kFast;
  return {.kernels = fast ? KernelSet::kFast : KernelSet::kReference,
          .threads = options.threads,
          .max_loop_iterations = options.max_loop_iterations,
          .cancel = options.cancel};
}

}  // namespace flatlite
