#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace flatlite {

// Where a node comes from, in the user's own terms. Rewrites hand it on to the nodes they make.
struct Origin {
  // Which part of its layer the node computes, if the quantizer changed or added the node.
  enum class Part : uint8_t {
    kWhole,
    kRescaled,  // Its result is the layer's, with each channel times a factor of its own.
    kGate,      // It computes the gate of the layer's activation.
    kFactors,   // It multiplies channels by such factors.
  };

  std::string layer;                     // The source node's name, as "model/conv2d/BiasAdd".
  std::string operation;                 // The source node's operation, as "BiasAdd".
  std::shared_ptr<const Origin> caller;  // The call, branch or loop that it was inside, if any.
  std::string composite;                 // Set by lifting, or by a call that arrived marked.
  std::vector<std::string> covers;       // The layers that were folded or fused into the node.
  Part part = Part::kWhole;
};

using OriginPtr = std::shared_ptr<const Origin>;

OriginPtr AsPart(const OriginPtr& origin, Origin::Part part);

// A file can record the part only in the tensor's name: "model/conv2d/BiasAdd/rescaled".
std::string TensorNameFor(const Origin& origin);
Origin OriginOfTensorName(std::string name);

// For messages: "'model/conv2d/BiasAdd' (BiasAdd)".
std::string ToString(const Origin& origin);

}  // namespace flatlite
