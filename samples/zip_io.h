// Connects minizip to mapped files and sinks.
#pragma once

#include <minizip/unzip.h>
#include <minizip/zip.h>

#include <span>
#include <string>
#include <string_view>

#include "support/output_file.h"

namespace flatlite {

// Lets minizip read a mapped file.
struct MemoryCursor {
  std::string_view bytes;
  uint64_t position = 0;
};
zlib_filefunc64_def ReadFrom(MemoryCursor& cursor);

// Lets minizip write to a sink, and keeps the first failure.
struct SinkCursor {
  ByteSink* sink = nullptr;
  uint64_t position = 0;
  uint64_t size = 0;
  absl::Status status;
};
zlib_filefunc64_def WriteTo(SinkCursor& cursor);

// The member is not compressed, and has a fixed date, so that equal contents give equal archives.
bool OpenMember(zipFile zip, const std::string& name, uint64_t size);
bool WriteToMember(zipFile zip, std::span<const std::byte> bytes);

}  // namespace flatlite
