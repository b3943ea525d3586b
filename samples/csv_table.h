// Finds a CSV file's header, and the columns that feed each input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "samples/csv_reader.h"
#include "samples/sample_stream.h"

namespace flatlite {

using Columns = std::vector<size_t>;

struct CsvTable {
  CsvReader data;                // At the first sample.
  std::vector<Columns> columns;  // Empty without a header, where a sole input takes each whole row.
  std::optional<size_t> labels;
  size_t width = SIZE_MAX;  // Of the header.
};

absl::StatusOr<CsvTable> FindTable(std::string_view text, const std::vector<SampleInput>& inputs);

// The input's shape for this many elements. Unknown dimensions are 1, but for the last of them.
absl::StatusOr<Ints> ShapeOfRow(const SampleInput& input, int64_t elements);

}  // namespace flatlite
