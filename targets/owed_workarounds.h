#pragma once

#include <vector>

#include "graph/model.h"
#include "targets/target.h"

namespace flatlite {

struct OwedWorkaround {
  const Workaround* workaround = nullptr;
  OriginPtr first;
};

// Legalize applies workarounds only to float nodes. These are the target's that the model's
// quantized nodes would have needed, had they been float.
std::vector<OwedWorkaround> OwedWorkarounds(const Model& model, const Target& target);

}  // namespace flatlite
