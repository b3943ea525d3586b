// Rounds weights to symmetric int8, and biases to the scale of their products.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "quantization/layer.h"
#include "quantization/plan/plan.h"

namespace flatlite::quantization {

inline constexpr float kWeightLevels = 127;
// Rows up to this length try several scales, since one often fits so few numbers much better.
inline constexpr int64_t kShortRow = 32;
inline constexpr int kTrialScales = 24;
inline float TrialScale(float least, int trial) { return least * (1 + 0.008F * trial); }

// For float32 rows. `least_scales` is empty, or has a floor for each row.
std::vector<float> ChooseWeightScales(const Tensor& rows, std::span<const float> least_scales,
                                      bool per_tensor);

// Gives int8 weights in the layer's own layout. There is one scale, or one for each row.
Tensor RoundWeights(const Weighted& layer, const Tensor& rows, std::vector<float> scales);

// The same for a float32 matrix, at the scales that it would get by itself. Deferred, so that the
// results of a large model are not all held at once.
Tensor RoundRows(const Tensor& matrix, bool per_tensor);
// The real numbers of such weights, as rows.
Tensor RealRows(const Weighted& layer, const Tensor& weights);

// Int32 for int8 activations, int64 for int16.
Tensor RoundBias(std::span<const double> bias, float input_scale, const Quantization& weights,
                 DType activations);

struct CorrectedBias {
  std::vector<double> means;  // Of the float layer's channels, before its activation.
  std::vector<double> bias;   // The bias with which the rounded weights give those means.
};

// Empty for a layer without a bias, and where the patches are too few to tell.
std::optional<CorrectedBias> CorrectBias(const Weighted& layer, const Tensor& rows,
                                         const Tensor& rounded_weights, const PatchSum& patches);

// Plans the weights of each integer layer, once for all the nodes that share them, and its bias.
void PlanWeights(const Function& function, const FunctionStatistics& statistics,
                 const Policy& policy, FunctionPlan& plan);

// Finds the weights that several nodes read, in any function. Fitting them to one reader would
// leave the file with a copy for each.
class SharedWeights {
 public:
  explicit SharedWeights(const Model& model);
  bool Contains(const Value& weights) const;

 private:
  std::map<std::pair<const void*, uint64_t>, int> readers_;
};

}  // namespace flatlite::quantization
