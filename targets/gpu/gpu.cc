#include "targets/gpu/gpu.h"

#include <set>

#include "graph/compose/matching.h"
#include "graph/ops/neural.h"
#include "graph/ops/random.h"
#include "graph/rounding.h"
#include "targets/gpu/accelerator.h"
#include "targets/litert/litert.h"

namespace flatlite {
namespace gpu {
namespace {

std::string_view ObstacleToLoading(const Node& node) {
  // LiteRT learns the size of such a result only as it runs, and then gives the GPU nothing at all.
  static const std::set<std::string_view> kSizedByOperands{"reshape",
                                                           "expand_dims",
                                                           "broadcast_to",
                                                           "fill",
                                                           "range",
                                                           "tile",
                                                           "pad",
                                                           "mirror_pad",
                                                           "slice",
                                                           "strided_slice",
                                                           "split",
                                                           "split_v",
                                                           "transpose",
                                                           "resize_bilinear",
                                                           "resize_nearest",
                                                           "top_k",
                                                           "segment_sum",
                                                           "unsorted_segment_sum",
                                                           "unsorted_segment_prod",
                                                           "unsorted_segment_max",
                                                           "unsorted_segment_min"};
  if (node.op().Is<ops::Multinomial>() ||
      (kSizedByOperands.contains(node.op().name()) && !HasConstantParameters(node))) {
    return "it loads no model in which the data decides sizes or bounds; leave out --target gpu";
  }
  const bool crashes = node.op().Is<ops::DepthwiseConv2D>() && !IsWeight(node.input(1)) &&
                       node.input(0)->dim(3) != node.output()->dim(3);
  return crashes ? "it crashes on a computed depthwise filter that multiplies the channels" : "";
}

void StoreFactorInFloat(const Node& node, const ops::BatchMatMul& op, Patch& patch) {
  Values factors = node.inputs();
  for (Value*& factor : factors) {
    if (const Value* stored = Int8Behind(factor))
      factor = patch.Constant(RealTensor(*stored->constant()));
  }
  if (factors != node.inputs()) patch.Replace(patch.Emit(op, factors));
}

Target OnGpu(Target target) {
  target.name = "LiteRT with a GPU";
  target.pins_batch_size = true;
  target.needs_static_shapes = true;
  target.loops = Loops::kUnrolled;
  target.obstacle = ObstacleToLoading;
  target.accelerator = std::make_shared<Target>(Accelerator());
  target.rewrites_for_accelerator = true;
  target.late_workarounds.insert(
      target.late_workarounds.begin(),
      {"store_factor_in_float", "The GPU fails on BATCH_MATMUL behind DEQUANTIZE of int8 weights",
       Everywhere<StoreFactorInFloat>});
  return target;
}

}  // namespace
}  // namespace gpu

const Target& GpuTarget() {
  static const Target target = gpu::OnGpu(LiteRtTarget());
  return target;
}

}  // namespace flatlite
