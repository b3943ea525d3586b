#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graph/tensor.h"
#include "support/output_file.h"

namespace flatlite {

// A file's constants. They are written after its tables, a few at a time, and equal ones only once.
class BufferPool {
 public:
  // Shapes, axes and the like: these stay inside the flatbuffer even when the others do not.
  static constexpr size_t kSmallBytes = 256;

  // The index of the buffer that holds the tensor's bytes. Buffer 0 is the empty one.
  uint32_t Add(const Tensor& tensor);

  const std::vector<Tensor>& buffers() const { return buffers_; }
  uint64_t total_bytes() const;

  struct Layout {
    std::vector<uint64_t> offsets;  // Of each buffer's bytes, which follow their 32-bit count.
    uint64_t distinct_bytes = 0;
    uint64_t end = 0;
  };
  absl::StatusOr<Layout> Write(ByteSink& sink, uint64_t start, int threads) const;

 private:
  std::vector<Tensor> buffers_{Tensor()};
  absl::flat_hash_map<std::string, uint32_t> by_content_;
  absl::flat_hash_map<std::pair<const void*, size_t>, uint32_t> by_identity_;
};

}  // namespace flatlite
