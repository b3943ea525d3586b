// What Grappler and optimize_for_inference make of several operations, taken apart again.
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "graph/compose/axes.h"
#include "graph/compose/convolution.h"
#include "graph/compose/windows.h"
#include "graph/ops/layout.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

// The paddings and the filter are the last two inputs.
Results ConvolveMirrored(NodeImporter& in, Value* x) {
  const int filter = in.input_count() - 1;
  const ops::MirrorPad pad{in.ChoiceAttr("mode", {"REFLECT", "SYMMETRIC"}, false) == 1};
  const Sliding sliding = ReadSliding(in, in.IntsAttr("strides"), {}, 2, false);
  return Convolve(in, in.Emit(pad, {x, in.IndexInput(filter - 1)}), in.Input(filter), sliding);
}

Results ImportResizeAndConvolve(NodeImporter& in) {
  const ops::Resize resize{ops::Resize::kBilinear, in.BoolAttr("resize_align_corners", false)};
  return ConvolveMirrored(in, in.Emit(resize, {in.Input(0), in.IndexInput(1)}));
}

// Applies one name of `fused_ops` to y. Its operands are the node's inputs from `next` on.
Expr ApplyFusedStep(NodeImporter& in, const std::string& step, Expr y, int& next) {
  const auto per_channel = [&] {
    return AlongAxis(in, in.Input(next++), ChannelsFirst(in) ? 2 : 0);
  };
  if (step == "BiasAdd") return y + per_channel();
  if (step == "Add") return y + in.Input(next++);
  if (step == "FusedBatchNorm") {
    const Expr scale = per_channel();
    const Expr offset = per_channel();
    const Expr mean = per_channel();
    return (y - mean) * (scale / Sqrt(per_channel() + in.FloatAttr("epsilon", 1e-4F))) + offset;
  }
  if (step == "Relu") return Clamp(y, 0, kInfinity);
  if (step == "Relu6") return Clamp(y, 0, 6);
  if (step == "LeakyRelu")
    return in(in.Emit(ops::LeakyRelu{in.FloatAttr("leakyrelu_alpha", 0.2F)}, {y}));
  if (step == "Elu") return Apply(ops::Unary::kElu, y);
  if (step == "Tanh") return Tanh(y);
  if (step == "Sigmoid") return Apply(ops::Unary::kLogistic, y);
  if (step == "GeluExact") return Apply(ops::Unary::kGelu, y);
  if (step == "GeluApproximate") return Apply(ops::Unary::kGeluTanh, y);
  return Refuse(in, "export it without fusing ", Quoted(step));
}

// The operation `plain` on the first two inputs, and then the steps that were fused into it.
Handler AsFused(std::string_view plain) {
  return [plain](NodeImporter& in) -> Results {
    const SourceAttribute* steps = in.FindAttr("fused_ops");
    if (steps == nullptr) return Reject(in, "the attribute 'fused_ops' is missing");
    Expr y = in.ValueOf(FindOperation(plain)->import(in).front());
    int next = 2;
    for (const std::string& step : steps->strings) y = ApplyFusedStep(in, step, y, next);
    return next == in.input_count() ? y : Reject(in, "its inputs do not fit its 'fused_ops'");
  };
}

}  // namespace

Operations FusedOperations() {
  return {
      {"FusedPadConv2D", 3, [](NodeImporter& in) { return ConvolveMirrored(in, in.Input(0)); }},
      {"FusedResizeAndPadConv2D", 4, ImportResizeAndConvolve},
      {"_FusedConv2D", AtLeast(2), AsFused("Conv2D")},
      {"_FusedDepthwiseConv2dNative", AtLeast(2), AsFused("DepthwiseConv2dNative")},
      {"_FusedMatMul", AtLeast(2), AsFused("MatMul")},
  };
}

}  // namespace flatlite::importer
