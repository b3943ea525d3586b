#pragma once

#include "converter/tensorflow/importer/node_importer.h"
#include "graph/compose/constant_weights.h"

namespace flatlite::importer {

// Whether the users of an integer product need exact sums.
IntegerSums AllowedSums(const NodeImporter& in);

}  // namespace flatlite::importer
