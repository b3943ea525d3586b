// What must be known of an operation to read its nodes: its outputs and its defaults.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "converter/tensorflow/source_graph.h"

namespace flatlite {

struct OperationDefinition {
  struct Output {
    std::string name;
    // For a list of tensors, the attribute that holds their number or their types.
    std::string list_attribute;
    // Only a file's own definitions say either of these.
    std::string type_attribute;
    std::optional<SourceType> type;
  };

  // Empty if unknown, when a node is taken to have one output or one list of them.
  std::optional<std::vector<Output>> outputs;
  SourceAttributes defaults;
  bool says_types = false;
  // Roughly the bytes that each node must copy or look through. Zero for our own definitions.
  int64_t bytes_for_each_node = 0;
};

// A file defines only some of its operations: not those inside branches and loops, nor attributes
// newer than itself. This knows the rest.
OperationDefinition KnownOperation(std::string_view name);

// Its rows: "Name [output list*attribute] attribute=default ...". Outputs are left out where there
// is one, and operations that then have nothing to say have no row.
std::string_view OperationTable();

}  // namespace flatlite
