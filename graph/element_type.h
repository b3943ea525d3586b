// The element types of the public API, which stand in the order of the graph's own.
#pragma once

#include "flatlite/array.h"
#include "graph/dtype.h"

namespace flatlite {

static_assert(static_cast<int>(ElementType::kBool) == static_cast<int>(DType::kBool));
static_assert(static_cast<int>(ElementType::kResource) == static_cast<int>(DType::kHandle));

constexpr ElementType ToElementType(DType dtype) { return static_cast<ElementType>(dtype); }
constexpr DType ToDType(ElementType type) { return static_cast<DType>(type); }

}  // namespace flatlite
