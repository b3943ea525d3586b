// The stages between import and quantization. Each keeps what the model computes.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "graph/builder.h"

namespace flatlite {

struct Target;

// The Folder for builders and rules. Large results are deferred; it declines a fold that would make
// the model much larger.
std::optional<std::vector<Tensor>> FoldConstants(const Node& node);

// Makes the graph smaller and faster.
absl::Status Simplify(Model& model);

// Rewrites what the target cannot run, or says which layer cannot be rewritten.
absl::Status Legalize(Model& model, const Target& target);

// For nodes added after Legalize: lowers their ranks to the target's limits, and rewrites them into
// forms that the accelerator takes.
absl::Status LegalizeRanks(Model& model, const Target& target, Folder folder);

// Fuses each convolution, matrix product and gather with its bias and activation into one node,
// whose origin names the composite and the layers that it covers.
absl::Status Lift(Model& model);

}  // namespace flatlite
