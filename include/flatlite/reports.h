// What conversions and measurements say about a model.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flatlite/array.h"
#include "flatlite/samples.h"

namespace flatlite {
inline namespace v1 {

struct OperatorCount {
  std::string name;  // The builtin's, as "CONV_2D".
  int64_t count = 0;
};

// One operator of a .tflite file.
struct LayerSummary {
  std::string name;
  std::string op;
  std::string composite;                     // Empty outside composites.
  ElementType type = ElementType::kFloat32;  // Of its result.
  uint64_t constant_bytes = 0;               // A shared constant counts for its first user.
};

// Where a tensor lives in the arena, from the operator that writes it to the last that reads it.
struct MemoryBlock {
  std::string name;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  int first_step = 0;
  int last_step = 0;
};

// For a batch of 1 where the batch size is unknown.
struct ArenaSummary {
  uint64_t bytes = 0;               // The most that any signature's tensors need.
  std::vector<MemoryBlock> blocks;  // Of the default signature.
};

struct OutputLabels {
  std::string output;
  std::vector<std::string> names;
};

// What a file's standard metadata states. Any part may be empty.
struct MetadataSummary {
  std::string name;
  std::string description;
  std::string author;
  std::string license;
  ImageSettings images;
  std::vector<OutputLabels> labels;
};

struct FileSummary {
  uint64_t bytes = 0;
  uint64_t constant_bytes = 0;
  int64_t variables = 0;  // Which keep their values from run to run.
  std::vector<SignatureSpec> signatures;
  std::vector<OperatorCount> operators;  // The most frequent first.
  std::vector<LayerSummary> layers;      // In running order.
  std::optional<ArenaSummary> arena;     // Empty if not asked for, or if sizes are unknown.
  std::optional<MetadataSummary> metadata;
};

// In how many of `total` cases two models give the same.
struct AgreementCount {
  int64_t same = 0;
  int64_t total = 0;
};

// Of the rows that have a label, how many each model classifies rightly.
struct ClassAccuracy {
  int64_t label = 0;
  std::string name;  // Its folder's, or empty.
  int64_t rows = 0;
  int64_t expected_right = 0;
  int64_t actual_right = 0;
};

struct LabelAccuracy {
  int64_t rows = 0;
  int64_t expected_right = 0;  // By the float model, or the first of a comparison.
  int64_t actual_right = 0;
  std::vector<ClassAccuracy> worst_classes;  // Those that lose most, if any do.
};

// Signal-to-noise ratios are in dB. 200 stands for no error, and -200 for a result that is not
// finite.
struct OutputAccuracy {
  std::string signature;
  std::string name;
  std::optional<double> sqnr;  // Empty for indices, strings and the like.
  double max_error = 0;
  int64_t elements = 0;
  int64_t unequal = 0;
  std::optional<double> top1_agreement;  // For a classifier, from 0 to 1.
  // How often the models agree on a classifier's top class, or else on the choices (such as an
  // argmax) that the output depends on.
  std::optional<AgreementCount> agreement;
  // The SQNR of the real numbers that decide the output, such as the top scores before an argmax.
  std::optional<double> deciding_sqnr;
  // The figure that --min-sqnr checks: the lower of deciding_sqnr and the output's own SQNR when
  // both models make the same choices.
  std::optional<double> judged_sqnr;
  bool too_few_samples = false;  // Too few to measure judged_sqnr within 3 dB.
  std::optional<LabelAccuracy> labels;
  int64_t other_sizes = 0;  // Samples for which its size differs. The figures leave them out.
};

struct LayerAccuracy {
  std::string name;
  std::string op;
  double sqnr = 0;  // With all the error of the layers before it.
  double max_error = 0;
};

struct AccuracyReport {
  int64_t samples = 0;
  std::vector<OutputAccuracy> outputs;
  std::vector<LayerAccuracy> layers;
  // False if the samples also calibrated, which makes the figures optimistic.
  bool held_out = true;
};

// The range of a float input over the samples.
struct InputRange {
  std::string signature;
  std::string name;
  float min = 0;
  float max = 0;
};

// What was changed to repair poor accuracy.
struct RepairSummary {
  double sqnr_before = 0;
  std::vector<std::string> culprits;  // Layers or runs of them, the worst first.
  int64_t float_operators = 0;
  int64_t hybrid_products = 0;
  int64_t added_bytes = 0;
};

// An operator that computes in float32 among integer ones.
struct FloatLayer {
  std::string name;
  std::string op;
  std::string reason;
};

// An operator that the target's accelerator leaves to slower kernels on the CPU.
struct Fallback {
  std::string name;
  std::string op;
  std::string reason;
};

// Layers that are computed a few rows at a time, so that their full tensors are never in memory.
struct StripRun {
  std::string first_layer;
  std::string last_layer;
  int64_t strips = 0;
};

// What it took to fit --max-arena.
struct ArenaFitting {
  uint64_t bytes_before = 0;
  double added_multiplications = 0;  // As a share of those before.
  int64_t added_operators = 0;
  std::vector<StripRun> runs;
};

struct ConversionReport {
  std::string model;
  std::string output;
  std::string quantize;  // The mode, as "int8".
  FileSummary file;
  std::string min_runtime_version;
  std::optional<uint64_t> micro_arena_bytes;  // Tensors, and TFLite Micro's own records.

  int64_t composites = 0;
  int64_t quantized_composites = 0;
  int64_t calibration_samples = 0;
  std::vector<std::string> methods;  // As "bias correction".
  std::vector<FloatLayer> in_float;

  std::optional<AccuracyReport> accuracy;      // Against float, given samples.
  std::optional<AccuracyReport> verification;  // Of the file, against the graph as imported.
  std::optional<AccuracyReport> expectation;   // Against the recorded outputs.

  std::vector<std::string> warnings;
  std::vector<std::string> files_read;  // Includes the folders whose listing mattered.
  std::vector<std::string> files_written;

  std::optional<int64_t> available_samples;  // Before the cap. Empty where that is not known.
  std::vector<InputRange> input_ranges;
  std::optional<RepairSummary> repair;

  std::string accelerator;  // As "XNNPACK". Empty if the target has none.
  std::vector<Fallback> fallbacks;
  std::optional<uint64_t> cmsis_nn_arena_bytes;  // As micro_arena_bytes, with Arm's kernels.
  std::optional<ArenaFitting> fitting;
  std::vector<FloatLayer> in_int8;  // In the mode int4: the layers whose weights are int8.
};

// One mode of quantization, as tried on a model.
struct ModeTrial {
  std::string quantize;
  std::optional<int64_t> block_size;
  std::string failure;  // Why it gives no file. If not empty, the figures below are unset.
  uint64_t bytes = 0;
  std::optional<double> sqnr;  // Of the worst output, against float. Empty for float itself.
  std::optional<AgreementCount> agreement;  // Of that output's top class or choices.
  double seconds = 0;                       // Of one run of the default signature, in flatlite.
  std::vector<OperatorCount> fallbacks;     // What the target's accelerator does not run.
};

struct ModesReport {
  std::string accelerator;
  std::vector<ModeTrial> trials;
  size_t recommended = 0;  // An index into the trials.
  std::string reason;
};

}  // namespace v1
}  // namespace flatlite
