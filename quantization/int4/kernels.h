// Rewrites the nodes that read a float matrix to read its int4 form.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "quantization/int4/weights.h"

namespace flatlite::quantization {

absl::Status UseInt4Kernels(Model& model, std::span<const Int4Matrix* const> chosen);

}  // namespace flatlite::quantization
