#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "support/mapped_file.h"

struct z_stream_s;

namespace flatlite {

// A whole file, or a member of a zip archive.
struct StoredBytes {
  static StoredBytes WholeFile(std::shared_ptr<const MappedFile> file);

  std::shared_ptr<const MappedFile> file;
  std::span<const std::byte> stored;
  uint64_t size = 0;  // After inflating.
  bool deflated = false;
  std::optional<uint32_t> crc;
};

// Reads stored bytes from first to last, and keeps none of them in memory.
class ByteReader {
 public:
  explicit ByteReader(StoredBytes source);

  uint64_t remaining() const { return source_.size - position_; }

  // Verifies the checksum on reaching the end.
  absl::Status Read(std::span<std::byte> out);
  absl::Status Skip(uint64_t size);

 private:
  struct InflaterDeleter {
    void operator()(z_stream_s* stream) const;
  };

  absl::Status Inflate(std::span<std::byte> out);

  StoredBytes source_;
  uint64_t position_ = 0;
  size_t consumed_ = 0;  // Of the stored bytes.
  size_t released_ = 0;
  uint32_t crc_ = 0;
  std::unique_ptr<z_stream_s, InflaterDeleter> inflater_;
};

}  // namespace flatlite
