#include "api/converter/callback_monitor.h"
#include "api/converter/metadata_summary.h"
#include "api/converter/refusals.h"
#include "api/converter/summaries.h"
#include "api/runtime/public_types.h"
#include "converter/outline.h"
#include "flatlite/tools.h"
#include "support/errors.h"
#include "support/mapped_file.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

std::vector<TensorSpec> PortSpecs(const std::vector<DeclaredPort>& ports) {
  std::vector<TensorSpec> specs;
  for (const DeclaredPort& port : ports) specs.push_back(SpecOf(port.name, port.type));
  return specs;
}

SavedModelDetails DetailsOf(const SavedModelOutline& outline) {
  SavedModelDetails details = outline.details;
  for (const DeclaredSignature& signature : outline.signatures) {
    details.signatures.push_back(
        {signature.name, PortSpecs(signature.inputs), PortSpecs(signature.outputs)});
  }
  return details;
}

bool SelectsAnything(const ModelSelection& select) {
  return !select.signatures.empty() || !select.tags.empty() || !select.input_shapes.empty() ||
         select.batch_size || !select.cut_inputs.empty() || !select.cut_outputs.empty();
}

FileSummary SummarizeWithArena(const Model& model, uint64_t bytes) {
  FileSummary summary = SummarizeFile(model, bytes);
  summary.arena = SummarizeArena(model);
  return summary;
}

Inspection InspectSavedModel(const std::string& path, const ModelSelection& select,
                             Monitor& monitor) {
  Inspection inspection;
  inspection.saved_model = DetailsOf(OrThrow(OutlineSavedModel(path, select.tags)));
  ImportRefusal refusal;
  const absl::StatusOr<PipelineResult> result =
      RunPipeline(path, {.select = select}, nullptr, monitor, &refusal);
  if (result.ok()) {
    inspection.file = SummarizeWithArena(result->model, result->file.bytes);
    inspection.file->constant_bytes = result->file.constant_bytes;
  } else {
    inspection.refusal = ToError(result.status(), refusal);
    if (inspection.refusal->kind != ErrorKind::kUnsupported) throw Error(*inspection.refusal);
  }
  return inspection;
}

}  // namespace

Inspection v1::InspectModel(const std::string& path, const ModelSelection& select,
                            const Callbacks& callbacks) {
  return Guarded([&] {
    CallbackMonitor monitor(callbacks);
    const auto file = MappedFile::Open(path);
    if (file.ok() && LooksLikeTflite((*file)->bytes())) {
      if (SelectsAnything(select)) {
        monitor.Warn("the options for signatures and shapes have no effect on a .tflite file");
      }
      const Model model = OrThrow(ReadTfliteFile(path));
      Inspection inspection{.file = SummarizeWithArena(model, (*file)->bytes().size())};
      inspection.file->metadata = SummarizeMetadata(model, (*file)->bytes(), monitor);
      return inspection;
    }
    return InspectSavedModel(path, select, monitor);
  });
}

}  // namespace flatlite
