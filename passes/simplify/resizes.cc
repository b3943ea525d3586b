// Upsampling that is written as repeats, or one axis at a time, becomes one resize.
#include "graph/compose/matching.h"
#include "graph/compose/step_functions.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

// Sampling at pixel centers stays exact for factors, such as 3, whose inverse a float does not
// hold.
constexpr ops::Resize kRepeatPixels{.kind = ops::Resize::kNearest, .half_pixel_centers = true};

Value* RepeatAlong(Builder& builder, Value* image, int axis, int64_t factor) {
  Ints factors{1, 1};
  factors[axis - 1] = factor;
  Value* size =
      builder.Mul(builder.SliceAxis(builder.ShapeOf(image), 0, 1, 3), builder.IntVector(factors));
  return builder.Emit(kRepeatPixels, {image, size});
}

// [n,h,1,w,c] or [n,h,w,1,c], repeated along the added axis, and reshaped to an image again.
void RecogniseUpsampling(const Node& node, const ops::Reshape& /*op*/, Patch& patch) {
  const Value* repeated = node.input(0);
  if ((!SoleUseProducer<ops::Tile>(repeated) && !SoleUseProducer<ops::BroadcastTo>(repeated)) ||
      !IsFloat32(repeated))
    return;
  Value* x = repeated->producer()->input(0);
  for (const int axis : {2, 3}) {
    const int64_t factor = repeated->dim(axis).number_or(0);
    Dims dims = repeated->shape().dims();
    if (dims.size() != 5 || factor < 2) continue;
    dims[axis] = 1;
    if (x->shape() != Shape(dims)) continue;
    dims.erase(dims.begin() + axis);
    dims[axis - 1] = dims[axis - 1] * factor;
    if (node.output()->shape() == Shape(dims))
      return patch.Replace(RepeatAlong(patch, patch.Squeeze(x, {axis}), axis - 1, factor));
  }
}

// A gather that takes each row, or each column, so many times.
void RecogniseRepeatingGather(const Node& node, const ops::Gather& op, Patch& patch) {
  Value* image = node.input(0);
  const Tensor* places = node.input(1)->constant();
  if (image->rank() != 4 || !IsFloat32(image) || op.axis < 1 || op.axis > 2 || op.batch_dims != 0 ||
      places == nullptr || places->rank() != 1)
    return;
  const int64_t factor = ExactQuotient(places->size(), image->dim(op.axis)).number_or(0);
  if (factor < 2) return;
  for (int64_t i = 0; i < places->size(); ++i) {
    if (places->IntAt(i) != i / factor) return;
  }
  patch.Replace(RepeatAlong(patch, image, op.axis, factor));
}

// Each changes the one axis that the other leaves alone.
bool ResizeAxesInTurn(const Node& first, const Node& second) {
  const auto keeps = [](const Node& node, int axis) {
    return node.output()->dim(axis) == node.input(0)->dim(axis);
  };
  return SameOp(first.op(), second.op()) && HasOneUse(first.output()) &&
         !FeedsStepFunction(second.output()) &&
         ((keeps(first, 2) && keeps(second, 1)) || (keeps(first, 1) && keeps(second, 2)));
}

bool RepeatsPixels(const Node& node) {
  for (const int axis : {1, 2}) {
    if (ExactQuotient(node.output()->dim(axis), node.input(0)->dim(axis)).number_or(0) < 1) {
      return false;
    }
  }
  return SameOp(node.op(), kRepeatPixels);
}

void MergeResizes(const Node& node, const ops::Resize& op, Patch& patch) {
  const auto inner = Producer<ops::Resize>(node.input(0));
  if (inner && ((RepeatsPixels(node) && RepeatsPixels(*inner.node)) ||
                ResizeAxesInTurn(*inner.node, node))) {
    patch.Replace(patch.Emit(op, {inner.input(0), node.input(1)}));
  }
}

}  // namespace

Rules ResizeRules() {
  static constexpr Rule kRules[] = {
      PlainRule<RecogniseUpsampling>("recognise_upsampling"),
      PlainRule<RecogniseRepeatingGather>("recognise_repeating_gather"),
      PlainRule<MergeResizes>("merge_resizes"),
  };
  return kRules;
}

}  // namespace flatlite
