#include "passes/legalize/limits.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>

#include "graph/ops/elementwise.h"
#include "support/limits.h"

namespace flatlite {
namespace {

constexpr uint32_t TypeBit(DType dtype) { return uint32_t{1} << static_cast<int>(dtype); }

constexpr uint32_t kF32 = TypeBit(DType::kF32);
constexpr uint32_t kI8 = TypeBit(DType::kI8);
constexpr uint32_t kI16 = TypeBit(DType::kI16);
constexpr uint32_t kI32 = TypeBit(DType::kI32);
constexpr uint32_t kI64 = TypeBit(DType::kI64);
constexpr uint32_t kU8 = TypeBit(DType::kU8);
constexpr uint32_t kU32 = TypeBit(DType::kU32);
constexpr uint32_t kBool = TypeBit(DType::kBool);
constexpr uint32_t kText = TypeBit(DType::kString);
constexpr uint32_t kAnyType = UINT32_MAX;
constexpr uint32_t kWide = kF32 | kI32 | kI64;
constexpr uint32_t kBytes = kWide | kI8 | kU8;
constexpr uint32_t kPlain = kBytes | kI16;
constexpr uint32_t kMicroPlain = kF32 | kI32 | kI16 | kI8;

constexpr uint32_t kFirst = 0b1;
constexpr uint32_t kSecond = 0b10;
constexpr uint32_t kThird = 0b100;
constexpr uint32_t kEvery = UINT32_MAX;

struct KernelLimits {
  uint32_t types = 0;
  int max_rank = limits::kRank;
};

struct LimitsRow {
  std::initializer_list<std::string_view> operators;
  DataUse use;
  uint32_t data_operands;
  KernelLimits litert;
  KernelLimits micro;
};

// Measured, one operator at a time: what gives the right numbers in both TensorFlow 2.19.1 and
// LiteRT 2.4, with XNNPACK and without, and in TFLite Micro. XNNPACK fails above rank 6 rather than
// decline. Arithmetic on 8 and 16 bits is left out because those kernels expect quantized tensors.
std::map<std::string_view, std::pair<OperatorLimits, OperatorLimits>> MakeLimitsTable() {
  constexpr DataUse kComputes = DataUse::kComputes;
  constexpr DataUse kCompares = DataUse::kCompares;
  constexpr DataUse kMoves = DataUse::kMoves;
  // clang-format off
  const LimitsRow rows[] = {
      {{"abs"}, kComputes, kEvery, {kF32 | kI32, 6}, {kF32, 6}},
      {{"neg"}, kComputes, kEvery, {kWide, 6}, {kF32, 6}},
      {{"sign"}, kComputes, kEvery, {kF32 | kI32, 6}, {}},
      {{"exp", "log", "sin", "cos", "sqrt", "rsqrt", "square", "floor", "ceil", "round", "logistic",
        "tanh", "elu", "hard_swish", "clamp", "leaky_relu", "softmax", "log_softmax"},
       kComputes, kEvery, {kF32, 6}, {kF32, 6}},
      {{"gelu", "gelu_tanh"}, kComputes, kEvery, {kF32, 6}, {}},
      {{"erf", "erfc", "add_n"}, kComputes, kEvery, {}, {}},
      {{"logical_not"}, kComputes, kEvery, {kBool}, {kBool, 6}},
      {{"zeros_like"}, kMoves, kEvery, {kWide}, {kWide, 6}},
      {{"cast"}, kComputes, kEvery, {~TypeBit(DType::kU64)}, {kMicroPlain | kBool | kU32}},

      {{"add", "sub", "mul"}, kComputes, kEvery, {kWide, 6}, {kF32 | kI32, 5}},
      {{"div"}, kComputes, kEvery, {kF32 | kI32, 5}, {kF32 | kI32, 5}},
      {{"floor_div"}, kComputes, kEvery, {kF32 | kI32, 4}, {kF32, 4}},
      {{"floor_mod"}, kComputes, kEvery, {kWide, 4}, {kF32, 4}},
      {{"pow"}, kComputes, kEvery, {kF32 | kI32, 4}, {}},
      {{"maximum", "minimum"}, kCompares, kEvery, {kPlain, 5}, {kWide, 5}},
      {{"squared_difference"}, kComputes, kEvery, {kF32 | kI32, 4}, {kF32 | kI32, 4}},
      {{"atan2"}, kComputes, kEvery, {kF32, 6}, {}},
      {{"prelu", "l2_normalize"}, kComputes, kEvery, {kF32, 4}, {kF32, 4}},
      {{"equal", "not_equal"}, kCompares, kEvery, {kWide | kBool | kText, 4}, {kWide | kBool, 4}},
      {{"less", "less_equal", "greater", "greater_equal"},
       kCompares, kEvery, {kWide, 4}, {kWide, 4}},
      {{"logical_and", "logical_or"}, kComputes, kEvery, {kBool, 4}, {kBool, 4}},
      {{"bitwise_xor", "right_shift"}, kComputes, kEvery,
       {kI8 | kU8 | kI16 | TypeBit(DType::kU16) | kI32 | kU32, 4}, {}},
      {{"select"}, kMoves, kSecond | kThird, {kPlain | kBool | kU32, 5}, {kF32, 5}},
      {{"select_rows"}, kMoves, kSecond | kThird, {kPlain | kBool | kU32}, {}},

      {{"sum", "mean"}, kComputes, kFirst, {kWide, 6}, {kF32, 5}},
      {{"reduce_prod"}, kComputes, kFirst, {kWide, 6}, {}},
      {{"reduce_max", "reduce_min"}, kCompares, kFirst, {kWide, 6}, {kF32, 5}},
      {{"reduce_all"}, kComputes, kFirst, {kBool}, {kBool, 5}},
      {{"reduce_any"}, kComputes, kFirst, {kBool}, {}},
      {{"arg_max", "arg_min"}, kCompares, kFirst, {kF32 | kI32 | kI8 | kU8 | kBool}, {kF32 | kI8}},
      {{"bucketize"}, kCompares, kFirst, {kWide}, {}},
    {{"cumsum"}, kComputes, kFirst, {kWide}, {kF32}},
      {{"top_k", "unique"}, kCompares, kFirst, {kPlain}, {}},
      {{"segment_sum", "unsorted_segment_sum", "unsorted_segment_prod", "unsorted_segment_max",
        "unsorted_segment_min"},
       kComputes, kFirst, {kF32 | kI32}, {}},

      {{"shape", "reshape", "expand_dims", "squeeze"}, kMoves, kFirst, {kAnyType}, {~kText}},
      {{"broadcast_to"}, kMoves, kFirst, {~kText}, {~kText, 5}},
      {{"fill"}, kMoves, kSecond, {kWide | kI16 | kI8 | kBool | kText}, {}},
      {{"range"}, kComputes, kEvery, {kWide}, {}},
      {{"transpose"}, kMoves, kFirst, {kPlain | kBool, 6}, {kF32 | kI16 | kI8, 5}},
      {{"concat"}, kMoves, kEvery, {kPlain | kBool | kU32, 6}, {kMicroPlain | kI64 | kBool, 5}},
      {{"pack"}, kMoves, kEvery, {kPlain | kU32}, {kMicroPlain | kI64}},
      {{"unpack"}, kMoves, kFirst, {kMicroPlain | kU8 | kBool}, {kMicroPlain}},
      {{"split"}, kMoves, kSecond, {kPlain, 6}, {kMicroPlain}},
      {{"split_v"}, kMoves, kFirst, {kPlain}, {kMicroPlain}},
      {{"pad"}, kMoves, kFirst | kThird, {kPlain, 5}, {kMicroPlain, 5}},
      {{"mirror_pad"}, kMoves, kFirst, {kPlain}, {kF32 | kI8}},
      {{"tile"}, kMoves, kFirst, {kBytes | kBool | kText}, {}},
      {{"reverse"}, kMoves, kFirst, {kPlain | kBool}, {kPlain | kBool, 6}},
      {{"reverse_sequence"}, kMoves, kFirst, {kWide | kU8 | kI16}, {}},
      {{"space_to_depth", "depth_to_space"}, kMoves, kFirst, {kBytes}, {kF32 | kI8}},
      {{"space_to_batch", "batch_to_space"}, kMoves, kFirst, {kPlain, 4}, {kF32 | kI8, 4}},
      {{"slice"}, kMoves, kFirst, {kPlain | kBool | kU32 | kText, 5}, {kMicroPlain | kBool, 5}},
      {{"strided_slice"},
       kMoves, kFirst, {kPlain | kBool | kU32 | kText, 5}, {kMicroPlain | kBool, 4}},
      {{"gather", "gather_nd"}, kMoves, kFirst, {kPlain | kBool | kText}, {kF32 | kI8}},
      {{"scatter_nd"}, kComputes, kSecond, {kBytes | kBool}, {}},
      {{"dynamic_update_slice"}, kMoves, kFirst | kSecond, {kWide | kI8 | kBool}, {kMicroPlain, 6}},
      {{"one_hot"}, kMoves, 0b1100, {kBytes | kBool}, {}},
      {{"where"}, kCompares, kFirst, {kBytes | kBool | kU32}, {}},
      {{"sparse_to_dense"}, kMoves, 0b1100, {kBytes, 4}, {}},
      {{"matrix_diag", "matrix_set_diag"}, kMoves, kEvery, {kPlain}, {}},

      {{"conv2d", "depthwise_conv2d", "fully_connected"}, kComputes, kFirst, {kF32, 6}, {kF32, 6}},
      {{"transpose_conv2d"}, kComputes, kThird, {kF32}, {kF32}},
      {{"conv3d", "local_response_norm", "rfft2d"}, kComputes, kFirst, {kF32}, {}},
      {{"transpose_conv3d"}, kComputes, kThird, {kF32}, {}},
      {{"batch_matmul"}, kComputes, kEvery, {kF32, 5}, {kF32, 5}},
      {{"max_pool2d"}, kCompares, kFirst, {kF32}, {kF32}},
      {{"average_pool2d", "l2_pool2d", "resize_bilinear"}, kComputes, kFirst, {kF32}, {kF32}},
      {{"resize_nearest"}, kMoves, kFirst, {kF32 | kI16 | kI8 | kU8}, {kF32 | kI16 | kI8}},

      {{"if", "while", "call_once", "var_handle", "read_variable", "assign_variable", "quantize",
        "dequantize", "fake_quant", "embedding_lookup", "broadcast_shapes"},
       kComputes, kEvery, {kAnyType}, {kAnyType}},
      {{"real", "imag", "complex_abs", "bitcast", "rank", "non_max_suppression", "random_uniform",
        "random_normal", "multinomial", "hash_table", "table_find", "table_import", "table_size"},
       kComputes, kEvery, {kAnyType}, {}},
  };
  // clang-format on
  std::map<std::string_view, std::pair<OperatorLimits, OperatorLimits>> table;
  for (const LimitsRow& row : rows) {
    for (const std::string_view name : row.operators) {
      table[name] = {{row.use, row.data_operands, row.litert.types, row.litert.max_rank},
                     {row.use, row.data_operands, row.micro.types, row.micro.max_rank}};
    }
  }
  return table;
}

}  // namespace

OperatorLimits LimitsOf(const Op& op, Target target) {
  static const auto table = MakeLimitsTable();
  const auto found = table.find(op.name());
  if (found == table.end()) return {.data_operands = kEvery, .max_rank = limits::kRank};
  return target == Target::kMicro ? found->second.second : found->second.first;
}

std::optional<DType> MissingType(const Node& node, Target target) {
  const OperatorLimits limits = LimitsOf(node.op(), target);
  for (int i = 0; i < node.input_count(); ++i) {
    if (limits.IsData(i) && !limits.Takes(node.input(i)->dtype())) return node.input(i)->dtype();
  }
  const auto* cast = node.As<ops::Cast>();
  return cast != nullptr && !limits.Takes(cast->to) ? std::optional(cast->to) : std::nullopt;
}

int RankOfNode(const Node& node) {
  int rank = 0;
  for (const Value* input : node.inputs()) rank = std::max(rank, input->rank());
  for (const Value* output : node.outputs()) rank = std::max(rank, output->rank());
  return rank;
}

}  // namespace flatlite
