// The arrays in an .npz archive, or the one in an .npy file.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "samples/byte_reader.h"

namespace flatlite {

// By name, without ".npy". The array of an .npy file has the empty name.
using ArrayFile = std::map<std::string, StoredBytes>;

bool LooksLikeArrayFile(std::string_view bytes);

absl::StatusOr<ArrayFile> ListArrays(const std::shared_ptr<const MappedFile>& file);

}  // namespace flatlite
