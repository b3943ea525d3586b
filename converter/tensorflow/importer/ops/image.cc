// Sampling images at computed positions, and adjusting their colours.
#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"

namespace flatlite::importer {
namespace {

// Reads the pixels of a batch of images at whole float32 positions within them.
class PixelReader {
 public:
  // `images` picks the image for each position, and is broadcast against the positions.
  PixelReader(NodeImporter& in, Expr x, Expr images)
      : in_(in),
        width_(SizeAlong(in, x, 2)),
        first_rows_(images * SizeAlong(in, x, 1)),
        pixels_(ReshapeTo(in, x, {ProductOf(in, SizesOf(in, x, 0, 3)), SizeAlong(in, x, 3)})) {}

  Expr At(Expr rows, Expr columns) const {
    const Expr index = (first_rows_ + CastTo(rows, DType::kI32)) * width_;
    return in_(in_.Gather(pixels_, index + CastTo(columns, DType::kI32)));
  }

 private:
  NodeImporter& in_;
  Expr width_;
  Expr first_rows_;
  Expr pixels_;
};

Expr LastIndex(NodeImporter& in, Value* x, int axis) {
  return CastTo(SizeAlong(in, x, axis) - 1, DType::kF32);
}

Expr ForAllChannels(NodeImporter& in, Value* x) { return in(in.ExpandDims(x, 3)); }

// `read` gives the pixels at whole positions.
template <class Read>
Expr Interpolate(NodeImporter& in, Expr rows, Expr columns, const Read& read) {
  const Expr top = Floor(rows);
  const Expr left = Floor(columns);
  const Expr right = Ceil(columns);
  const Expr across = ForAllChannels(in, columns - left);
  const auto along_row = [&](Expr row) {
    const Expr first = read(row, left);
    return first + (read(row, right) - first) * across;
  };
  const Expr upper = along_row(top);
  return upper + (along_row(Ceil(rows)) - upper) * ForAllChannels(in, rows - top);
}

// [boxes, count] positions between two columns of edges that run from 0 to 1.
Expr CropPositions(NodeImporter& in, Expr from, Expr to, Expr last, Expr count) {
  const Expr gaps = CastTo(count - 1, DType::kF32);
  const Expr spaced =
      from * last + CastTo(Iota(in, count), DType::kF32) * ((to - from) * last / gaps);
  return Where(gaps > 0, spaced, (from + to) * 0.5 * last);
}

Results ImportCropAndResize(NodeImporter& in) {
  const Expr x = CastTo(in.Input(0), DType::kF32);
  const Expr boxes = in.Input(1);
  ExpectRank(in, x, 4, "image");
  ExpectRank(in, boxes, 2, "boxes");
  const Values size = Unstack(in, in.IndexInput(3), 0, 2);
  const Values edges = SplitEvenly(in, boxes, 1, 4);
  const Expr last_row = LastIndex(in, x, 1);
  const Expr last_column = LastIndex(in, x, 2);
  const Expr wanted_rows =
      in(in.ExpandDims(CropPositions(in, in(edges[0]), in(edges[2]), last_row, in(size[0])), 2));
  const Expr wanted_columns =
      in(in.ExpandDims(CropPositions(in, in(edges[1]), in(edges[3]), last_column, in(size[1])), 1));
  const Expr rows = Min(Max(wanted_rows, 0), last_row);
  const Expr columns = Min(Max(wanted_columns, 0), last_column);

  const PixelReader pixels(in, x, AlongAxis(in, in.IndexInput(2), 2));
  const Expr crops =
      in.ChoiceAttr("method", {"bilinear", "nearest"}) == 1
          ? pixels.At(Floor(rows + 0.5), Floor(columns + 0.5))
          : Interpolate(in, rows, columns, [&](Expr y, Expr z) { return pixels.At(y, z); });
  const Expr is_inside = And(Equal(rows, wanted_rows), Equal(columns, wanted_columns));
  return Where(ForAllChannels(in, is_inside), crops, in.FloatAttr("extrapolation_value", 0));
}

enum class FillMode : uint8_t { kConstant, kNearest, kWrap, kReflect };

// Brings positions beyond the image back into it.
Expr MapIntoImage(Expr x, Expr last, FillMode mode) {
  if (mode == FillMode::kConstant) return x;
  const Expr size = last + 1;
  if (mode == FillMode::kWrap) {
    const Expr period = Max(last, 1);
    x = Where(x < 0, x + size * (Floor(-x / period) + 1),
              Where(x > last, x - size * Floor(x / period), x));
  } else if (mode == FillMode::kReflect) {
    const Expr below = FloorMod(-x, size * 2);
    const Expr above = FloorMod(x, size * 2);
    x = Where(x < 0, Where(below > size, size * 2 - below, below - 1),
              Where(above >= size, size * 2 - above - 1, above));
  }
  return Min(Max(x, 0), last);
}

Results ImportProjectiveTransform(NodeImporter& in) {
  const Expr x = in.Input(0);
  ExpectRank(in, x, 4, "image");
  if (x->dtype() != DType::kF32) return Refuse(in, "cast its image to float32");
  const Expr size = in.IndexInput(2);
  const Expr rows = AlongAxis(in, CastTo(Iota(in, in.IndexAxis(size, 0, 0)), DType::kF32), 1);
  const Expr columns = CastTo(Iota(in, in.IndexAxis(size, 0, 1)), DType::kF32);
  const Values t = SplitEvenly(in, ReshapeTo(in, in.Input(1), {-1, 1, 8}), 2, 8);
  const Expr depth = columns * t[6] + rows * t[7] + 1;
  const Expr divisor = Where(Equal(depth, 0), 1, depth);

  const auto mode =
      static_cast<FillMode>(in.ChoiceAttr("fill_mode", {"CONSTANT", "NEAREST", "WRAP", "REFLECT"}));
  const Expr last_row = LastIndex(in, x, 1);
  const Expr last_column = LastIndex(in, x, 2);
  const Expr source_columns =
      MapIntoImage((columns * t[0] + rows * t[1] + t[2]) / divisor, last_column, mode);
  const Expr source_rows =
      MapIntoImage((columns * t[3] + rows * t[4] + t[5]) / divisor, last_row, mode);

  Value* fill = in.input_count() == 4 ? in.Input(3) : in(in.Scalar(0));
  const PixelReader pixels(in, x, AlongAxis(in, Iota(in, SizeAlong(in, x, 0)), 2));
  const auto read = [&](Expr y, Expr z) {
    const Expr row = Min(Max(y, 0), last_row);
    const Expr column = Min(Max(z, 0), last_column);
    return Where(ForAllChannels(in, And(Equal(row, y), Equal(column, z))), pixels.At(row, column),
                 fill);
  };
  const auto nearest = [](Expr z) { return Floor(Abs(z) + 0.5) * Sign(z); };
  const Expr y = in.ChoiceAttr("interpolation", {"NEAREST", "BILINEAR"}, false) == 0
                     ? read(nearest(source_rows), nearest(source_columns))
                     : Interpolate(in, source_rows, source_columns, read);
  return Where(ForAllChannels(in, Equal(depth, 0)), fill, y);
}

// Each keeps a last axis of 1. The hue runs from 0 to 1.
struct Hsv {
  Expr hue;
  Expr saturation;
  Expr value;
};

Hsv ToHsv(NodeImporter& in, Value* rgb) {
  const Values parts = SplitEvenly(in, rgb, -1, 3);
  const Expr red = in(parts[0]);
  const Expr green = in(parts[1]);
  const Expr blue = in(parts[2]);
  const Expr value = Max(Max(red, green), blue);
  const Expr range = value - Min(Min(red, green), blue);
  const Expr sixths =
      Where(Equal(red, value), (green - blue) / range,
            Where(Equal(green, value), (blue - red) / range + 2, (red - green) / range + 4));
  const Expr hue = Where(range > 0, sixths / 6, 0);
  return {Where(hue < 0, hue + 1, hue), Where(value > 0, range / value, 0), value};
}

// How much of red, green and blue the hue has at full saturation.
Expr PureColour(NodeImporter& in, Expr hue) {
  const Expr distance = Abs(hue * 6 - FloatVector(in, {3, 2, 4}));
  return Clamp(distance * FloatVector(in, {1, -1, -1}) + FloatVector(in, {-1, 2, 2}), 0, 1);
}

Expr ToRgb(NodeImporter& in, const Hsv& hsv) {
  return ((PureColour(in, hsv.hue) - 1) * hsv.saturation + 1) * hsv.value;
}

Results ImportRgbToHsv(NodeImporter& in) {
  const Hsv hsv = ToHsv(in, in.Input(0));
  return in.Concat({hsv.hue, hsv.saturation, hsv.value}, -1);
}

Results ImportHsvToRgb(NodeImporter& in) {
  const Values parts = SplitEvenly(in, in.Input(0), -1, 3);
  return ToRgb(in, {in(parts[0]), in(parts[1]), in(parts[2])});
}

Results ImportAdjustHue(NodeImporter& in) {
  const Expr rgb = in.Input(0);
  const Hsv hsv = ToHsv(in, rgb);
  const Expr least = in(in.Reduce(ops::Reduce::kMin, rgb, {-1}, true));
  return PureColour(in, FloorMod(hsv.hue + in.Input(1), 1)) * (hsv.value - least) + least;
}

Results ImportAdjustSaturation(NodeImporter& in) {
  const Hsv hsv = ToHsv(in, in.Input(0));
  return ToRgb(in, {hsv.hue, Clamp(hsv.saturation * in.Input(1), 0, 1), hsv.value});
}

Results ImportAdjustContrast(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr mean = MeanOver(in, x, {-3, -2}, true);
  return (x - mean) * in.Input(1) + mean;
}

}  // namespace

Operations ImageOperations() {
  return {
      {"CropAndResize", 4, ImportCropAndResize},
      {"ImageProjectiveTransformV2", 3, ImportProjectiveTransform},
      {"ImageProjectiveTransformV3", 4, ImportProjectiveTransform},
      {"RGBToHSV", 1, ImportRgbToHsv},
      {"HSVToRGB", 1, ImportHsvToRgb},
      {"AdjustHue", 2, ImportAdjustHue},
      {"AdjustSaturation", 2, ImportAdjustSaturation},
      {"AdjustContrastv2", 2, ImportAdjustContrast},
  };
}

}  // namespace flatlite::importer
