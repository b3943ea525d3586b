#include "converter/stablehlo/ops/resizing.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "converter/xla/axes.h"
#include "graph/compose/matching.h"
#include "graph/compose/reshaping.h"
#include "graph/ops/layout.h"
#include "graph/ops/signal.h"
#include "runtime/node_runner.h"

namespace flatlite::stablehlo {
namespace {

// Folding leaves a matrix of some size to be computed as the model runs. This works it out anyway.
class MatrixEvaluator {
 public:
  std::optional<Tensor> Of(const Value* value) {
    constexpr int kMostSteps = 64;
    constexpr int64_t kMostElements = 1 << 21;
    if (value->constant() != nullptr) return *value->constant();
    if (const auto known = done_.find(value); known != done_.end()) return known->second;
    const Node* node = value->producer();
    if (node == nullptr || ++steps_ > kMostSteps ||
        value->shape().element_count().number_or(INT64_MAX) > kMostElements ||
        !(node->op().traits().elementwise || node->As<ops::Reduce>() || ReshapedFrom(value)) ||
        TouchesQuantized(*node)) {
      return std::nullopt;
    }
    std::vector<Tensor> inputs;
    for (const Value* input : node->inputs()) {
      if (input->constant() != nullptr) continue;
      const std::optional<Tensor> tensor = Of(input);
      if (!tensor) return std::nullopt;
      inputs.push_back(*tensor);
    }
    const absl::StatusOr<std::vector<Tensor>> results =
        NodeRunner(*node, KernelSet::kReference).Run(inputs);
    return results.ok() ? std::optional(done_[value] = results->front()) : std::nullopt;
  }

 private:
  std::map<const Value*, Tensor> done_;
  int steps_ = 0;
};

// Whether each result's weights are those of its two nearest pixels, by their centres.
bool Interpolates(const Value* matrix, int source_axis) {
  const int64_t from = matrix->dim(source_axis).number();
  const int64_t to = matrix->dim(1 - source_axis).number();
  // The weights were worked out from places along the axis, in float32.
  const double tolerance = 0x1p-22 * static_cast<double>(from);
  const std::optional<Tensor> found = MatrixEvaluator().Of(matrix);
  if (!found || found->deferred_depth() > 0 || from == to || from < 2 || to < 1) return false;
  for (int64_t i = 0; i < to; ++i) {
    const double centre =
        (static_cast<double>(i) + 0.5) * static_cast<double>(from) / static_cast<double>(to) - 0.5;
    const double place = std::clamp(centre, 0.0, static_cast<double>(from - 1));
    for (int64_t j = 0; j < from; ++j) {
      const double weight = found->NumberAt(source_axis == 0 ? j * to + i : i * from + j);
      if (!(std::abs(weight - std::max(1 - std::abs(place - static_cast<double>(j)), 0.0)) <=
            tolerance))
        return false;
    }
  }
  return true;
}

}  // namespace

Value* DotAsResize(Builder& builder, Value* a, Value* b, const xla::DotAxes& axes) {
  const int side = a->rank() == 4 ? 0 : 1;
  Value* image = side == 0 ? a : b;
  const Value* matrix = side == 0 ? b : a;
  if (image->rank() != 4 || matrix->rank() != 2 || !IsFloat32(a) || !IsFloat32(b) ||
      !matrix->shape().is_static() || !axes.batch[0].empty() || !axes.batch[1].empty() ||
      axes.summed[0].size() != 1 || axes.summed[1].size() != 1) {
    return nullptr;
  }
  const int64_t summed = axes.summed[side][0];
  const int64_t source_axis = axes.summed[1 - side][0];
  if (summed < 0 || summed > 3 || source_axis < 0 || source_axis > 1 ||
      image->dim(summed) != matrix->dim(source_axis))
    return nullptr;
  // The product for the first axis has left the image transposed.
  Ints order = IdentityPermutation(4);
  if (const auto turned = Producer<ops::Transpose>(image);
      turned && Producer<ops::Resize>(turned.input(0))) {
    order = AxesOf(turned.input(1), 4).value_or(order);
    image = turned.input(0);
  }
  const int64_t axis = order[summed];
  if (axis < 1 || axis > 2 || !Interpolates(matrix, static_cast<int>(source_axis))) return nullptr;
  Sizes size = SizesOf(builder, image, 1, 3);
  size[axis - 1] = matrix->dim(1 - source_axis).number();
  Value* resized =
      builder.Emit(ops::Resize{.half_pixel_centers = true}, {image, VectorOf(builder, size)});
  order.erase(order.begin() + summed);
  order.insert(side == 0 ? order.end() : order.begin(), axis);
  return builder.Transpose(resized, order);
}

}  // namespace flatlite::stablehlo
