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

// Of arrays, by precedence.
inline constexpr std::array<std::string_view, 3> kLabelNames{"labels", "label", "y"};

// Of the array in which `flatlite run` names each result's file.
inline constexpr std::string_view kFilesArrayName = "sample_files";

// Of a column or a file, where "y" is as likely to be data.
inline bool NamesLabels(std::string_view name) { return name == "labels" || name == "label"; }

std::optional<int64_t> AsClassNumber(double number);

// The classes for `count` samples of `rows` rows each, from class numbers or one-hot rows.
absl::StatusOr<std::vector<Ints>> ReadLabels(const StoredBytes& array, int64_t count, int64_t rows);

// Fails where folders that are named by numbers would be numbered otherwise by their sorted order.
absl::Status CheckClassOrder(const std::vector<std::string>& sorted_names);

}  // namespace flatlite
