#include "converter/tensorflow/importer/ops/window_attributes.h"

#include <algorithm>

#include "graph/compose/windows.h"

namespace flatlite::importer {
namespace {

Ints ReadExplicitPadding(NodeImporter& in, int axis_count, bool channels_first) {
  const Ints all = in.IntsAttr("explicit_paddings");
  if (all.size() != 2 * (axis_count + 2) || *std::min_element(all.begin(), all.end()) < 0) {
    Reject(in, "the attribute 'explicit_paddings' must hold ", 2 * (axis_count + 2),
           " sizes of zero or more");
    return {};
  }
  const int channels = channels_first ? 2 : 2 * (axis_count + 1);
  if (all[0] + all[1] + all[channels] + all[channels + 1] != 0) {
    Reject(in, "the attribute 'explicit_paddings' pads the batch or the channels");
  }
  const auto first = all.begin() + (channels_first ? 4 : 2);
  return {first, first + 2 * axis_count};
}

}  // namespace

bool ChannelsFirst(NodeImporter& in) {
  const std::string format = in.StringAttr("data_format", "NHWC");
  if (format == "NCHW_VECT_C") {
    Refuse(in, "the layout NCHW_VECT_C is for GPUs: export with NHWC");
    return false;
  }
  return in.ChoiceAttr("data_format", {"NHWC", "NDHWC", "NCHW", "NCDHW"}) >= 2;
}

Ints SpatialEntries(NodeImporter& in, const Ints& entries, std::string_view name, int axis_count,
                    bool channels_first) {
  if (entries.size() != axis_count + 2) {
    Reject(in, "its ", name, " must have ", axis_count + 2, " entries, not ", entries.size());
  } else if (*std::min_element(entries.begin(), entries.end()) < 1) {
    Reject(in, "its ", name, " must be positive, not ", entries);
  } else if (entries[0] != 1 || entries[channels_first ? 1 : axis_count + 1] != 1) {
    Refuse(in, "its ", name, " must be 1 along the batch and the channels");
  } else {
    const auto first = entries.begin() + (channels_first ? 2 : 1);
    return {first, first + axis_count};
  }
  Ints ones(axis_count, 1);
  return ones;
}

Sliding ReadSliding(NodeImporter& in, const Ints& strides, const Ints& dilations, int axis_count,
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

}  // namespace flatlite::importer
