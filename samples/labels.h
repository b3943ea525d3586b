// The classes that a set gives its samples.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph/tensor.h"
#include "samples/byte_reader.h"

namespace flatlite {

// The names of arrays that hold labels, in order of precedence.
inline constexpr std::array<std::string_view, 3> kLabelNames{"labels", "label", "y"};

// The name of the array in which `flatlite run` lists each result's input file.
inline constexpr std::string_view kFilesArrayName = "sample_files";

// Whether a column or a file of this name holds labels. There, "y" is as likely to be data.
inline bool NamesLabels(std::string_view name) { return name == "labels" || name == "label"; }

std::optional<int64_t> AsClassNumber(double number);

// The classes for `count` samples of `rows` rows each, from class numbers or one-hot rows.
absl::StatusOr<std::vector<Ints>> ReadLabels(const StoredBytes& array, int64_t count, int64_t rows);

// Fails if folders are named by numbers that differ from their positions in sorted order.
absl::Status CheckClassOrder(const std::vector<std::string>& sorted_names);

}  // namespace flatlite
