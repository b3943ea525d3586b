// One way to quantize a calibrated model, and how good it is.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "quantization/measure/calibration.h"
#include "quantization/plan/plan.h"
#include "quantization/tune/clipping.h"

namespace flatlite::quantization {

struct Recipe {
  bool equalize = true;
  int64_t gate_splits = 0;
  double clipping_caution = 0;  // Zero does not clip.
  bool refit_weights = false;
  bool normalize_by_l2 = false;
  bool only_products = false;  // See Policy.
};

// What every candidate starts from.
struct Problem {
  const Model* model = nullptr;
  const Calibration* calibration = nullptr;
  Policy policy;
  bool spell_out_hard_swish = true;
};

struct Candidate {
  Recipe recipe;  // Without what found nothing to act on.
  Model model;
  std::vector<FloatOperator> in_float;
  std::vector<std::string> warnings;
  ValueTable<LevelCounts> levels;
};

// The float model as a recipe rewrites it, ready to be planned.
struct Rewritten {
  Recipe recipe;  // Without what found nothing to act on.
  Model model;
  Statistics statistics;
  Policy policy;
};
absl::StatusOr<Rewritten> RewriteByRecipe(const Problem& problem, const Recipe& wanted);

// To clip, it needs the `levels` of a candidate with the same splits and equalization. It counts
// its own if asked to.
absl::StatusOr<Candidate> BuildCandidate(const Problem& problem, const Recipe& wanted,
                                         bool count_levels,
                                         const ValueTable<LevelCounts>* levels = nullptr);

std::vector<FloatOperator> FloatOperatorsOf(const Model& model, const Plan& plan);

}  // namespace flatlite::quantization
