// One TensorFlow node while it is imported: its inputs, its attributes, and a builder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "converter/tensorflow/importer/imported.h"
#include "converter/tensorflow/source_graph.h"
#include "graph/compose/requirements.h"
#include "graph/compose/widening.h"

namespace flatlite::importer {

class ModelImporter;

// As with any Builder, the first failure is kept and later calls return placeholders, so check ok()
// only before indexing or looping by something that was read. An Unsupported failure joins the list
// of refusals, if the node's results turn out to matter. Any other stops the import at once.
// Neither need name the node.
class NodeImporter : public Builder {
 public:
  // With a `real` type of float64, nothing is widened to float32, and nothing is folded.
  NodeImporter(ModelImporter& parent, Function& function, const SourceNode& node, Results inputs,
               DType real = DType::kF32);

  ModelImporter& parent() const { return *parent_; }
  const SourceNode& node() const { return *node_; }
  Expr operator()(Value* value) { return {*this, value}; }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  // As they are, for passing on.
  const Results& imported() const { return inputs_; }
  // Fails unless it is a plain value. One that is blocked blocks this node's results too.
  Expr ValueOf(const Imported& imported);
  Expr Input(int index);
  // The inputs in [first, end).
  Values Inputs(int first, int end);
  // A real input has an imaginary part of zero.
  Complex ComplexInput(int index);
  // A shape, an axis or the like, as int32.
  Expr IndexInput(int index);
  // The same where any index is valid, so that one beyond int32 must not wrap around.
  Expr SaturatedIndexInput(int index);

  // These refuse an input that is not known while converting. `what` is its name for the user.
  Ints KnownInts(int index, std::string_view what);
  int KnownInt(int index, std::string_view what);
  std::vector<double> KnownNumbers(int index, std::string_view what);

  // Each of these fails on an attribute of the wrong type, or a missing one without a fallback.
  int IntAttr(std::string_view name, std::optional<int> fallback = std::nullopt);
  bool BoolAttr(std::string_view name, bool fallback);
  float FloatAttr(std::string_view name, std::optional<float> fallback = std::nullopt);
  Ints IntsAttr(std::string_view name, std::optional<Ints> fallback = std::nullopt);
  std::string StringAttr(std::string_view name,
                         std::optional<std::string_view> fallback = std::nullopt);
  // The position of its text among `words`. The first is the default, if `optional`.
  int ChoiceAttr(std::string_view name, const std::vector<std::string_view>& words,
                 bool optional = true);
  // Widened: every floating-point type is float32.
  DType TypeAttr(std::string_view name, std::optional<DType> fallback = std::nullopt);
  // Null if it is missing.
  const SourceAttribute* FindAttr(std::string_view name) const;

  // The obstacles that ValueOf met.
  const std::vector<int>& obstacles_met() const { return obstacles_met_; }

 private:
  // The attribute if it holds exactly one of `items`; else null, having failed if need be.
  template <class T>
  const T* SingleAttr(std::string_view name, std::vector<T> SourceAttribute::*items,
                      std::string_view kind, bool optional);

  ModelImporter* parent_;
  const SourceNode* node_;
  Results inputs_;
  DType real_;
  std::vector<int> obstacles_met_;
};

// A constant as it is computed with: widened, or as a complex pair.
Imported ImportConstant(Builder& builder, const Tensor& tensor);

}  // namespace flatlite::importer
