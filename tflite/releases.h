// Which release of TensorFlow an operator needs.
#pragma once

#include <string>
#include <string_view>

#include "graph/model.h"

namespace flatlite {

// As 2'17 for 2.17.0.
using Release = int;

// Older releases load such files too, but crash or give wrong numbers.
inline constexpr Release kFirstWithInt4 = 2'19;
inline constexpr Release kFirstWithInt4Blocks = 2'21;

// "2.17".
std::string ReleaseName(Release release);

// The oldest release that computes the node correctly. Zero if it is not a builtin.
Release FirstReleaseFor(const Node& node);
// The same for an operator, by its name, on data of this kind and with none of its later options.
Release FirstReleaseFor(std::string_view op, DType dtype, bool quantized, int rank);

}  // namespace flatlite
