// The attributes that convolutions and pooling share.
#pragma once

#include <string_view>

#include "converter/tensorflow/importer/node_importer.h"
#include "graph/compose/windows.h"

namespace flatlite::importer {

// Whether `data_format` puts the channels before the spatial axes.
bool ChannelsFirst(NodeImporter& in);

// Takes the spatial entries of a list that has one for each axis. `name` is for messages. Gives
// `axis_count` positive numbers even after a failure.
Ints SpatialEntries(NodeImporter& in, const Ints& entries, std::string_view name, int axis_count,
                    bool channels_first);

// Reads `padding` and `explicit_paddings`. Empty `dilations` are all 1.
Sliding ReadSliding(NodeImporter& in, const Ints& strides, const Ints& dilations, int axis_count,
                    bool channels_first);

}  // namespace flatlite::importer
