// The part that is the same on every system. The rest is in posix/ and windows/.
#include "support/output_file.h"

#include <algorithm>
#include <cstring>

#include "support/status.h"

namespace flatlite {

absl::Status StringSink::WriteAt(uint64_t offset, std::span<const std::byte> bytes) {
  content_.resize(std::max<size_t>(content_.size(), offset + bytes.size()));
  if (!bytes.empty()) std::memcpy(content_.data() + offset, bytes.data(), bytes.size());
  return absl::OkStatus();
}

absl::Status OutputFile::Append(std::string_view bytes) {
  return WriteAt(size_, std::as_bytes(std::span(bytes)));
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view content) {
  FL_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
  FL_RETURN_IF_ERROR(file->Append(content));
  return file->Commit();
}

}  // namespace flatlite
