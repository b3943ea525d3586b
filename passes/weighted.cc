#include "passes/weighted.h"

#include <algorithm>

#include "graph/ops/neural.h"
#include "graph/compose/matching.h"

namespace flatlite {
namespace {

// Calls `visit(op, output_axis, input_axis)` if the node is a weighted one.
template <class Visitor>
void VisitWeighted(const Node& node, const Visitor& visit) {
  if (const auto* op = node.As<ops::Conv2D>()) visit(*op, 0, 3);
  if (const auto* op = node.As<ops::DepthwiseConv2D>()) visit(*op, 3, 3);
  if (const auto* op = node.As<ops::TransposeConv2D>()) visit(*op, 0, 3);
  if (const auto* op = node.As<ops::Conv3D>()) visit(*op, 4, 3);
  if (const auto* op = node.As<ops::TransposeConv3D>()) visit(*op, 3, 4);
  if (const auto* op = node.As<ops::FullyConnected>()) visit(*op, 0, 1);
}

template <class T>
concept Windowed = requires(T op) {
  op.window;
};

}  // namespace

std::optional<Weighted> Weighted::Of(const Node* node) {
  if (node == nullptr) return std::nullopt;
  Weighted found;
  VisitWeighted(*node, [&]<class T>(const T& op, int output_axis, int input_axis) {
    found.node = node;
    found.activation = op.activation;
    if constexpr (Windowed<T>) found.window = op.window;
    found.output_axis = output_axis;
    found.input_axis = input_axis;
  });
  if (found.node == nullptr) return std::nullopt;
  found.transposed = node->op().Is<ops::TransposeConv2D>() || node->op().Is<ops::TransposeConv3D>();
  found.x = node->input(found.transposed ? 2 : 0);
  found.weights = node->input(1);
  found.bias = node->input(found.transposed ? 3 : 2);
  if (!IsFloat32(found.x) || !IsFloat32(found.weights) || !found.weights->shape().is_static()) {
    return std::nullopt;
  }
  return found;
}

std::optional<Weighted> Weighted::LinearProducer(const Value* value) {
  if (!HasOneUse(value)) return std::nullopt;
  std::optional<Weighted> found = Of(value->producer());
  if (found && found->activation != Activation::kNone) return std::nullopt;
  return found;
}

int64_t Weighted::filter_size(int spatial_axis) const {
  return weights->dim(weights->rank() == 4 ? spatial_axis + 1 : spatial_axis).number();
}

Value* Weighted::Emit(Builder& builder) const {
  const Values inputs =
      transposed ? Values{node->input(0), weights, x, bias} : Values{x, weights, bias};
  Value* result = nullptr;
  VisitWeighted(*node, [&]<class T>(T op, int /*output_axis*/, int /*input_axis*/) {
    op.activation = activation;
    if constexpr (Windowed<T>) op.window = window.value_or(op.window);
    result = builder.Emit(op, inputs);
  });
  return result;
}

bool MayRewriteWeights(const Value* weights, const Function& function) {
  const Values& outputs = function.outputs();
  return weights->constant() != nullptr &&
         (weights->constant()->byte_size() <= kSmallConstantBytes ||
          std::find(outputs.begin(), outputs.end(), weights) == outputs.end());
}

}  // namespace flatlite
