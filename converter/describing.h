// Makes a model's standard metadata from --labels, class folders and the --image options.
#pragma once

#include <optional>
#include <string>

#include "flatlite/converter.h"
#include "quantization/quantize.h"
#include "support/monitor.h"
#include "targets/target.h"
#include "tflite/description.h"

namespace flatlite {

struct NewMetadata {
  ModelDescription description;
  std::string attached_zip;  // Empty if the model keeps what it has.
  std::vector<std::string> files_read;

  // An upper bound on what it adds to the file.
  uint64_t bytes() const;
};

// Empty if there is nothing to state, or the model keeps the metadata that it has.
absl::StatusOr<std::optional<NewMetadata>> PlanMetadata(const Model& model,
                                                        const ConvertOptions& options,
                                                        const Target& target,
                                                        const QuantizeSamples& samples,
                                                        Monitor& monitor);

// For the finished model, whose input may be quantized by now.
void AttachMetadata(ModelDescription description, Model& model, Monitor& monitor);

}  // namespace flatlite
