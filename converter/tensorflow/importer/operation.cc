#include "converter/tensorflow/importer/operation.h"

#include <algorithm>
#include <unordered_map>

#include "converter/tensorflow/importer/obstacles.h"

namespace flatlite::importer {

const std::vector<Family>& Families() {
  static const auto* const families = new std::vector<Family>{
      {"Constants, casts and checks", BasicOperations()},
      {"Arithmetic and logic", ArithmeticOperations()},
      {"Bits", BitwiseOperations()},
      {"Special functions", SpecialFunctionOperations()},
      {"Activations", ActivationOperations()},
      {"Convolutions", ConvolutionOperations()},
      {"Pooling and patches", PoolingOperations()},
      {"Normalization and losses", NormalizationOperations()},
      {"Matrix products", ProductOperations()},
      {"Fused by TensorFlow's graph optimizers", FusedOperations()},
      {"Fused recurrent cells", CellOperations()},
      {"Diagonals and bands", MatrixOperations()},
      {"Linear algebra", LinearAlgebraOperations()},
      {"Reductions and sorting", ReductionOperations()},
      {"Shapes", ShapeOperations()},
      {"Joining, splitting and padding", LayoutOperations()},
      {"Slicing and gathering", IndexingOperations()},
      {"Scattering and segments", ScatterOperations()},
      {"Sparse and ragged tensors", SparseOperations()},
      {"Resizing", ResizeOperations()},
      {"Cropping and colour", ImageOperations()},
      {"Non-max suppression", SuppressionOperations()},
      {"Fourier transforms", FourierOperations()},
      {"Audio features", AudioOperations()},
      {"Complex numbers", ComplexOperations()},
      {"Random numbers", RandomOperations()},
      {"Branches and loops", ControlOperations()},
      {"Tensor lists and arrays", ListOperations()},
      {"Stacks", StackOperations()},
      {"Variables and tables", StateOperations()},
      {"Quantization", QuantizationOperations()},
      {"Gradients", GradientOperations()},
      {"Gradients of convolutions, pooling and resizing", WindowGradientOperations()},
      {"Optimizers", OptimizerOperations()},
      {"StableHLO modules", XlaModuleOperations()},
      {"XLA", XlaOperations()},
  };
  return *families;
}

const Operation* FindOperation(std::string_view name) {
  static const auto* const by_name = [] {
    auto* index = new std::unordered_map<std::string_view, const Operation*>;
    for (const Family& family : Families()) {
      for (const Operation& operation : family.operations) {
        index->emplace(operation.name, &operation);
      }
    }
    return index;
  }();
  const auto found = by_name->find(name);
  return found == by_name->end() ? nullptr : found->second;
}

Results RunHandler(NodeImporter& in) {
  const std::string& name = in.node().op;
  const Operation* operation = FindOperation(name);
  if (operation == nullptr) return Refuse(in, AdviceFor(name));
  const Arity arity = operation->inputs;
  if (in.input_count() < arity.min || in.input_count() > arity.max) {
    const bool too_few = in.input_count() < arity.min;
    return Reject(in, "it has ", Counted(in.input_count(), "input"), ", but takes ",
                  arity.min == arity.max ? "" : (too_few ? "at least " : "at most "),
                  too_few ? arity.min : arity.max);
  }
  const bool is_complex = std::any_of(in.imported().begin(), in.imported().end(),
                                      [](const Imported& input) { return input.is_complex(); });
  const Handler* complex_form = is_complex ? FindComplexForm(name) : nullptr;
  return complex_form != nullptr ? (*complex_form)(in) : operation->import(in);
}

}  // namespace flatlite::importer
