#include "converter/tensorflow/front_end.h"

#include "converter/outline.h"
#include "converter/tensorflow/choosing_traces.h"
#include "converter/tensorflow/importer/importer.h"
#include "converter/tensorflow/inliner/inliner.h"
#include "converter/tensorflow/reader/meta_graph.h"
#include "graph/verifier.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Adds to an inliner's failure the signatures that do convert. The importer does this for its own.
absl::Status WithConvertibleSignatures(const absl::Status& failure, SavedModel& saved,
                                       const ModelSelection& select, ImportRefusal* refusal) {
  const auto names = saved.ChooseSignatures(select.signatures);
  if (!absl::IsUnimplemented(failure) || !names.ok() || names->size() < 2) return failure;
  std::vector<std::string> convertible;
  std::string flags;
  for (const std::string& name : *names) {
    const absl::StatusOr<SourceGraph> source = InlineSignatures(saved, {.signatures = {name}});
    if (!source.ok() || !Import(*source).ok()) continue;
    convertible.push_back(name);
    flags += Cat(" --signature ", Printable(name));
  }
  if (refusal != nullptr) refusal->convertible_signatures = convertible;
  if (convertible.empty()) return failure;
  return Unsupported(MessageOf(failure), "\nthese signatures do convert:", flags);
}

std::vector<DeclaredPort> DeclaredPorts(const std::vector<SourcePort>& ports) {
  std::vector<DeclaredPort> declared;
  for (const SourcePort& port : ports) {
    declared.push_back({port.name, {port.type.dtype.value_or(DType::kHandle), port.shape}});
  }
  return declared;
}

}  // namespace

absl::StatusOr<LoadedModel> LoadSavedModel(const std::string& path, const ModelSelection& asked,
                                           Monitor& monitor, ImportRefusal* refusal) {
  FL_ASSIGN_OR_RETURN(const std::unique_ptr<SavedModel> saved, SavedModel::Open(path, asked.tags));
  ModelSelection select = asked;
  const bool has_traces = saved->meta_graph().entrances() == MetaGraph::Entrances::kTraces;
  if (has_traces) {
    FL_ASSIGN_OR_RETURN(select.signatures, ChooseTraces(*saved, asked));
  }
  absl::StatusOr<SourceGraph> source = InlineSignatures(*saved, select);
  if (!source.ok()) return WithConvertibleSignatures(source.status(), *saved, select, refusal);
  if (has_traces && source->signatures.size() == 1) source->signatures[0].name = "serving_default";
  FL_ASSIGN_OR_RETURN(Model model, Import(*source, select, &monitor, refusal));
  FL_RETURN_IF_ERROR(Verify(model));
  return LoadedModel{std::move(model), saved->FilesRead(), false};
}

absl::StatusOr<SavedModelOutline> OutlineSavedModel(const std::string& path,
                                                    const std::vector<std::string>& tags) {
  FL_ASSIGN_OR_RETURN(const std::unique_ptr<SavedModel> saved, SavedModel::Open(path, tags));
  const SavedModelSummary& summary = saved->summary();
  SavedModelOutline outline{{.tensorflow_version = summary.tensorflow_version,
                             .tags = summary.tags,
                             .tag_sets = summary.tag_sets,
                             .graph_bytes = summary.graph_bytes,
                             .checkpoint_bytes = summary.checkpoint_bytes}};
  for (const SourceSignature& signature : summary.signatures) {
    outline.signatures.push_back(
        {signature.name, DeclaredPorts(signature.inputs), DeclaredPorts(signature.outputs)});
  }
  return outline;
}

}  // namespace flatlite
