#pragma once

#include "converter/tensorflow/importer/node_importer.h"
#include "graph/compose/constant_weights.h"

namespace flatlite::importer {

// What the users of a product's node allow.
IntegerSums AllowedSums(const NodeImporter& in);

}  // namespace flatlite::importer
