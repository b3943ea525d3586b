#include "converter/tensorflow/importer/precision/digits.h"

#include <unordered_map>

#include "converter/tensorflow/importer/neighbours.h"

namespace flatlite::importer {

Digits DigitsOf(const SourceNode& node) {
  static const auto* const by_name = [] {
    auto* table = new std::unordered_map<std::string_view, Digits>;
    const auto add = [&](Digits digits, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) table->emplace(name, digits);
    };
    add(Digits::kMoved,
        {"BroadcastTo", "ConcatV2",  "EnsureShape",  "ExpandDims", "Fill",      "Gather",
         "GatherNd",    "GatherV2",  "MirrorPad",    "Pack",       "Pad",       "PadV2",
         "Reshape",     "ReverseV2", "Select",       "SelectV2",   "Slice",     "Split",
         "SplitV",      "Squeeze",   "StridedSlice", "Tile",       "Transpose", "Unpack"});
    add(Digits::kPicked, {"Abs", "ClipByValue", "Max", "Maximum", "MaxPool", "Min", "Minimum",
                          "Neg", "OnesLike", "Relu", "Relu6", "ZerosLike"});
    add(Digits::kRounded, {"Add", "AddV2", "BiasAdd", "Div", "DivNoNan", "Mul", "RealDiv",
                           "Reciprocal", "Sqrt", "Square", "Sub"});
    add(Digits::kStepped, {"Bucketize",
                           "Ceil",
                           "Equal",
                           "Floor",
                           "FloorDiv",
                           "FloorMod",
                           "Greater",
                           "GreaterEqual",
                           "HistogramFixedWidth",
                           "Less",
                           "LessEqual",
                           "ListDiff",
                           "LowerBound",
                           "Mod",
                           "NotEqual",
                           "Rint",
                           "Round",
                           "Sign",
                           "TruncateDiv",
                           "TruncateMod",
                           "Unique",
                           "UniqueV2",
                           "UniqueWithCounts",
                           "UniqueWithCountsV2",
                           "UpperBound",
                           "Where"});
    add(Digits::kRanked, {"ArgMax", "ArgMin", "TopK", "TopKV2"});
    add(Digits::kMixed, {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Conv2D", "Conv3D",
                         "DepthwiseConv2dNative", "Einsum", "LogSoftmax", "MatMul", "Softmax"});
    return table;
  }();
  if (node.op == "Cast") {
    const DType to = DeclaredType(node, "DstT").value_or(DType::kF32);
    return IsInteger(to) || to == DType::kBool ? Digits::kStepped : Digits::kRounded;
  }
  const auto found = by_name->find(node.op);
  return found == by_name->end() ? Digits::kOther : found->second;
}

}  // namespace flatlite::importer
