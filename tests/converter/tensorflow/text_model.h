// Writes small SavedModels in the text format, and takes them through the converter.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "converter/pipeline.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite::testing {

using Names = std::vector<std::string>;

inline constexpr absl::StatusCode kDamaged = absl::StatusCode::kDataLoss;
inline constexpr absl::StatusCode kWrongUsage = absl::StatusCode::kInvalidArgument;
inline constexpr absl::StatusCode kUnsupported = absl::StatusCode::kUnimplemented;

// `value` is an AttrValue, such as "i: 3".
std::string Attr(std::string_view name, std::string_view value);
std::string ShapeText(const Ints& dims);

// Each gives a NodeDef. `type` is as in "FLOAT", and `values` as in "float_val: [1, 2]".
std::string NodeText(std::string_view name, std::string_view op, const Names& inputs = {},
                     std::string_view attributes = "");
std::string ConstText(std::string_view name, std::string_view type, const Ints& dims,
                      std::string_view values);
std::string FloatText(std::string_view name, float number);
std::string IntText(std::string_view name, int number);
std::string CallText(std::string_view name, std::string_view callee, std::string_view argument);
std::string IfText(std::string_view name, const Names& inputs, std::string_view then_branch,
                   std::string_view else_branch);

// A model whose signature feeds the placeholder "x" and fetches the node "y".
struct TextModel {
  Names nodes;
  Ints input_shape;
  std::string functions;
  std::string more;  // Other fields of its MetaGraphDef.

  // Its one parameter is "x", and its result is the node "y".
  void AddFunction(std::string_view name, const Names& function_nodes);
  // The node that TensorFlow runs once the model is loaded.
  void SetInitializer(std::string_view node);

  // Into a new folder, which it returns.
  std::string Write() const;
};

absl::StatusOr<SourceGraph> TryInline(const std::string& folder,
                                      const ModelSelection& options = {});
absl::StatusOr<Model> TryConvert(const std::string& folder, const ConvertOptions& options = {});

// The first output of the default signature, for an input that is a float32 scalar.
std::vector<double> ResultFor(const Model& model, float x);

// A copy of the model in that folder of testdata/.
std::string CopyOfTestModel(std::string_view name);
std::string ContentOf(const std::string& path);

}  // namespace flatlite::testing
