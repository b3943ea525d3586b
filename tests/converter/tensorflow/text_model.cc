#include "tests/converter/tensorflow/text_model.h"

#include <filesystem>
#include <utility>

#include "converter/tensorflow/inliner/inliner.h"
#include "converter/tensorflow/reader/saved_model.h"
#include "support/mapped_file.h"
#include "support/output_file.h"
#include "support/status.h"
#include "tests/testing/graphs.h"

namespace flatlite::testing {

std::string Attr(std::string_view name, std::string_view value) {
  return Cat("attr { key: '", name, "' value { ", value, " } } ");
}

std::string ShapeText(const Ints& dims) {
  std::string text = "{ ";
  for (const int64_t size : dims) text += Cat("dim { size: ", size, " } ");
  return text + "}";
}

std::string NodeText(std::string_view name, std::string_view op, const Names& inputs,
                     std::string_view attributes) {
  std::string text = Cat("{ name: '", name, "' op: '", op, "' ");
  for (const std::string& input : inputs) text += Cat("input: '", input, "' ");
  return Cat(text, attributes, "}\n");
}

std::string ConstText(std::string_view name, std::string_view type, const Ints& dims,
                      std::string_view values) {
  return NodeText(name, "Const", {},
                  Attr("value", Cat("tensor { dtype: DT_", type, " tensor_shape ", ShapeText(dims),
                                    " ", values, " }")));
}

std::string FloatText(std::string_view name, float number) {
  return ConstText(name, "FLOAT", {}, Cat("float_val: ", number));
}

std::string IntText(std::string_view name, int number) {
  return ConstText(name, "INT32", {}, Cat("int_val: ", number));
}

std::string CallText(std::string_view name, std::string_view callee, std::string_view argument) {
  return NodeText(
      name, "PartitionedCall", {std::string(argument)},
      Attr("f", Cat("func { name: '", callee, "' }")) + Attr("Tout", "list { type: DT_FLOAT }"));
}

std::string IfText(std::string_view name, const Names& inputs, std::string_view then_branch,
                   std::string_view else_branch) {
  return NodeText(name, "StatelessIf", inputs,
                  Attr("then_branch", Cat("func { name: '", then_branch, "' }")) +
                      Attr("else_branch", Cat("func { name: '", else_branch, "' }")) +
                      Attr("Tout", "list { type: DT_FLOAT }"));
}

void TextModel::AddFunction(std::string_view name, const Names& function_nodes) {
  functions += Cat("function { signature { name: '", name,
                   "' input_arg { name: 'x' } output_arg { name: 'result' } }\n");
  for (const std::string& node : function_nodes) functions += "node_def " + node;
  functions += "ret { key: 'result' value: 'y:output:0' } }\n";
}

void TextModel::SetInitializer(std::string_view node) {
  more += Cat("collection_def { key: 'saved_model_main_op' value { node_list { value: '", node,
              "' } } }\n");
}

std::string TextModel::Write() const {
  std::string text = "meta_graphs { meta_info_def { tags: 'serve' } graph_def { node " +
                     NodeText("x", "Placeholder");
  for (const std::string& node : nodes) text += "node " + node;
  text += Cat(
      "library { ", functions, "} }\n", more, "signature_def { key: 'serving_default' value {\n",
      "inputs { key: 'x' value { name: 'x:0' dtype: DT_FLOAT tensor_shape ", ShapeText(input_shape),
      " } }\n", "outputs { key: 'y' value { name: 'y:0' dtype: DT_FLOAT } } } } }\n");
  std::string folder = ScratchFolder();
  Must(WriteFileAtomically(folder + "/saved_model.pbtxt", text));
  return folder;
}

absl::StatusOr<SourceGraph> TryInline(const std::string& folder, const ModelSelection& options) {
  FL_ASSIGN_OR_RETURN(const auto model, SavedModel::Open(folder));
  return InlineSignatures(*model, options);
}

absl::StatusOr<Model> TryConvert(const std::string& folder, const ConvertOptions& options) {
  Monitor monitor;
  FL_ASSIGN_OR_RETURN(PipelineResult result, RunPipeline(folder, options, nullptr, monitor));
  return std::move(result.model);
}

std::vector<double> ResultFor(const Model& model, float x) {
  return NumbersOf(RunModel(model, {Tensor::Scalar(x)})[0]);
}

std::string CopyOfTestModel(std::string_view name) {
  std::string folder = ScratchFolder() + "/model";
  std::filesystem::copy(TestData(Cat(name, "/model")), folder,
                        std::filesystem::copy_options::recursive);
  return folder;
}

std::string ContentOf(const std::string& path) {
  return std::string(Must(MappedFile::Open(path))->text());
}

}  // namespace flatlite::testing
