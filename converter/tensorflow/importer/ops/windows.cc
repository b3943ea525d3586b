#include "converter/tensorflow/importer/ops/windows.h"

#include <algorithm>

namespace flatlite::importer {
namespace {

Ints ReadExplicitPadding(Site& in, int axis_count, bool channels_first) {
  const Ints all = in.IntsAttr("explicit_paddings");
  if (all.size() != 2 * (axis_count + 2) || *std::min_element(all.begin(), all.end()) < 0) {
    in.Reject("the attribute 'explicit_paddings' must hold ", 2 * (axis_count + 2),
              " sizes of zero or more");
    return {};
  }
  const int channels = channels_first ? 2 : 2 * (axis_count + 1);
  if (all[0] + all[1] + all[channels] + all[channels + 1] != 0) {
    in.Reject("the attribute 'explicit_paddings' pads the batch or the channels");
  }
  const auto first = all.begin() + (channels_first ? 4 : 2);
  return {first, first + 2 * axis_count};
}

}  // namespace

Ints SpatialEntries(Site& in, const Ints& entries, std::string_view name, int axis_count,
                    bool channels_first) {
  if (entries.size() != axis_count + 2) {
    in.Reject("its ", name, " must have ", axis_count + 2, " entries, not ", entries.size());
  } else if (*std::min_element(entries.begin(), entries.end()) < 1) {
    in.Reject("its ", name, " must be positive, not ", entries);
  } else if (entries[0] != 1 || entries[channels_first ? 1 : axis_count + 1] != 1) {
    in.Refuse("its ", name, " must be 1 along the batch and the channels");
  } else {
    const auto first = entries.begin() + (channels_first ? 2 : 1);
    return {first, first + axis_count};
  }
  Ints ones(axis_count, 1);
  return ones;
}

Sliding ReadSliding(Site& in, const Ints& strides, const Ints& dilations, int axis_count,
                    bool channels_first) {
  Sliding sliding;
  sliding.window.strides = SpatialEntries(in, strides, "strides", axis_count, channels_first);
  sliding.window.dilations =
      dilations.empty() ? Ints(axis_count, 1)
                        : SpatialEntries(in, dilations, "dilations", axis_count, channels_first);
  const int padding = in.ChoiceAttr("padding", {"VALID", "SAME", "EXPLICIT"}, false);
  sliding.window.padding = padding == 1 ? Padding::kSame : Padding::kValid;
  if (padding == 2) sliding.explicit_padding = ReadExplicitPadding(in, axis_count, channels_first);
  return sliding;
}

Expr PadExplicitly(Site& in, Value* x, const Sliding& sliding, Value* value) {
  const Sizes spatial(sliding.explicit_padding.begin(), sliding.explicit_padding.end());
  return PadWith(in, x, Joined(Joined({0, 0}, spatial), {0, 0}), value);
}

Expr PadForWindows(Site& in, Value* x, const Sliding& sliding, const Ints& size, Value* value) {
  if (sliding.window.padding != Padding::kSame) return PadExplicitly(in, x, sliding, value);
  Sizes amounts{0, 0};
  for (int axis = 0; axis < sliding.axis_count(); ++axis) {
    const int64_t stride = sliding.window.strides[axis];
    const int64_t reach = (size[axis] - 1) * sliding.window.dilations[axis];
    if (reach > INT32_MAX / 2) return in.Refuse("its window is too large");
    // What the last window reaches beyond the last element.
    const Expr total = stride == 1
                           ? in(in.Int(reach))
                           : Max(reach - FloorMod(SizeAlong(in, x, axis + 1) - 1, stride), 0);
    const Expr before = FloorDiv(total, 2);
    amounts = Joined(amounts, {before, total - before});
  }
  return PadWith(in, x, Joined(amounts, {0, 0}), value);
}

Values WindowTaps(Site& in, Value* padded, const Window& window, int spatial_axis, int64_t size) {
  if (size < 1) in.Reject("its window is empty");
  if (!WithinStepLimit(in, size)) return {padded};
  const int64_t dilation = window.dilations[spatial_axis];
  Values taps;
  for (int64_t i = 0; i < size; ++i) {
    taps.push_back(StrideAxis(in, padded, spatial_axis + 1, i * dilation, (i + 1 - size) * dilation,
                              window.strides[spatial_axis]));
  }
  return taps;
}

}  // namespace flatlite::importer
