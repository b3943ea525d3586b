// Decides which nodes run on integers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "quantization/plan/plan.h"

namespace flatlite::quantization {

// Why a repair leaves a node in float.
inline constexpr std::string_view kSparedInFloat = "the accuracy needs it in float";
inline constexpr std::string_view kSparedAsHybrid =
    "the accuracy needs it hybrid: int8 weights, and an input scale found as it runs";
inline constexpr std::string_view kSparedInput =
    "the accuracy needs its input unrounded; its weights stay int8";
inline constexpr std::string_view kSparedRows =
    "the accuracy needs the rows that it picks in float; its table stays int8";
inline constexpr std::string_view kBetweenProducts =
    "the model's outliers need float between its products";

// Sets each node's `integer` and `reason`.
void PlaceKernels(const Function& function, const FunctionStatistics& statistics,
                  const Policy& policy, FunctionPlan& plan, std::vector<std::string>& warnings);

}  // namespace flatlite::quantization
