// Arithmetic on rows of elements that are not quantized.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/ops/elementwise.h"

namespace flatlite::reference {

// The result may be the very row `a`.
struct RowOperands {
  std::byte* result = nullptr;
  const std::byte* a = nullptr;
  const std::byte* b = nullptr;
  int64_t count = 0;
  int64_t a_stride = 1;  // 1, or 0 for one element that is broadcast.
  int64_t b_stride = 1;
};

using BinaryRow = void (*)(const RowOperands&);

// Null where there is none for operands of `dtype`. Integers wrap around. The caller must rule out
// integer divisors of zero and exponents below it.
BinaryRow FindBinaryRow(ops::Binary::Kind kind, DType dtype);

// `to` may be `from`. NaN stays NaN.
using ClampRow = void (*)(const std::byte* from, std::byte* to, int64_t count, Bounds bounds);

// Null where there is none.
ClampRow FindClampRow(DType dtype);

}  // namespace flatlite::reference
