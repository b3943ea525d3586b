// One way to quantize a model that has been measured on samples.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"
#include "quantization/plan/plan.h"
#include "quantization/rewrite/input_changes.h"
#include "quantization/tune/clipping.h"

namespace flatlite::quantization {

// By default, plain ranges and nothing else.
struct Recipe {
  bool correct_biases = false;
  bool behind_rectifiers = false;  // Whether that correction also matches the means there.
  bool equalize = false;
  bool headroom = false;
  int64_t gate_splits = 0;
  double clipping_caution = 0;  // Zero does not clip.
  // To clip by: those of a candidate with the same splits and equalization.
  std::shared_ptr<const ValueTable<LevelCounts>> levels;
  bool refit_weights = false;
  bool normalize_by_l2 = false;
  bool only_products = false;                         // See Policy.
  std::shared_ptr<const InputChanges> input_changes;  // Of hybrid products. May be null.
  bool compensates = false;  // Whether int4 weights were rounded on the samples.

  bool operator==(const Recipe&) const = default;
};

// What every candidate starts from.
struct MeasuredModel {
  const Model* model = nullptr;
  const Calibration* calibration = nullptr;
  QuantizeMode mode = QuantizeMode::kInt8;
  Policy policy;
  bool expands_hard_swish = true;
  bool spares_with_int8_weights = false;  // Whether Precision::kInt8Weights may be used.
};

struct Candidate {
  Recipe recipe;  // Without what found nothing to act on.
  Model model;
  std::vector<FloatOperator> in_float;
  std::vector<std::string> warnings;
  std::shared_ptr<ValueTable<LevelCounts>> levels;  // Null unless they were counted.
  std::vector<FloatOperator> in_int8;               // In the mode int4.
};

// The float model as a recipe rewrites it, ready to be planned.
struct Rewritten {
  Recipe recipe;  // Without what found nothing to act on.
  Model model;
  Statistics statistics;
  Policy policy;

  Rewritten Clone() const { return {recipe, model.Clone(), statistics, policy}; }
};

absl::StatusOr<Rewritten> RewriteByRecipe(const MeasuredModel& measured, const Recipe& wanted);

// Returns a test for whether quantizing `rewritten` rounds a given node.
std::function<bool(const Node&)> RoundedNodes(const MeasuredModel& measured,
                                              const Rewritten& rewritten);

struct BuildOptions {
  bool fit = true;  // Whether biases are corrected on the samples, and not only by their means.
  bool count_levels = false;
};

absl::StatusOr<Candidate> BuildCandidate(const MeasuredModel& measured, Rewritten rewritten,
                                         BuildOptions options = {});

std::vector<FloatOperator> FloatOperatorsOf(const Model& model, const Plan& plan);

}  // namespace flatlite::quantization
