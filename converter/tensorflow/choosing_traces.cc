#include "converter/tensorflow/choosing_traces.h"

#include <algorithm>

#include "converter/tensorflow/importer/importer.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "converter/tensorflow/reader/meta_graph.h"
#include "support/status.h"

namespace flatlite {
namespace {

absl::Status TryTrace(SavedModel& model, const std::string& name, ModelSelection select) {
  select.signatures = {name};
  FL_ASSIGN_OR_RETURN(const SourceGraph source, InlineSignatures(model, select));
  return Import(source, select).status();
}

std::string ListOfTraces(const std::vector<GraphSignature>& traces) {
  constexpr size_t kMostListed = 16;
  constexpr size_t kLongestLine = 200;
  std::string text = ". Choose one with --signature:";
  for (size_t i = 0; i < std::min(traces.size(), kMostListed); ++i) {
    text += Cat("\n  ", Printable(traces[i].ports.name), "   (",
                traces[i].description.substr(0, kLongestLine), ')');
  }
  return traces.size() > kMostListed ? Cat(text, "\n  and ", traces.size() - kMostListed, " more")
                                     : text;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ChooseTraces(SavedModel& model,
                                                      const ModelSelection& select) {
  const std::vector<GraphSignature>& traces = model.meta_graph().signatures();
  for (const std::string& name : select.signatures) {
    if (std::none_of(traces.begin(), traces.end(),
                     [&](const GraphSignature& trace) { return trace.ports.name == name; }) &&
        name != "serving_default") {
      return WrongUsage("the model has no signatures, and no trace ", Quoted(name),
                        ListOfTraces(traces));
    }
  }
  if (!select.signatures.empty() &&
      select.signatures != std::vector<std::string>{"serving_default"})
    return select.signatures;
  std::vector<std::string> candidates;
  for (const GraphSignature& trace : traces) {
    if (trace.ports.name.starts_with("__call__/") && !trace.is_for_training)
      candidates.push_back(trace.ports.name);
  }
  if (candidates.size() == 1) return candidates;
  std::vector<std::string> convertible = candidates;
  std::erase_if(convertible,
                [&](const std::string& name) { return !TryTrace(model, name, select).ok(); });
  if (convertible.size() == 1) return convertible;
  return WrongUsage("the model has no signatures, and ",
                    convertible.empty() ? "no trace" : "more than one trace",
                    " of its __call__ is for inference and converts", ListOfTraces(traces));
}

}  // namespace flatlite
