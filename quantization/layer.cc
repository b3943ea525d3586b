#include "quantization/layer.h"

#include <algorithm>
#include <cstring>

#include "graph/ops/indexing.h"
#include "graph/ops/neural.h"
#include "graph/rounding.h"

namespace flatlite::quantization {
namespace {

template <class T>
bool ReadWindowed(const Node& node, Layer::Kind kind, Layer& layer) {
  const T* op = node.As<T>();
  if (op == nullptr) return false;
  layer.kind = kind;
  layer.window = op->window;
  layer.activation = op->activation;
  return true;
}

Tensor TransposedMatrix(const Tensor& matrix, int64_t rows, int64_t columns) {
  Tensor result = Tensor::Uninitialized(matrix.dtype(), {columns, rows});
  const size_t size = SizeOf(matrix.dtype());
  const std::byte* from = matrix.raw();
  std::byte* to = result.mutable_raw();
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + (column * rows + row) * size, from + (row * columns + column) * size, size);
    }
  }
  return result;
}

}  // namespace

std::optional<Layer> Layer::Of(const Node& node) {
  if (node.op().traits().scale != Scale::kWeighted) return std::nullopt;
  Layer layer;
  layer.node = &node;
  const std::optional<Ints> dims = layer.weights()->shape().numbers();
  if (!dims || dims->empty() || Product(*dims) == 0) return std::nullopt;
  layer.outputs = dims->front();
  layer.inputs = layer.depth = dims->back();
  if (const auto* dense = node.As<ops::FullyConnected>()) {
    layer.activation = dense->activation;
    return layer;
  }
  if (!ReadWindowed<ops::Conv2D>(node, kConvolution, layer) &&
      !ReadWindowed<ops::DepthwiseConv2D>(node, kDepthwise, layer) &&
      !ReadWindowed<ops::TransposeConv2D>(node, kTransposed, layer)) {
    return std::nullopt;
  }
  layer.height = (*dims)[1];
  layer.width = (*dims)[2];
  layer.inputs = layer.input()->dim(-1).number_or(layer.inputs);
  if (layer.kind == kDepthwise) {
    layer.outputs = dims->back();
    layer.depth = 1;
  }
  if (layer.groups() == 0 || layer.outputs % layer.groups() != 0) return std::nullopt;
  return layer;
}

bool Layer::is_constant() const {
  return weights()->constant() != nullptr && (bias() == nullptr || bias()->constant() != nullptr);
}

Tensor Layer::ToRows(const Tensor& weights) const {
  const Tensor whole = weights.Materialized();
  if (kind == kDepthwise) return TransposedMatrix(whole, taps(), outputs);
  return whole.WithQuantization(nullptr).Reshaped({outputs, row_size()});
}

Tensor Layer::FromRows(const Tensor& rows) const {
  const Tensor laid_out = kind == kDepthwise ? TransposedMatrix(rows, outputs, taps()) : rows;
  return laid_out.WithQuantization(nullptr).Reshaped(*weights()->shape().numbers());
}

std::vector<double> Layer::Apply(const Tensor& rows, std::span<const double> patch) const {
  std::vector<double> products(outputs);
  const float* weight = rows.data<float>();
  for (int64_t output = 0; output < outputs; ++output) {
    double sum = 0;
    for (int64_t tap = 0; tap < taps(); ++tap, weight += depth) {
      const double* x = patch.data() + tap * inputs + FirstInput(output);
#pragma omp simd reduction(+ : sum)
      for (int64_t i = 0; i < depth; ++i) sum += weight[i] * x[i];
    }
    products[output] = sum;
  }
  return products;
}

std::vector<double> Layer::BiasNumbers() const {
  if (bias() == nullptr) return std::vector<double>(outputs);
  const Tensor real = RealTensor(*bias()->constant());
  return {real.values<float>().begin(), real.values<float>().end()};
}

bool IsComposite(const Node& node) {
  if (node.op().Is<ops::Gather>()) {
    const Value& table = *node.input(0);
    return table.constant() != nullptr && (IsFloat(table.dtype()) || table.quantization());
  }
  return node.op().traits().scale == Scale::kWeighted || node.op().Is<ops::BatchMatMul>();
}

bool HasInt8Weights(const Node& node) {
  return IsComposite(node) &&
         std::any_of(node.inputs().begin(), node.inputs().end(), [](const Value* input) {
           return input != nullptr && input->dtype() == DType::kF32 &&
                  input->constant() != nullptr && input->rank() > 1 &&
                  input->constant()->size() >= kFewestInt8Weights;
         });
}

std::vector<int> ProductDepths(const Function& function) {
  std::vector<int> depths(function.value_id_limit());
  for (const Node& node : function.nodes()) {
    int depth = 0;
    for (const Value* input : node.inputs()) {
      if (input != nullptr) depth = std::max(depth, depths[input->id()]);
    }
    // A branch or a loop may hold any number.
    constexpr int kDeep = 100;
    depth += IsComposite(node)                                       ? 1
             : node.op().callees().empty() || node.outputs().empty() ? 0
                                                                     : kDeep;
    for (const Value* output : node.outputs()) depths[output->id()] = depth;
  }
  return depths;
}

std::string ReportedName(const Node& node) {
  return node.origin()->layer.empty() ? node.origin()->composite : node.origin()->layer;
}

}  // namespace flatlite::quantization
