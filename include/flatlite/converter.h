// Converts a SavedModel, or a .tflite file, to a .tflite file. Link flatlite::converter.
//
//   flatlite::ConvertOptions options;
//   options.quantize = flatlite::ConvertOptions::Quantize::kInt8;
//   options.calibration.push_back({.path = "images.npy"});
//   flatlite::Convert("saved_model", "model.tflite", options);
//
// Each option is a flag of `flatlite convert`, which docs/commands.md explains.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "flatlite/error.h"
#include "flatlite/reports.h"
#include "flatlite/samples.h"

namespace flatlite {
inline namespace v1 {

// Which part of a SavedModel is meant, and for which shapes.
struct ModelSelection {
  struct Cut {
    std::string name;    // In the signature.
    std::string tensor;  // A layer's name, with ":1" for its second output.
  };

  std::vector<std::string> signatures;  // All of them, if empty.
  std::vector<std::string> tags;
  std::map<std::string, std::vector<int64_t>> input_shapes;  // A size of -1 stays as declared.
  std::optional<int64_t> batch_size;
  std::vector<Cut> cut_inputs;
  std::vector<Cut> cut_outputs;
};

struct ConvertOptions {
  enum class Quantize : uint8_t { kNone, kFloat16, kWeights, kDynamic, kInt8, kInt16x8, kInt4 };
  enum class Effort : uint8_t { kNormal, kMax };
  enum class Target : uint8_t { kLiteRt, kMicro, kGpu, kEthosU };

  // The pattern matches a composite's name, a layer's, or whole parts of one; * is any text.
  struct Rule {
    enum class Action : uint8_t { kKeepFloat, kPerTensor, kDefault, kInt8Weights, kInt4Weights };

    std::string pattern;
    Action action = Action::kKeepFloat;
  };

  ModelSelection select;
  Target target = Target::kLiteRt;
  std::string min_runtime;  // The oldest TensorFlow release that must run the file, as "2.14".
  bool unroll = false;
  bool state_as_io = false;
  bool strip = false;

  Quantize quantize = Quantize::kNone;
  std::vector<SampleSource> calibration;
  std::vector<SampleSource> validation;  // To measure on, with labels if they have any.
  std::optional<int64_t> max_samples;    // 512 if empty. Zero is all of them.
  ImageSettings images;
  ElementType io_type = ElementType::kFloat32;
  std::optional<ElementType> input_type;  // Each replaces io_type on its side.
  std::optional<ElementType> output_type;
  Effort effort = Effort::kNormal;
  bool integer_only = false;
  std::vector<Rule> rules;  // The last that matches a layer wins.

  // Missing one of these is an error of kind kBudgetMissed.
  std::optional<uint64_t> max_size;  // kInt4 uses any spare bytes for int8 weights.
  std::optional<uint64_t> max_arena;
  std::optional<double> min_sqnr;           // 15 if empty, wherever there are samples.
  std::optional<double> max_accuracy_drop;  // In points of top-1, on labelled validation samples.
  bool verify = false;
  std::string expect;        // An .npz of recorded outputs, and of their inputs
  std::string expect_input;  // unless those are here.
  std::optional<double> expect_sqnr;

  // Further files to write.
  std::string emit_c;  // NAME.c and NAME.h.
  std::string depfile;
  std::string report;   // An HTML page.
  std::string dump_ir;  // A folder.

  int threads = 0;  // Zero is all that are available. The result does not depend on it.
  Callbacks callbacks;
  // Called when the output files are complete, just before they replace any old ones. If it throws,
  // nothing is replaced.
  std::function<void(const ConversionReport& report)> before_replacing;

  // For kInt4: how many weights of a row share a scale. If empty, the whole row does.
  std::optional<int64_t> block_size;

  // Files with a class's name on each line, for the metadata. Each may start with "OUTPUT=".
  std::vector<std::string> labels;

  // False allows the report's `accuracy.layers` to stay empty, which saves a run of both models.
  bool measure_layers = true;
};

// The modes in order, each with its name in flags and reports.
std::vector<std::pair<std::string, ConvertOptions::Quantize>> QuantizeModes();
// The targets likewise.
std::vector<std::pair<std::string, ConvertOptions::Target>> Targets();

// Converts in each mode that the target has, and keeps no file. It needs calibration samples, and
// ignores the options that suit only some modes, all budgets except min_sqnr, and the further
// output files.
ModesReport CompareModes(const std::string& model, const ConvertOptions& options);

// On failure, existing files at the output paths are untouched, except that a missed budget still
// writes the report.
ConversionReport Convert(const std::string& model, const std::string& output,
                         const ConvertOptions& options = {});

}  // namespace v1
}  // namespace flatlite
