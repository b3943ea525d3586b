#include "graph/inference.h"

#include <utility>

namespace flatlite {

std::optional<Dims> Operand::Elements() const {
  if (!IsIndex(dtype())) return std::nullopt;
  if (data != nullptr) {
    const Ints numbers = data->ToInts();
    return Dims(numbers.begin(), numbers.end());
  }
  if (tracked != nullptr) return *tracked;
  const int64_t count = shape().element_count().number_or(INT64_MAX);
  if (count > kMaxTrackedElements) return std::nullopt;
  return Dims(count);
}

std::optional<Ints> Operand::Numbers() const {
  if (!IsIndex(dtype())) return std::nullopt;
  if (data != nullptr) return data->ToInts();
  const std::optional<Dims> elements = Elements();
  return elements ? AsNumbers(*elements) : std::nullopt;
}

absl::Status Inference::Yield(DType dtype, Shape shape, std::optional<Dims> elements) {
  results_.push_back({{dtype, std::move(shape), nullptr}, std::move(elements)});
  return absl::OkStatus();
}

absl::Status Inference::YieldLike(const Operand& source, Shape shape,
                                  std::optional<Dims> elements) {
  QuantizationPtr quantization = source.type->quantization;
  if (quantization != nullptr && quantization->per_channel()) quantization = nullptr;
  results_.push_back(
      {{source.dtype(), std::move(shape), std::move(quantization)}, std::move(elements)});
  return absl::OkStatus();
}

absl::Status Inference::Yield(Type type) {
  results_.push_back({std::move(type), std::nullopt});
  return absl::OkStatus();
}

}  // namespace flatlite
