#include "converter/tensorflow/importer/precision/halves.h"

#include <map>
#include <vector>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/precision/digits.h"

namespace flatlite::importer {
namespace {

// For each node, whether its result reaches a step by operations whose last digit is defined.
std::vector<bool> NodesAheadOfSteps(const SourceFunction& function) {
  std::vector<bool> is_ahead(function.nodes.size());
  for (size_t i = function.nodes.size(); i-- > 0;) {
    const Digits digits = DigitsOf(function.nodes[i]);
    if (digits != Digits::kStepped && !(is_ahead[i] && digits <= Digits::kRounded)) continue;
    for (const SourceEdge& edge : function.nodes[i].inputs) {
      if (edge.node >= 0 && edge.node < i) is_ahead[edge.node] = true;
    }
  }
  return is_ahead;
}

struct StepsByFunction {
  std::map<const SourceFunction*, std::vector<bool>> is_ahead;
};

}  // namespace

void RoundHalvesWhereItShows(NodeImporter& in, Results& results) {
  const SourceNode& node = in.node();
  const DType half = DeclaredType(node, node.op == "Cast" ? "DstT" : "T").value_or(DType::kF32);
  if ((half != DType::kF16 && half != DType::kBF16) || DigitsOf(node) <= Digits::kPicked ||
      results.empty() || results[0].value == nullptr || results[0].value->dtype() != DType::kF32) {
    return;
  }
  const Neighbours& neighbours = in.parent().neighbours();
  std::vector<bool>& is_ahead =
      in.parent().State<StepsByFunction>().is_ahead[&neighbours.function()];
  if (is_ahead.empty()) is_ahead = NodesAheadOfSteps(neighbours.function());
  if (is_ahead[neighbours.IndexOf(node)]) results[0] = RoundedTo(in(results[0].value), half);
}

}  // namespace flatlite::importer
