#pragma once

#include "absl/status/status.h"
#include "graph/model.h"

namespace flatlite {

// Makes `replacement` stand for `value`, keeping what was known of its shape.
inline absl::Status Substitute(Function& function, Value* value, Value* replacement) {
  if (replacement->producer() != nullptr && MayEqual(value->shape(), replacement->shape())) {
    absl::Status refined = function.Refine(replacement, value->shape());
    if (!refined.ok()) return refined;
  }
  function.ReplaceUses(value, replacement);
  return absl::OkStatus();
}

}  // namespace flatlite
