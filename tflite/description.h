// What the standard attachment TFLITE_METADATA says of a model, for MediaPipe Tasks and the like.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/model.h"

namespace flatlite {

inline constexpr char kDescriptionKey[] = "TFLITE_METADATA";

// How an image becomes an input.
struct PixelPreparation {
  // It expects (pixel - mean) / deviation, with one number or one for each channel. Both are empty
  // where that is not known.
  std::vector<float> mean;
  std::vector<float> deviation;
  // The standard has no fields for these, so they go in a note that only flatlite reads.
  bool crop = false;
  bool bgr = false;
  bool is_not_stored = false;  // A uint8 input's levels are not the pixels as they are stored.

  bool operator==(const PixelPreparation&) const = default;
};

struct DescribedOutput {
  std::string name;
  std::string labels_file;  // In the attached archive. Empty if it has none.
};

// Of the first subgraph, with its inputs and outputs by position.
struct ModelDescription {
  std::string name;
  std::string summary;
  std::string author;
  std::string licence;
  std::vector<std::string> inputs;
  std::vector<DescribedOutput> outputs;
  PixelPreparation pixels;  // Of a sole input.
  bool is_grey = false;
};

// Empty if the model has none, or a damaged one. Numbers that are not sound are left out.
std::optional<ModelDescription> DescriptionOf(const Model& model);

std::string EncodeDescription(const ModelDescription& description);

// Whether its inputs and outputs are surely those of the signature. The standard goes by the
// positions of subgraphs, which a Model does not keep, so among several the names must agree.
bool Describes(const ModelDescription& description, const Model& model, const Signature& signature);

}  // namespace flatlite
