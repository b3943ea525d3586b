// Resizing images. Methods without a builtin gather the source pixels of each result and weigh
// them, one axis at a time. With known sizes the positions and weights fold to constants.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/ops/signal.h"

namespace flatlite::importer {
namespace {

// One axis of a resizing. The sizes are float32 scalars.
struct Resampling {
  int axis;
  Expr from;
  Expr to;
  Expr targets;  // The results' positions, as a column.
};

// Two matrices with a row for each result.
struct Taps {
  Expr sources;
  Expr weights;
};

Expr ResampleImage(NodeImporter& in, const std::function<Taps(const Resampling&)>& taps_of) {
  Expr x = CastTo(in.Input(0), DType::kF32);
  ExpectRank(in, x, 4, "image");
  const Expr size = in.IndexInput(1);
  for (const int axis : {1, 2}) {
    const Expr to = in(in.IndexAxis(size, 0, axis - 1));
    const Resampling resampling{axis, CastTo(SizeAlong(in, x, axis), DType::kF32),
                                CastTo(to, DType::kF32),
                                AlongAxis(in, CastTo(Iota(in, to), DType::kF32), 1)};
    const Taps taps = taps_of(resampling);
    const Expr sources = CastTo(Min(Max(taps.sources, 0), resampling.from - 1), DType::kI32);
    Sizes spread = SizesOf(in, taps.weights, 0, 2);
    spread.resize(5 - axis, ValueOrNumber(1));
    x = SumOver(in, in.Gather(x, sources, axis) * ReshapeTo(in, taps.weights, spread), {axis + 1});
  }
  return x;
}

// `count` is a float32 scalar.
Expr TapsFrom(NodeImporter& in, Expr first, Expr count) {
  const double known = UniformNumber(count).value_or(1);
  if (!(known >= 1) || !WithinStepLimit(in, static_cast<int64_t>(std::min(known, 1e9)))) {
    return Reject(in, "its scale is out of range");
  }
  return first + CastTo(Iota(in, CastTo(count, DType::kI32)), DType::kF32);
}

// Leaves out the taps beyond the image, and lets the others add up to 1.
Taps WithinImage(NodeImporter& in, const Taps& taps, const Resampling& along) {
  const Expr kept = Where(And(taps.sources >= 0, taps.sources < along.from), taps.weights, 0);
  const Expr total = SumOver(in, kept, {1}, true);
  return {taps.sources, Where(Equal(total, 0), 0, kept / total)};
}

// Source pixels to each result.
Expr StepOf(NodeImporter& in, const Resampling& along) {
  const Expr step = along.from / along.to;
  if (!in.BoolAttr("align_corners", false)) return step;
  return Where(along.to > 1, (along.from - 1) / (along.to - 1), step);
}

// The kernels take a distance of zero or more.
Expr CubicKernel(Expr d, double a) {
  return Where(d <= 1, Polynomial(d, {a + 2, -a - 3, 0, 1}),
               Where(d < 2, Polynomial(d, {a, -5 * a, 8 * a, -4 * a}), 0));
}

Expr MitchellKernel(Expr d) {
  return Where(d < 1, Polynomial(d, {7.0 / 6, -2, 0, 8.0 / 9}),
               Where(d < 2, Polynomial(d, {-7.0 / 18, 2, -10.0 / 3, 16.0 / 9}), 0));
}

Expr LanczosKernel(Expr d, double radius) {
  const Expr angle = d * std::numbers::pi;
  const Expr wave = Sin(angle) * Sin(angle / radius) * radius / Square(angle);
  return Where(d > radius, 0, Where(d <= 1e-3, 1, wave));
}

struct SamplingKernel {
  std::string_view name;
  double radius;
  Expr (*weigh)(Expr distance);
};

constexpr std::array<SamplingKernel, 8> kSamplingKernels{{
    {"lanczos3", 3, [](Expr d) { return LanczosKernel(d, 3); }},  // The default.
    {"lanczos1", 1, [](Expr d) { return LanczosKernel(d, 1); }},
    {"lanczos5", 5, [](Expr d) { return LanczosKernel(d, 5); }},
    {"gaussian", 1.5, [](Expr d) { return Where(d < 1.5, Exp(Square(d) * -2), 0); }},
    {"box", 1, [](Expr d) { return Where(d < 0.5, 1, Where(Equal(d, 0.5), 0.5, 0)); }},
    {"triangle", 1, [](Expr d) { return Max(1 - d, 0); }},
    {"keyscubic", 2, [](Expr d) { return CubicKernel(d, -0.5); }},
    {"mitchellcubic", 2, MitchellKernel},
}};

Results ImportScaleAndTranslate(NodeImporter& in) {
  std::vector<std::string_view> names;
  for (const SamplingKernel& kernel : kSamplingKernels) names.push_back(kernel.name);
  const SamplingKernel& kernel = kSamplingKernels[in.ChoiceAttr("kernel_type", names)];
  return ResampleImage(in, [&](const Resampling& along) -> Taps {
    const Expr step = 1 / in(in.IndexAxis(in.Input(2), 0, along.axis - 1));
    const Expr centres =
        (along.targets + 0.5) * step - step * in.IndexAxis(in.Input(3), 0, along.axis - 1);
    const Expr width = in.BoolAttr("antialias", true) ? Max(step, 1) : in(in.Scalar(1));
    const Expr reach = width * kernel.radius;
    const Expr sources = TapsFrom(in, Ceil(centres - reach - 0.5), Floor(reach * 2) + 1);
    const Expr weights = kernel.weigh(Abs(sources + 0.5 - centres) * (1 / width));
    const Expr is_inside = And(centres >= 0, centres <= along.from);
    return WithinImage(in, {sources, Where(is_inside, weights, 0)}, along);
  });
}

Results ImportResizeBicubic(NodeImporter& in) {
  constexpr int kPhases = 1024;  // TensorFlow looks its weights up in a table.
  const bool half_pixel = in.BoolAttr("half_pixel_centers", false);
  return ResampleImage(in, [&](const Resampling& along) -> Taps {
    const Expr step = StepOf(in, along);
    const Expr centres = half_pixel ? (along.targets + 0.5) * step - 0.5 : along.targets * step;
    const Expr whole = Floor(centres);
    const Expr phase = Round((centres - whole) * kPhases) / kPhases;
    const Expr offsets = FloatVector(in, {-1, 0, 1, 2});
    const Taps taps{whole + offsets, CubicKernel(Abs(offsets - phase), half_pixel ? -0.5 : -0.75)};
    return half_pixel ? WithinImage(in, taps, along) : taps;
  });
}

Results ImportResizeArea(NodeImporter& in) {
  return ResampleImage(in, [&](const Resampling& along) -> Taps {
    const Expr step = StepOf(in, along);
    const Expr begins = along.targets * step;
    const Expr sources = TapsFrom(in, Floor(begins), Ceil(step) + 1);
    const Expr overlap = Min(sources + 1, (along.targets + 1) * step) - Max(sources, begins);
    return {sources, Max(overlap, 0) / step};
  });
}

Handler AsResize(ops::Resize::Kind kind) {
  return [kind](NodeImporter& in) {
    const ops::Resize op{kind, in.BoolAttr("align_corners", false),
                         in.BoolAttr("half_pixel_centers", false)};
    if (op.align_corners && op.half_pixel_centers) {
      return Reject(in, "it cannot both align corners and use half-pixel centres");
    }
    const Expr x = kind == ops::Resize::kBilinear ? CastTo(in.Input(0), DType::kF32) : in.Input(0);
    return in(in.Emit(op, {x, in.IndexInput(1)}));
  };
}

}  // namespace

Operations ResizeOperations() {
  return {
      {"ResizeBilinear", 2, AsResize(ops::Resize::kBilinear)},
      {"ResizeNearestNeighbor", 2, AsResize(ops::Resize::kNearest)},
      {"ResizeBicubic", 2, ImportResizeBicubic},
      {"ResizeArea", 2, ImportResizeArea},
      {"ScaleAndTranslate", 4, ImportScaleAndTranslate},
  };
}

}  // namespace flatlite::importer
