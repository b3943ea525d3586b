#pragma once

#include "converter/importer/site.h"

namespace flatlite::importer {

// Slices x by the node's masks and its inputs 1 to 3: begin, end and strides.
Expr SliceAsGiven(Site& in, Value* x);

}  // namespace flatlite::importer
