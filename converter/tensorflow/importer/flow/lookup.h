// Lookups that the HASHTABLE builtins cannot do alone: they only map strings to int64.
#pragma once

#include <cstdint>

#include "converter/tensorflow/importer/node_importer.h"

namespace flatlite::importer {

// Of a key that comes twice, the last value stays.
SourceTable SortedByKey(const SourceTable& table);

// The int64 vector 0, 1, ..., count - 1.
Tensor PositionsBelow(int64_t count);

// A vector of the table's values, and then the default, which has one element.
Value* ValuesThenDefault(NodeImporter& in, const SourceTable& table, Value* fallback);

// The table must be sorted by key.
Value* FindIntegerKeys(NodeImporter& in, const SourceTable& table, Value* keys, Value* fallback);

}  // namespace flatlite::importer
