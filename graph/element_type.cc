#include "graph/element_type.h"

namespace flatlite {

std::string_view v1::NameOf(ElementType type) { return NumpyName(ToDType(type)); }

}  // namespace flatlite
