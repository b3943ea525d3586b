#include "graph/compose/windows.h"

#include "graph/compose/axes.h"
#include "graph/compose/requirements.h"
#include "graph/ops/layout.h"

namespace flatlite {

Expr PadExplicitly(Builder& builder, Value* x, const Sliding& sliding, Value* value) {
  const Sizes spatial(sliding.explicit_padding.begin(), sliding.explicit_padding.end());
  return PadWith(builder, x, Joined(Joined({0, 0}, spatial), {0, 0}), value);
}

Sizes PaddingForWindows(Builder& builder, const Sizes& image, const Sliding& sliding,
                        const Ints& size) {
  Sizes amounts =
      Joined({0, 0}, Sizes(sliding.explicit_padding.begin(), sliding.explicit_padding.end()));
  for (int axis = 0; sliding.window.padding == Padding::kSame && axis < sliding.axis_count();
       ++axis) {
    const int64_t stride = sliding.window.strides[axis];
    const int64_t reach = (size[axis] - 1) * sliding.window.dilations[axis];
    if (reach > INT32_MAX / 2) Refuse(builder, "its window is too large");
    // What the last window reaches beyond the last element.
    const Expr total =
        stride == 1
            ? Expr(builder, builder.Int(reach))
            : Max(reach - FloorMod(Expr(builder, ScalarOfSize(builder, image[axis])) - 1, stride),
                  0);
    const Expr before = FloorDiv(total, 2);
    amounts = Joined(amounts, {before, total - before});
  }
  amounts.resize(2 * (sliding.axis_count() + 2), 0);
  return amounts;
}

Expr PadForWindows(Builder& builder, Value* x, const Sliding& sliding, const Ints& size,
                   Value* value) {
  const Sizes image = SizesOf(builder, x, 1, sliding.axis_count() + 1);
  return PadWith(builder, x, PaddingForWindows(builder, image, sliding, size), value);
}

Values WindowTaps(Builder& builder, Value* padded, const Window& window, int spatial_axis,
                  int64_t size) {
  if (size < 1) Reject(builder, "its window is empty");
  if (!WithinStepLimit(builder, size)) return {padded};
  const int64_t dilation = window.dilations[spatial_axis];
  Values taps;
  for (int64_t i = 0; i < size; ++i) {
    taps.push_back(StrideAxis(builder, padded, spatial_axis + 1, i * dilation,
                              (i + 1 - size) * dilation, window.strides[spatial_axis]));
  }
  return taps;
}

// Either operator swaps two axes, once the image is cut into parts.
Value* MoveBlocksByTransposing(Builder& builder, const Node& node) {
  const Value& y = *node.output();
  const auto* to_space = node.As<ops::DepthToSpace>();
  const int64_t block = to_space != nullptr ? to_space->block : node.As<ops::SpaceToDepth>()->block;
  const Value& deep = to_space != nullptr ? *node.input(0) : y;
  Ints parts{-1, block, deep.dim(2).number_or(0), deep.dim(3).number_or(0) / block};
  if (to_space != nullptr) std::swap(parts[1], parts[2]);
  const Ints dims = {-1, y.dim(1).number_or(0), y.dim(2).number_or(0), y.dim(3).number_or(0)};
  if (Product(parts) == 0 || Product(dims) == 0) return nullptr;
  return builder.Reshape(builder.Transpose(builder.Reshape(node.input(0), parts), {0, 2, 1, 3}),
                         dims);
}

}  // namespace flatlite
