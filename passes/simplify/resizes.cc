// Upsampling that Keras 3 writes as repeats becomes one resize.
#include "graph/compose/matching.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

// Sampling at pixel centers stays exact for factors, such as 3, whose inverse a float does not
// hold.
constexpr ops::Resize kRepeatPixels{.kind = ops::Resize::kNearest, .half_pixel_centers = true};

// [n,h,1,w,c] or [n,h,w,1,c], tiled along the added axis, and reshaped to an image again.
void RecogniseUpsampling(const Node& node, const ops::Reshape& /*op*/, Patch& patch) {
  const auto tile = SoleUseProducer<ops::Tile>(node.input(0));
  const std::optional<Ints> multiples = tile ? tile.input(1)->Numbers() : std::nullopt;
  if (!multiples || tile.input(0)->rank() != 5 || !IsFloat32(node.output())) return;
  for (const int axis : {2, 3}) {
    const int64_t factor = (*multiples)[axis];
    Dims dims = tile.input(0)->shape().dims();
    if (dims[axis] != 1 || factor < 2 || Product(*multiples) != factor) continue;
    dims.erase(dims.begin() + axis);
    dims[axis - 1] = dims[axis - 1] * factor;
    if (node.output()->shape() != Shape(dims)) continue;
    Value* image = patch.Squeeze(tile.input(0), {axis});
    Ints factors{1, 1};
    factors[axis - 2] = factor;
    Value* size =
        patch.Mul(patch.SliceAxis(patch.ShapeOf(image), 0, 1, 3), patch.IntVector(factors));
    return patch.Replace(patch.Emit(kRepeatPixels, {image, size}));
  }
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
  if (inner && RepeatsPixels(node) && RepeatsPixels(*inner.node)) {
    patch.Replace(patch.Emit(op, {inner.input(0), node.input(1)}));
  }
}

}  // namespace

Rules ResizeRules() {
  static constexpr Rule kRules[] = {
      PlainRule<RecogniseUpsampling>("recognise_upsampling"),
      PlainRule<MergeResizes>("merge_resizes"),
  };
  return kRules;
}

}  // namespace flatlite
