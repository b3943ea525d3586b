#include "converter/tensorflow/importer/importer.h"

#include <algorithm>
#include <utility>

#include "converter/pinning.h"
#include "converter/tensorflow/importer/flow/state.h"
#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/node_importer.h"
#include "converter/tensorflow/importer/precision/float64.h"
#include "converter/tensorflow/importer/quantized_arithmetic.h"
#include "graph/node_order.h"
#include "graph/ops/random.h"
#include "passes/passes.h"
#include "passes/settle_variables.h"
#include "support/limits.h"
#include "support/status.h"

namespace flatlite {
namespace importer {
namespace {

absl::Status CheckPortType(const SourcePort& port, std::string_view role) {
  if (port.type.dtype && *port.type.dtype != DType::kHandle) return absl::OkStatus();
  return Unsupported("the ", role, " ", Quoted(port.name), " has the type ",
                     Printable(port.type.name), ", which a .tflite signature cannot have");
}

// The signature keeps the declared type, whatever the type that is computed with.
absl::StatusOr<Imported> AddSignatureInput(Builder& builder, const SourcePort& port,
                                           const ModelSelection& select) {
  FL_RETURN_IF_ERROR(CheckPortType(port, "input"));
  FL_ASSIGN_OR_RETURN(const Shape shape, PinnedShape({port.name, port.shape}, select));
  Ints known;
  for (const Dim& dim : shape.dims()) known.push_back(dim.number_or(1));
  if (const std::string reason = CheckDims(known); !reason.empty()) {
    return Unsupported("the input ", Quoted(port.name), " is past a limit: ", reason);
  }
  const DType dtype = port.type.dtype.value_or(DType::kF32);
  const Expr input(builder, builder.function().AddInput(port.name, {dtype, shape}));
  if (dtype == DType::kC64) return Imported(SplitComplex(input));
  if (dtype == DType::kF64) return StandInFor(input);
  return Imported(CastTo(input, Widened(dtype)));
}

absl::StatusOr<Value*> SignatureOutput(Builder& builder, const SourcePort& port,
                                       const Imported& result) {
  if (result.non_tensor) {
    return Unsupported("the output ", Quoted(port.name), " is ", result.non_tensor->description(),
                       ", which a .tflite signature cannot return");
  }
  FL_RETURN_IF_ERROR(CheckPortType(port, "output"));
  if (result.is_complex()) {
    return JoinComplex({{builder, result.value}, {builder, result.imaginary}});
  }
  const DType declared = port.type.dtype.value_or(DType::kF32);
  if (const Float64* known = Float64Of(result); known && known->exact && declared == DType::kF64) {
    return known->exact;
  }
  const bool was_widened = IsFloat(declared) && IsFloat(result.value->dtype());
  return was_widened ? builder.Cast(result.value, declared) : result.value;
}

// Adds no signature if obstacles are in the way.
absl::Status ImportSignature(ModelImporter& model_importer, const SourceSignature& source,
                             const ModelSelection& select) {
  Function& function = model_importer.model().AddFunction(source.name);
  Builder builder(function, FoldConstants);
  Signature signature{source.name, function.name()};
  const int64_t marks_before = model_importer.obstacles().marks();

  Results arguments;
  for (const SourcePort& port : source.inputs) {
    builder.SetOrigin(std::make_shared<Origin>(Origin{port.name, "Placeholder"}));
    FL_ASSIGN_OR_RETURN(arguments.emplace_back(), AddSignatureInput(builder, port, select));
    signature.inputs.push_back(port.name);
  }
  FL_ASSIGN_OR_RETURN(const Results results,
                      model_importer.ImportFunction(source.function, function, arguments));
  FL_REQUIRE(results.size() == source.outputs.size(), "the signature ", Quoted(source.name),
             " does not fit its function");
  for (const Imported& result : results) {
    if (result.is_blocked()) model_importer.obstacles().MarkNeeded(result.obstacle);
  }
  if (model_importer.obstacles().marks() != marks_before) return absl::OkStatus();

  Values outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    const SourcePort& port = source.outputs[i];
    builder.SetOrigin(std::make_shared<Origin>(Origin{port.name, "Identity"}));
    FL_ASSIGN_OR_RETURN(outputs.emplace_back(), SignatureOutput(builder, port, results[i]));
    signature.outputs.push_back(port.name);
  }
  FL_RETURN_IF_ERROR(builder.status());
  function.SetOutputs(std::move(outputs));
  model_importer.model().signatures().push_back(std::move(signature));
  return absl::OkStatus();
}

void WarnOfRandomNodes(ModelImporter& model_importer) {
  const Node* first = nullptr;
  int64_t count = 0;
  for (const auto& function : model_importer.model().functions()) {
    for (const Node& node : function->nodes()) {
      if (!node.As<ops::Random>() && !node.As<ops::Multinomial>()) continue;
      if (count++ == 0) first = &node;
    }
  }
  if (first == nullptr) return;
  model_importer.Warn(
      Cat("the model draws random numbers at ", ToString(*first->origin()),
          count > 1 ? Cat(" and ", Counted(count - 1, "other node")) : "",
          ", so its results vary and differ from TensorFlow's; if that is dropout or "
          "noise in a signature for inference, export it with training=False"));
}

}  // namespace
}  // namespace importer

absl::StatusOr<Model> Import(const SourceGraph& source, const ModelSelection& select,
                             Monitor* monitor, ImportRefusal* refusal) {
  std::vector<DeclaredInput> inputs;
  for (const SourceSignature& signature : source.signatures) {
    for (const SourcePort& input : signature.inputs) inputs.push_back({input.name, input.shape});
  }
  FL_RETURN_IF_ERROR(CheckPins(inputs, select));
  Model model;
  importer::ModelImporter model_importer(source, model, monitor);
  for (const SourceSignature& signature : source.signatures) {
    const absl::Status status = importer::ImportSignature(model_importer, signature, select);
    const bool is_pinned = select.batch_size || !select.input_shapes.empty();
    if (is_pinned && absl::IsDataLoss(status)) {
      return InContext(status, "with the shapes given by --input-shape or --batch-size");
    }
    FL_RETURN_IF_ERROR(status);
  }

  if (model_importer.obstacles().marks() > 0) {
    ImportRefusal found{model_importer.obstacles().Needed()};
    for (const Signature& signature : model.signatures()) {
      found.convertible_signatures.push_back(signature.name);
    }
    if (refusal != nullptr) *refusal = found;
    return RefusalError(found);
  }

  FL_RETURN_IF_ERROR(importer::AddStateInitializer(model_importer));
  FreezeUnchangedVariables(model);
  for (const auto& function : model.functions()) {
    function->RemoveDeadNodes();
    OrderWithinOrigins(*function);
  }
  model.RemoveUnreachableFunctions();
  for (const auto& function : model.functions()) {
    FL_RETURN_IF_ERROR(importer::RecoverQuantization(*function));
  }
  importer::WarnOfRandomNodes(model_importer);
  return model;
}

}  // namespace flatlite
