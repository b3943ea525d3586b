// A conversion from its first stage to its last.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/tensorflow/importer/importer.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "graph/model.h"
#include "passes/passes.h"
#include "quantization/quantize.h"
#include "support/monitor.h"
#include "support/output_file.h"
#include "tflite/writer.h"

namespace flatlite {

struct PipelineOptions {
  std::vector<std::string> tags;
  InlineOptions inlining;
  ImportOptions importing;
  bool unroll = false;
  bool state_as_io = false;
  Target target = Target::kLiteRt;  // kMicro also pins the batch size and forbids hybrid kernels.
  QuantizeOptions quantizing;
  WriteOptions writing;
  bool verify = false;
  std::string dump_folder;  // Gets the graph after each stage, unless empty.
  // Asked once, when the signatures are final. The streams outlive the conversion. May be null.
  std::function<absl::StatusOr<QuantizeSamples>(const Model&)> open_samples;
};

struct PipelineResult {
  Model model;  // As written.
  WrittenFile file;
  QuantizationReport quantization;
  std::optional<Comparison> verification;
  std::vector<std::string> files_read;
};

// A SavedModel as imported, or a .tflite file as it is, ready for the interpreter.
absl::StatusOr<Model> LoadModel(const std::string& path, const PipelineOptions& options,
                                Monitor& monitor, ImportRefusal* refusal = nullptr);

// Leaves `output` for the caller to commit. Without one, the file's bytes are only counted.
absl::StatusOr<PipelineResult> RunPipeline(const std::string& path, const PipelineOptions& options,
                                           OutputFile* output, Monitor& monitor,
                                           ImportRefusal* refusal = nullptr);

}  // namespace flatlite
