// float16 and bfloat16 are computed in float32, and rounded only where the difference would be more
// than rounding.
#pragma once

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// Rounds the node's half-precision result, if a floor, a comparison or the like follows it.
void RoundHalvesWhereItShows(NodeImporter& in, Results& results);

}  // namespace flatlite::importer
