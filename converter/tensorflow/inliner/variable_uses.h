#pragma once

#include <optional>

#include "converter/tensorflow/inliner/emitter.h"
#include "converter/tensorflow/reader/body.h"

namespace flatlite {

// Rewrites an operation on the variable that is its first input as a read, arithmetic and an
// assignment. Gives the node's outputs, or nothing if it is no such operation.
std::optional<Wires> LowerVariableUse(const BodyNode& node, const Wires& inputs, Emitter& out);

// Whether the operation changes the TensorFlow 1 variable that it is given.
bool WritesReference(std::string_view op);

}  // namespace flatlite
