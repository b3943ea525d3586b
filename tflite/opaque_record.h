// What a file stores for an opaque operator, so that the writer can write it back unchanged.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/type.h"

namespace flatlite {

// A tensor that only opaque operators touch, and that is no value of the graph: one that keeps
// state between runs, or an intermediate, which only lends its quantization to a kernel.
struct KeptTensor {
  std::string name;
  Type type;
  Ints default_shape;
  bool is_variable = false;
};

// A field of an options table, as it is stored.
struct ScalarOption {
  uint16_t slot = 0;
  uint8_t size = 0;
  uint64_t bits = 0;
};

// The name and attributes by which an accelerator recognizes a composite, to run it as a whole.
struct CompositeLabel {
  std::string name;
  std::vector<uint8_t> attributes;
  int8_t attributes_format = 0;
  int version = 0;
};

struct OpaqueRecord {
  static constexpr int64_t kLeftOut = -1;
  static constexpr int64_t kNextInput = -2;  // The next of the node's inputs.

  int code = 0;
  int version = 1;
  std::string custom_code;
  uint8_t options_type = 0;  // Zero if it has no table.
  std::vector<ScalarOption> options;
  std::vector<uint8_t> custom_options;
  int8_t custom_options_format = 0;
  std::vector<uint8_t> mutates_operand;
  CompositeLabel composite;
  // Each is one of the two marks, or an index into FileExtras::kept_tensors.
  Ints operands;
  Ints intermediates;
  // Why it cannot be written again exactly. Empty if it can.
  std::string obstacle;
};

}  // namespace flatlite
