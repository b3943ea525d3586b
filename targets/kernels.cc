#include "targets/kernels.h"

#include <algorithm>
#include <utility>

#include "graph/compose/matching.h"

namespace flatlite {
namespace {

// An operator without a row computes with every operand.
std::map<std::string_view, DataOperands> DataOperandsByName() {
  using namespace kernel_words;  // NOLINT(google-build-using-namespace)
  using enum DataOperands::Use;
  // clang-format off
  const struct { DataOperands data; std::initializer_list<std::string_view> operators; } rows[] = {
      {{kComputes, kFirst},
       {"sum", "mean", "reduce_prod", "reduce_all", "reduce_any", "cumsum", "segment_sum",
        "unsorted_segment_sum", "unsorted_segment_prod", "unsorted_segment_max",
        "unsorted_segment_min", "conv2d", "depthwise_conv2d", "fully_connected", "conv3d",
        "local_response_norm", "rfft2d", "average_pool2d", "l2_pool2d", "resize_bilinear",
        "lstm", "svdf"}},
      {{kComputes, kSecond}, {"scatter_nd"}},
      {{kComputes, kThird}, {"transpose_conv2d", "transpose_conv3d"}},
      {{kCompares, kEvery},
       {"maximum", "minimum", "equal", "not_equal", "less", "less_equal", "greater",
        "greater_equal"}},
      {{kCompares, kFirst},
       {"reduce_max", "reduce_min", "arg_max", "arg_min", "bucketize", "top_k", "unique", "where",
        "max_pool2d"}},
      {{kMoves, kEvery}, {"zeros_like", "concat", "pack", "matrix_diag", "matrix_set_diag"}},
      {{kMoves, kFirst},
       {"shape", "reshape", "expand_dims", "squeeze", "broadcast_to", "transpose", "unpack",
        "split_v", "mirror_pad", "tile", "reverse", "reverse_sequence", "space_to_depth",
        "depth_to_space", "space_to_batch", "batch_to_space", "slice", "strided_slice", "gather",
        "gather_nd", "resize_nearest"}},
      {{kMoves, kSecond}, {"fill", "split"}},
      {{kMoves, kFirst | kSecond}, {"dynamic_update_slice"}},
      {{kMoves, kFirst | kThird}, {"pad"}},
      {{kMoves, kSecond | kThird}, {"select", "select_rows"}},
      {{kMoves, kThird | kFourth}, {"one_hot", "sparse_to_dense"}},
  };
  // clang-format on
  std::map<std::string_view, DataOperands> table;
  for (const auto& row : rows) {
    for (const std::string_view name : row.operators) table[name] = row.data;
  }
  return table;
}

}  // namespace

KernelTable TableOf(std::initializer_list<KernelRow> rows) {
  KernelTable table;
  for (const KernelRow& row : rows) {
    for (const std::string_view name : row.operators) table[name] = row.kernel;
  }
  return table;
}

DataOperands DataOperands::Of(const Op& op) {
  static const auto table = DataOperandsByName();
  const auto found = table.find(op.name());
  return found != table.end() ? found->second : DataOperands{};
}

int RankOfNode(const Node& node) {
  int rank = 0;
  for (const Value* input : node.inputs()) rank = std::max(rank, input->rank());
  for (const Value* output : node.outputs()) rank = std::max(rank, output->rank());
  return rank;
}

bool HasStaticResults(const Node& node) {
  return std::ranges::all_of(node.outputs(), [](const Value* x) { return x->shape().is_static(); });
}

bool HasConstantParameters(const Node& node) {
  const DataOperands data = DataOperands::Of(node.op());
  for (int i = 0; i < node.input_count(); ++i) {
    if (!data.Has(i) && !IsWeight(node.input(i))) return false;
  }
  return true;
}

}  // namespace flatlite
