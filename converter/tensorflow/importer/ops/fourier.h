#pragma once

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// The first length / 2 + 1 frequencies along the last axis, which is cut or padded to `length`.
// The others mirror them.
Complex HalfSpectrum(NodeImporter& in, Expr x, int64_t length);

}  // namespace flatlite::importer
