// What `flatlite inspect`, `run`, `compare` and `bench` do. Link flatlite::converter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flatlite/converter.h"
#include "flatlite/runtime.h"

namespace flatlite {
inline namespace v1 {

struct SavedModelDetails {
  std::string tensorflow_version;  // May be empty.
  std::vector<std::string> tags;
  std::vector<std::vector<std::string>> tag_sets;
  std::vector<SignatureSpec> signatures;
  uint64_t graph_bytes = 0;
  uint64_t checkpoint_bytes = 0;
};

struct Inspection {
  std::optional<SavedModelDetails> saved_model;  // Empty for a .tflite file.
  // The file itself, or what the SavedModel converts to in float.
  std::optional<FileSummary> file;
  std::optional<Error> refusal;  // Why the SavedModel does not convert.
};

Inspection InspectModel(const std::string& path, const ModelSelection& select = {},
                        const Callbacks& callbacks = {});

// How samples are fed to a model.
struct FeedOptions {
  std::string signature;  // The default, if empty.
  SampleSource samples;
  int64_t max_samples = 0;  // Zero is all of them.
  ImageSettings images;
  RunnerOptions runner;
  Callbacks callbacks;
};

struct ClassScore {
  int64_t label = 0;
  std::string name;  // Empty if the model has no labels.
  double score = 0;
};

// What a classifier makes of one row of a sample.
struct Classification {
  int64_t row = 0;   // Counted over all samples.
  std::string file;  // Empty unless the row has its own.
  std::string output;
  std::vector<ClassScore> best;  // Up to three, the best first.
};

struct RunReport {
  std::string signature;
  int64_t samples = 0;
  std::vector<TensorSpec> arrays;  // As written.
  // For each output with labels. If none has labels and no file is written, for the only output if
  // it is a row of scores.
  std::vector<Classification> classes;
};

// Feeds the samples in order to one interpreter, and writes an .npz with an array for each output.
// For a classifier, `output` may be empty.
RunReport RunSamples(const std::string& tflite, const std::string& output,
                     const FeedOptions& options);

// How far the results of `actual` are from those of `expected`. Each is a SavedModel or a .tflite
// file. Without samples, the inputs are seeded random numbers.
AccuracyReport CompareModels(const std::string& expected, const std::string& actual,
                             const FeedOptions& options, const std::vector<std::string>& tags = {});

struct TimeShare {
  std::string name;
  std::string op;
  int64_t count = 0;   // Of operators.
  double seconds = 0;  // In one run.
};

struct BenchReport {
  std::string signature;
  std::vector<TensorSpec> inputs;  // With the shapes that were fed.
  int threads = 1;
  int64_t runs = 0;
  double first_seconds = 0;  // With planning and the packing of weights.
  double min_seconds = 0;
  double median_seconds = 0;
  double p90_seconds = 0;
  uint64_t arena_bytes = 0;
  uint64_t scratch_bytes = 0;
  std::vector<TimeShare> operators;  // By builtin, the slowest first.
  std::vector<TimeShare> layers;     // The slowest first.
};

// Times the first sample, or seeded random inputs, for `runs` runs or else for about a second.
BenchReport BenchModel(const std::string& tflite, const FeedOptions& options, int64_t runs = 0);

}  // namespace v1
}  // namespace flatlite
