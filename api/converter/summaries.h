// Describes models and comparisons in the API's terms.
#pragma once

#include <optional>
#include <string>

#include "flatlite/reports.h"
#include "graph/model.h"
#include "quantization/quantize.h"
#include "reports/comparison/compare.h"
#include "runtime/interpreter.h"

namespace flatlite {

// The user's name for what the node computes.
std::string LayerNameOf(const Node& node);

// The most frequent first.
std::vector<OperatorCount> CountOperators(const std::vector<LayerSummary>& layers);

// The model must be legal. Leaves out the arena, which takes time to plan.
FileSummary SummarizeFile(const Model& model, uint64_t file_bytes);

ArenaSummary SummarizePlan(const MemoryPlan& plan);

// Empty where a size other than a batch size is unknown.
std::optional<ArenaSummary> SummarizeArena(const Model& model);

OutputAccuracy SummarizeOutput(const OutputDifference& output);
AccuracyReport SummarizeComparison(const Comparison& comparison);

void SummarizeFallbacks(const Model& model, const Target& target, ConversionReport& report);

void SummarizeQuantization(const QuantizationReport& quantization, ConversionReport& report);

}  // namespace flatlite
