#pragma once

#include <vector>

#include "graph/model.h"

namespace flatlite {

// An input expects (pixel - mean) / deviation, with one number or one for each channel.
struct PixelScaling {
  std::vector<float> mean;
  std::vector<float> deviation;
};

// What a model's metadata states for its only input. Empty unless that is sound, and the model has
// one signature: the metadata goes by the positions of subgraphs, which a Model does not keep.
PixelScaling StatedPixelScaling(const Model& model);

}  // namespace flatlite
