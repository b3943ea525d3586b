#include "converter/loading.h"

#include <algorithm>

#include "converter/tensorflow/importer/input_shapes.h"
#include "graph/verifier.h"
#include "samples/sample_stream.h"
#include "support/mapped_file.h"
#include "support/status.h"
#include "tflite/reader.h"

namespace flatlite {
namespace {

struct LoadOptions {
  std::vector<std::string> tags;
  InlineOptions inlining;
  ImportOptions importing;
};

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
  model.RemoveUnreachableFunctions();
  return absl::OkStatus();
}

// The rest of the graph learns the new shapes when it is simplified.
absl::Status PinInputs(Model& model, const ImportOptions& options) {
  SourceGraph ports;
  for (const Signature& signature : model.signatures()) {
    SourceSignature& described = ports.signatures.emplace_back(SourceSignature{signature.name});
    for (const SampleInput& input : InputsOf(model, signature)) {
      described.inputs.push_back({input.name, {input.type.dtype}, input.type.shape});
    }
  }
  FL_RETURN_IF_ERROR(importer::CheckPins(ports, options));
  for (size_t s = 0; s < ports.signatures.size(); ++s) {
    Function& function = model.FunctionOf(model.signatures()[s]);
    for (size_t i = 0; i < function.inputs().size(); ++i) {
      FL_ASSIGN_OR_RETURN(const Shape shape,
                          importer::PinnedShape(ports.signatures[s].inputs[i], options));
      FL_RETURN_IF_ERROR(function.Refine(function.inputs()[i], shape));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<LoadedModel> LoadTflite(const std::string& path, const LoadOptions& options) {
  if (!options.inlining.cut_inputs.empty() || !options.inlining.cut_outputs.empty() ||
      !options.tags.empty()) {
    return WrongUsage(
        "--tags, --cut-input and --cut-output are for SavedModels, not .tflite files");
  }
  FL_ASSIGN_OR_RETURN(Model model, ReadTfliteFile(path));
  FL_RETURN_IF_ERROR(KeepSignatures(model, options.inlining.signatures));
  FL_RETURN_IF_ERROR(PinInputs(model, options.importing));
  return LoadedModel{std::move(model), {path}, true};
}

// The importer does the same for what it refuses itself.
absl::Status WithConvertibleSignatures(const absl::Status& failure, SavedModel& saved,
                                       const LoadOptions& options, ImportRefusal* refusal) {
  const auto names = saved.ChooseSignatures(options.inlining.signatures);
  if (!absl::IsUnimplemented(failure) || !names.ok() || names->size() < 2) return failure;
  std::vector<std::string> convertible;
  std::string flags;
  for (const std::string& name : *names) {
    const absl::StatusOr<SourceGraph> source = InlineSignatures(saved, {{name}});
    if (!source.ok() || !Import(*source).ok()) continue;
    convertible.push_back(name);
    flags += Cat(" --signature ", Printable(name));
  }
  if (refusal != nullptr) refusal->convertible_signatures = convertible;
  if (convertible.empty()) return failure;
  return Unsupported(MessageOf(failure), "\nthese signatures do convert:", flags);
}

absl::StatusOr<LoadedModel> LoadSavedModel(const std::string& path, const LoadOptions& options,
                                           Monitor& monitor, ImportRefusal* refusal) {
  FL_ASSIGN_OR_RETURN(const std::unique_ptr<SavedModel> saved,
                      SavedModel::Open(path, options.tags));
  const absl::StatusOr<SourceGraph> source = InlineSignatures(*saved, options.inlining);
  if (!source.ok()) return WithConvertibleSignatures(source.status(), *saved, options, refusal);
  ImportOptions importing = options.importing;
  importing.monitor = &monitor;
  FL_ASSIGN_OR_RETURN(Model model, Import(*source, importing, refusal));
  FL_RETURN_IF_ERROR(Verify(model));
  return LoadedModel{std::move(model), saved->FilesRead(), false};
}

}  // namespace

absl::StatusOr<LoadedModel> Load(const std::string& path, const ModelSelection& select,
                                 Monitor& monitor, ImportRefusal* refusal) {
  LoadOptions options{select.tags, {select.signatures}, {select.input_shapes, select.batch_size}};
  for (const auto& cut : select.cut_inputs)
    options.inlining.cut_inputs.push_back({cut.name, cut.tensor});
  for (const auto& cut : select.cut_outputs)
    options.inlining.cut_outputs.push_back({cut.name, cut.tensor});
  return IsTfliteFile(path) ? LoadTflite(path, options)
                            : LoadSavedModel(path, options, monitor, refusal);
}

}  // namespace flatlite
