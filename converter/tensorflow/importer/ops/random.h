#pragma once

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// Dropout that is switched off compares or rounds random numbers to the same result every time.
// These give that result, for floor(x) and for x >= threshold, or null if x is anything else.
Value* FloorOfRandom(NodeImporter& in, Value* x);
Value* RandomIsAtLeast(NodeImporter& in, Value* x, Value* threshold);

}  // namespace flatlite::importer
