#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace flatlite {

// Where a writer puts its bytes, in any order. A gap reads as zeros.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual absl::Status WriteAt(uint64_t offset, std::span<const std::byte> bytes) = 0;
};

class DiscardingSink final : public ByteSink {
 public:
  absl::Status WriteAt(uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) override {
    return absl::OkStatus();
  }
};

class StringSink final : public ByteSink {
 public:
  absl::Status WriteAt(uint64_t offset, std::span<const std::byte> bytes) override;
  std::string& content() { return content_; }

 private:
  std::string content_;
};

// A file that appears whole or not at all. Until Commit, an earlier file at the path is untouched,
// and where the system has nameless files even a kill leaves nothing behind.
class OutputFile final : public ByteSink {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() override;

  absl::Status WriteAt(uint64_t offset, std::span<const std::byte> bytes) override;
  absl::Status Append(std::string_view bytes);
  uint64_t size() const { return size_; }

  // Opens what has been written so far, so that it can be checked before it is committed.
  std::string pending_path() const;

  // The file that it will be, past any links.
  const std::string& path() const { return path_; }

  // Ends the writing, and does all that may fail for want of room. Commit then only renames.
  absl::Status Seal();
  absl::Status Commit();

 private:
  OutputFile() = default;

  std::string path_;
  std::string temporary_path_;  // Empty while the file has no name.
  int descriptor_ = -1;
  uint64_t size_ = 0;
  uint64_t sent_to_disk_ = 0;
};

// Null, with errno set, if it cannot be opened. Where standard output or standard error goes to
// that file, it shares their position, so that what is printed next does not overwrite it.
std::FILE* OpenToAppend(const std::string& path);

absl::Status WriteFileAtomically(const std::string& path, std::string_view content);

}  // namespace flatlite
