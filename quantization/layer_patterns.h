// The user's per-layer rules.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "graph/model.h"
#include "quantization/modes.h"

namespace flatlite::quantization {

// That of the last rule that matches, or kDefault.
LayerRule::Action ActionFor(std::span<const LayerRule> rules, const Node& node);

// Fails on a rule that matches no node.
absl::Status CheckPatternsMatch(std::span<const LayerRule> rules, const Model& model);

}  // namespace flatlite::quantization
