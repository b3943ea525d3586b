#pragma once

#include <cstdint>

#include "graph/model.h"

namespace flatlite {

inline int64_t StoredBytes(const Value& value) {
  return static_cast<int64_t>(ByteSize(value.dtype(), value.shape().element_count().number_or(0)));
}

}  // namespace flatlite
