#include "cli/json_output.h"
#include "cli/metadata_text.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

std::string DescribeSavedModel(const SavedModelDetails& model) {
  std::string text = "a SavedModel";
  if (!model.tensorflow_version.empty())
    text += " from TensorFlow " + Printable(model.tensorflow_version);
  text +=
      Cat(": graph ", FormatBytes(model.graph_bytes), ", checkpoint ",
          FormatBytes(model.checkpoint_bytes), ", tags ", Printable(Join(model.tags, ",")), '\n');
  for (const std::vector<std::string>& tags : model.tag_sets) {
    if (tags != model.tags)
      text += Cat("another meta graph: --tags ", Printable(Join(tags, ",")), '\n');
  }
  return text + DescribeSignatures(model.signatures);
}

std::string DescribeSizes(const FileSummary& file) {
  return Cat(FormatBytes(file.bytes), ", of which constants ", FormatBytes(file.constant_bytes),
             file.arena ? "; arena " + FormatBytes(file.arena->bytes) : "", '\n');
}

std::string DescribeOperators(const FileSummary& file, bool each_layer) {
  TableRows rows;
  if (each_layer) {
    for (const LayerSummary& layer : file.layers) {
      rows.push_back({layer.op, std::string(NameOf(layer.type)),
                      layer.constant_bytes > 0 ? FormatBytes(layer.constant_bytes) : "",
                      Printable(layer.name), Printable(layer.composite)});
    }
  } else {
    for (const OperatorCount& op : file.operators) rows.push_back({Cat(op.count), op.name});
  }
  return Cat(Counted(file.layers.size(), "operator"), '\n', Table(rows, each_layer ? "llr" : "r"));
}

std::string DescribeInspection(const Inspection& inspection, bool each_layer) {
  std::string text;
  if (inspection.saved_model) text = DescribeSavedModel(*inspection.saved_model);
  if (inspection.refusal) text += Cat("it does not convert: ", inspection.refusal->what(), '\n');
  if (!inspection.file) return text;
  const FileSummary& file = *inspection.file;
  text += inspection.saved_model
              ? "it converts, in float to " + DescribeSizes(file)
              : Cat("a .tflite file: ", DescribeSizes(file), DescribeSignatures(file.signatures),
                    DescribeMetadata(file.metadata));
  return text + DescribeOperators(file, each_layer);
}

class InspectCommand final : public Command {
 public:
  Help help() const override {
    return {"inspect", "Show a model's signatures, operators and sizes, and whether it converts",
            "  flatlite inspect saved_model\n  flatlite inspect model.tflite --layers\n"};
  }

  std::vector<OptionGroup> Options() override {
    return {{"Options",
             {{"MODEL", "", "A SavedModel or a .tflite file", SetText(model_)},
              {"--layers", "", "List each operator, with the names that rules match",
               SetSwitch(layers_)}}},
            SelectionOptions(select_)};
  }

  int Run(Console& console) override {
    RequireArgument(model_, "MODEL");
    const Inspection inspection = InspectModel(model_, select_, console.callbacks());
    console.Print(console.json() ? ToJson(inspection, console)
                                 : DescribeInspection(inspection, layers_));
    return 0;
  }

 private:
  std::string model_;
  bool layers_ = false;
  ModelSelection select_;
};

}  // namespace

std::unique_ptr<Command> MakeInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace flatlite::cli
