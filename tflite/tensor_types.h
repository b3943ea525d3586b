#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "graph/dtype.h"
#include "schema/tflite/operators_generated.h"

namespace flatlite {

// In the order of DType.
inline constexpr std::array kTensorTypes{
    schema::TensorType::FLOAT32,  schema::TensorType::FLOAT16,   schema::TensorType::BFLOAT16,
    schema::TensorType::FLOAT64,  schema::TensorType::INT8,      schema::TensorType::INT16,
    schema::TensorType::INT32,    schema::TensorType::INT64,     schema::TensorType::UINT8,
    schema::TensorType::UINT16,   schema::TensorType::UINT32,    schema::TensorType::UINT64,
    schema::TensorType::BOOL,     schema::TensorType::COMPLEX64, schema::TensorType::STRING,
    schema::TensorType::RESOURCE, schema::TensorType::INT4};

inline schema::TensorType TensorTypeOf(DType dtype) {
  return kTensorTypes[static_cast<int>(dtype)];
}

inline std::optional<DType> DTypeOfTensorType(schema::TensorType type) {
  const auto found = std::find(kTensorTypes.begin(), kTensorTypes.end(), type);
  if (found == kTensorTypes.end()) return std::nullopt;
  return static_cast<DType>(found - kTensorTypes.begin());
}

}  // namespace flatlite
