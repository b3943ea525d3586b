// Turns TensorFlow's operations into the typed graph.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/source_graph.h"
#include "graph/model.h"
#include "support/monitor.h"

namespace flatlite {

struct ImportOptions {
  // By input name, in every signature that has it. A size of -1 stays as declared.
  std::map<std::string, Ints> input_shapes;
  // For the first axis of every input, where it is still unknown.
  std::optional<int64_t> batch_size;
  Monitor* monitor = nullptr;
};

// The nodes of one TensorFlow operation that cannot be converted.
struct UnsupportedOperation {
  std::string operation;
  int64_t node_count = 0;
  std::string first_layer;
  std::string advice;  // The reason or the way out. May be empty.
};

struct ImportRefusal {
  std::vector<UnsupportedOperation> operations;  // In the order in which they were met.
  std::vector<std::string> convertible_signatures;
};

// Makes one signature for each of the source's. Where operations cannot be converted, the error
// lists them all, and `refusal` gets the same as data.
absl::StatusOr<Model> Import(const SourceGraph& source, const ImportOptions& options = {},
                             ImportRefusal* refusal = nullptr);

}  // namespace flatlite
