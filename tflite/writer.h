#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph/memory/planner.h"
#include "graph/model.h"
#include "support/output_file.h"

namespace flatlite {

struct WriteOptions {
  bool strip_names = false;  // Drops the names of tensors. Signatures keep theirs.
  // Above this many bytes of constants they follow the flatbuffer, which cannot pass 2 GiB.
  uint64_t max_inline_bytes = uint64_t{2000} << 20;
  // Where the interpreter must put each value, for a model of one function. Empty leaves it free.
  std::span<const ArenaBlock> offline_plan;
  // Takes the place of the archive that the model was read with, unless it is empty.
  std::span<const std::byte> attached_zip;
  int threads = 1;  // Zero is all that are available.
  // For a model from a file: keeps the order of its subgraphs and the shapes that its outputs
  // declare, which callers see before anything runs, even where inference knows better.
  bool keeps_declarations = false;
};

struct WrittenFile {
  uint64_t bytes = 0;
  uint64_t constant_bytes = 0;      // After sharing.
  std::string min_runtime_version;  // Empty if nothing says what an opaque operator needs.
};

// Writes each node as one builtin, so the model must be legal already: a node that no builtin
// expresses is an error. Constants are computed and written a few at a time.
absl::StatusOr<WrittenFile> WriteTflite(const Model& model, ByteSink& sink,
                                        const WriteOptions& options = {});

// Of a constant's elements, which are fewer if it is stored sparsely.
uint64_t BytesInFile(const Model& model, const Value& constant);

// The builtin that the node is written as, such as "CONV_2D", or an opaque operator's name. Empty
// if there is none.
std::string BuiltinName(const Node& node);

}  // namespace flatlite
