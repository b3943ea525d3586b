// What a .tflite file holds beside its graph and metadata, which a rewritten file must keep.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/shape.h"
#include "tflite/opaque_record.h"
#include "tflite/sparse_constant.h"

namespace flatlite {

struct StoredPort {
  std::string tensor_name;
  Ints shape;  // With the size that each unknown dimension has until the caller resizes it.
  Shape declared;
};

// By their names in the signature.
struct StoredPorts {
  std::map<std::string, StoredPort> inputs;
  std::map<std::string, StoredPort> outputs;
};

struct FileExtras {
  std::string description;
  std::map<std::string, StoredPorts> signatures;
  bool has_signatures = false;  // Else the reader made one up.
  // The whole file, which may end in a zip archive, and what keeps its bytes alive.
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;

  std::vector<OpaqueRecord> opaque_records;
  std::vector<KeptTensor> kept_tensors;
  // By the identity of the dense tensor, which the graph holds.
  std::map<const void*, SparseConstant> sparse_constants;
  // Why the graph's stand-in for some tensor must not be written. Empty if there is none.
  std::string obstacle;
  // Facts about the file that are needed to write its opaque operators again.
  std::vector<std::string> subgraphs;  // Each one's function.
  int min_release = 0;                 // As 2'17. Zero if it names none.
};

}  // namespace flatlite
