#include "samples/labels.h"

#include <algorithm>
#include <cmath>

#include "samples/npy.h"
#include "support/status.h"

namespace flatlite {
namespace {

std::optional<int64_t> ClassOfRow(const Tensor& row) {
  if (row.dtype() == DType::kString || row.dtype() == DType::kC64) return std::nullopt;
  if (row.size() == 1) return AsClassNumber(row.NumberAt(0));
  std::optional<int64_t> hot;
  for (int64_t i = 0; i < row.size(); ++i) {
    if (row.NumberAt(i) == 0) continue;
    if (hot || row.NumberAt(i) != 1) return std::nullopt;
    hot = i;
  }
  return hot;
}

}  // namespace

std::optional<int64_t> AsClassNumber(double number) {
  if (number >= 0 && number <= INT32_MAX && number == std::trunc(number)) {
    return static_cast<int64_t>(number);
  }
  return std::nullopt;
}

absl::StatusOr<std::vector<Ints>> ReadLabels(const StoredBytes& array, int64_t count,
                                             int64_t rows) {
  FL_ASSIGN_OR_RETURN(NpyReader reader, NpyReader::Open(array));
  Ints dims = reader.dims();
  std::erase(dims, 1);
  const auto is = [&](Ints expected) {
    std::erase(expected, 1);
    return dims == expected;
  };
  const int64_t width = is({count * rows}) || is({count, rows}) || dims.empty() ? 1 : dims.back();
  FL_REQUIRE(is({count * rows, width}) || is({count, rows, width}), "its shape ", reader.dims(),
             " does not give one class to each of ", Counted(count * rows, "row"));
  std::vector<Ints> labels;
  for (int64_t i = 0; i < count * rows; ++i) {
    FL_ASSIGN_OR_RETURN(const Tensor row, reader.Read({width}));
    const std::optional<int64_t> label = ClassOfRow(row);
    FL_REQUIRE(label, "row ", i, " is neither a class number nor one-hot");
    if (i % rows == 0) labels.emplace_back();
    labels.back().push_back(*label);
  }
  return labels;
}

absl::Status CheckClassOrder(const std::vector<std::string>& sorted_names) {
  for (const std::string& name : sorted_names) {
    if (name.find_first_not_of("0123456789") != std::string::npos) return absl::OkStatus();
  }
  for (size_t i = 0; i < sorted_names.size(); ++i) {
    const std::string& name = sorted_names[i];
    const std::string number = name.substr(std::min(name.find_first_not_of('0'), name.size() - 1));
    FL_REQUIRE(number == Cat(i), "the folder ", Quoted(name), " could be class ", number,
               " by its name or class ", i, " by the sorted order. Name a folder for each class ",
               "from 0, with leading zeros so that all are equally long");
  }
  return absl::OkStatus();
}

}  // namespace flatlite
