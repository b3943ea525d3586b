#include "converter/importer/operation.h"

#include <unordered_map>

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
      {"Diagonals and small matrices", MatrixOperations()},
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

}  // namespace flatlite::importer
