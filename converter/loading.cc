#include "converter/loading.h"

#include <algorithm>

#include "converter/pinning.h"
#include "converter/tensorflow/front_end.h"
#include "support/mapped_file.h"
#include "support/status.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

bool IsTfliteFile(const std::string& path) {
  const auto file = MappedFile::Open(path);
  return file.ok() && (path.ends_with(".tflite") || LooksLikeTflite((*file)->bytes()));
}

absl::Status KeepSignatures(Model& model, const std::vector<std::string>& names) {
  if (names.empty()) return absl::OkStatus();
  for (const std::string& name : names) FL_RETURN_IF_ERROR(model.FindSignature(name).status());
  std::erase_if(model.signatures(), [&](const Signature& signature) {
    return std::find(names.begin(), names.end(), signature.name) == names.end();
  });
  // This attachment describes the first subgraph, and would pass for a description of the next.
  if (std::ranges::count(model.signatures(), model.functions().front()->name(),
                         &Signature::function) == 0) {
    model.metadata().erase("TFLITE_METADATA");
  }
  model.RemoveUnreachableFunctions();
  return absl::OkStatus();
}

// The rest of the graph learns the new shapes when it is simplified.
absl::Status PinInputs(Model& model, const ModelSelection& select) {
  std::vector<DeclaredInput> inputs;
  for (const Signature& signature : model.signatures()) {
    const Values& values = model.FunctionOf(signature).inputs();
    for (size_t i = 0; i < values.size(); ++i) {
      inputs.push_back({signature.inputs[i], values[i]->shape()});
    }
  }
  FL_RETURN_IF_ERROR(CheckPins(inputs, select));
  auto input = inputs.begin();
  for (const Signature& signature : model.signatures()) {
    Function& function = model.FunctionOf(signature);
    for (Value* value : function.inputs()) {
      FL_ASSIGN_OR_RETURN(const Shape shape, PinnedShape(*input++, select));
      FL_RETURN_IF_ERROR(function.Refine(value, shape));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<LoadedModel> LoadTflite(const std::string& path, const ModelSelection& select) {
  if (!select.cut_inputs.empty() || !select.cut_outputs.empty() || !select.tags.empty()) {
    return WrongUsage(
        "--tags, --cut-input and --cut-output are for SavedModels, not .tflite files");
  }
  FL_ASSIGN_OR_RETURN(Model model, ReadTfliteFile(path));
  FL_RETURN_IF_ERROR(KeepSignatures(model, select.signatures));
  FL_RETURN_IF_ERROR(PinInputs(model, select));
  return LoadedModel{std::move(model), {path}, true};
}

}  // namespace

absl::StatusOr<LoadedModel> Load(const std::string& path, const ModelSelection& select,
                                 Monitor& monitor, ImportRefusal* refusal) {
  return IsTfliteFile(path) ? LoadTflite(path, select)
                            : LoadSavedModel(path, select, monitor, refusal);
}

}  // namespace flatlite
