#include "converter/pinning.h"

#include <set>
#include <string>

#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr size_t kMaxInputListBytes = 600;

std::string DescribeDeclaredInputs(const std::vector<DeclaredInput>& inputs) {
  std::string text;
  std::set<std::string_view> seen;
  for (const DeclaredInput& input : inputs) {
    if (!seen.insert(input.name).second) continue;
    if (text.size() > kMaxInputListBytes) return text + ", and more";
    text += Cat(text.empty() ? "" : ", ", Quoted(input.name), " ", Describe(input.shape));
  }
  return text.empty() ? "none" : text;
}

}  // namespace

absl::Status CheckPins(const std::vector<DeclaredInput>& inputs, const ModelSelection& select) {
  if (select.batch_size && (*select.batch_size < 1 || *select.batch_size > limits::kDimension)) {
    return WrongUsage("--batch-size must be between 1 and ", limits::kDimension, ", not ",
                      *select.batch_size);
  }
  std::set<std::string_view> names;
  for (const DeclaredInput& input : inputs) names.insert(input.name);
  for (const auto& [name, sizes] : select.input_shapes) {
    if (!names.contains(name)) {
      return WrongUsage("--input-shape names ", Quoted(name),
                        ", but the inputs are: ", DescribeDeclaredInputs(inputs));
    }
    Ints known = sizes;
    for (int64_t& size : known) size = size == -1 ? 1 : size;
    if (const std::string reason = CheckDims(known); !reason.empty()) {
      return WrongUsage("--input-shape for ", Quoted(name), " cannot be used: ", reason);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> PinnedShape(const DeclaredInput& input, const ModelSelection& select) {
  Shape shape = input.shape;
  if (const auto pin = select.input_shapes.find(std::string(input.name));
      pin != select.input_shapes.end()) {
    Dims dims;
    for (const int64_t size : pin->second) dims.push_back(size == -1 ? Dim() : Dim(size));
    if (!MayEqual(shape, Shape(dims))) {
      return WrongUsage("--input-shape gives ", Quoted(input.name), " the shape ",
                        Describe(Shape(dims)), ", but the model declares ", Describe(shape));
    }
    shape = Merge(shape, Shape(dims));
  }
  if (select.batch_size && shape.rank() > 0 && !shape[0].is_number()) {
    Dims dims = shape.dims();
    dims[0] = *select.batch_size;
    shape = dims;
  }
  return shape;
}

}  // namespace flatlite
