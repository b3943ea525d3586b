// A conversion from its first stage to its last.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/loading.h"
#include "flatlite/converter.h"
#include "graph/model.h"
#include "quantization/quantize.h"
#include "support/monitor.h"
#include "support/output_file.h"
#include "targets/target.h"
#include "tflite/writer.h"

namespace flatlite {

// Asked once, when the signatures are final. The streams outlive the conversion.
using SampleOpener = std::function<absl::StatusOr<QuantizeSamples>(const Model&)>;

struct PipelineResult {
  Model model;  // As written.
  WrittenFile file;
  QuantizationReport quantization;
  std::optional<Comparison> verification;
  std::optional<TargetArena> arena;
  std::optional<ArenaFitting> fitting;
  std::vector<std::string> files_read;
};

// Leaves `output` for the caller to commit. Without one, the file's bytes are only counted.
absl::StatusOr<PipelineResult> RunPipeline(const std::string& path, const ConvertOptions& options,
                                           OutputFile* output, Monitor& monitor,
                                           ImportRefusal* refusal = nullptr,
                                           const SampleOpener& open_samples = {});

// The same for a target that the options cannot name.
absl::StatusOr<PipelineResult> RunPipelineFor(const Target& target, const std::string& path,
                                              const ConvertOptions& options, OutputFile* output,
                                              Monitor& monitor, ImportRefusal* refusal = nullptr,
                                              const SampleOpener& open_samples = {});

}  // namespace flatlite
