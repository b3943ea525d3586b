#include "graph/compose/weighted.h"

#include <cstring>

#include "graph/compose/matching.h"
#include "graph/ops/neural.h"
#include "graph/rounding.h"

namespace flatlite {
namespace {

// Calls `visit(op, kind, output_axis, input_axis)` if the node is a weighted one.
template <class Visitor>
void VisitWeighted(const Node& node, const Visitor& visit) {
  if (const auto* op = node.As<ops::Conv2D>()) visit(*op, Weighted::kConvolution, 0, 3);
  if (const auto* op = node.As<ops::DepthwiseConv2D>()) visit(*op, Weighted::kDepthwise, 3, 3);
  if (const auto* op = node.As<ops::TransposeConv2D>()) visit(*op, Weighted::kTransposed, 0, 3);
  if (const auto* op = node.As<ops::Conv3D>()) visit(*op, Weighted::kConvolution, 4, 3);
  if (const auto* op = node.As<ops::TransposeConv3D>()) visit(*op, Weighted::kTransposed, 3, 4);
  if (const auto* op = node.As<ops::FullyConnected>()) visit(*op, Weighted::kDense, 0, 1);
}

template <class T>
concept Windowed = requires(T op) {
  op.window;
};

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

std::optional<Weighted> Weighted::View(const Node& node) {
  Weighted found;
  VisitWeighted(node, [&]<class T>(const T& op, Kind kind, int output_axis, int input_axis) {
    found.node = &node;
    found.kind = kind;
    found.activation = op.activation;
    if constexpr (Windowed<T>) found.window = op.window;
    found.output_axis = output_axis;
    found.input_axis = input_axis;
  });
  if (found.node == nullptr || !found.weights()->shape().is_static()) return std::nullopt;
  const Value& weights = *found.weights();
  found.outputs = weights.dim(found.output_axis).number();
  found.inputs = found.depth = weights.dim(found.input_axis).number();
  if (found.kind == kDense) return found;
  found.inputs = found.input()->dim(-1).number_or(found.inputs);
  if (found.kind == kDepthwise) found.depth = 1;
  if (weights.rank() == 4) {
    found.height = found.filter_size(0);
    found.width = found.filter_size(1);
  }
  return found;
}

std::optional<Weighted> Weighted::Of(const Node& node) {
  std::optional<Weighted> found = View(node);
  const bool has_rows = found && found->weights()->rank() <= 4 &&
                        found->weights()->shape().element_count() != 0 && found->groups() != 0 &&
                        found->outputs % found->groups() == 0;
  return has_rows ? found : std::nullopt;
}

std::optional<Weighted> Weighted::InFloat(const Node* node) {
  std::optional<Weighted> found = node != nullptr ? View(*node) : std::nullopt;
  return found && IsFloat32(found->input()) && IsFloat32(found->weights()) ? found : std::nullopt;
}

std::optional<Weighted> Weighted::LinearProducer(const Value* value) {
  if (!HasOneUse(value)) return std::nullopt;
  std::optional<Weighted> found = InFloat(value->producer());
  if (found && found->activation != Activation::kNone) return std::nullopt;
  return found;
}

bool Weighted::is_constant() const {
  return weights()->constant() != nullptr && (bias() == nullptr || bias()->constant() != nullptr);
}

int64_t Weighted::filter_size(int spatial_axis) const {
  return weights()->dim(weights()->rank() == 4 ? spatial_axis + 1 : spatial_axis).number();
}

Value* Weighted::Emit(Builder& builder) const {
  Values operands;
  for (int i = 0; i <= bias_index(); ++i) operands.push_back(Operand(i));
  Value* result = nullptr;
  VisitWeighted(*node, [&]<class T>(T op, auto... /*layout*/) {
    op.activation = activation;
    if constexpr (Windowed<T>) op.window = window;
    result = builder.Emit(op, operands);
  });
  return result;
}

Tensor Weighted::ToRows(const Tensor& weights) const {
  const Tensor whole = weights.Materialized();
  if (kind == kDepthwise) return TransposedMatrix(whole, taps(), outputs);
  return whole.WithQuantization(nullptr).Reshaped({outputs, row_size()});
}

Tensor Weighted::FromRows(const Tensor& rows) const {
  const Tensor laid_out = kind == kDepthwise ? TransposedMatrix(rows, outputs, taps()) : rows;
  return laid_out.WithQuantization(nullptr).Reshaped(*weights()->shape().numbers());
}

std::vector<double> Weighted::Apply(const Tensor& rows, std::span<const double> patch) const {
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

std::vector<double> Weighted::BiasNumbers() const {
  if (bias() == nullptr) return std::vector<double>(outputs);
  const Tensor real = RealTensor(*bias()->constant());
  return {real.values<float>().begin(), real.values<float>().end()};
}

}  // namespace flatlite
