// The table of what a target runs.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string_view>

#include "graph/model.h"
#include "support/limits.h"

namespace flatlite {

using TypeSet = uint32_t;     // A bit for each DType.
using OperandSet = uint32_t;  // A bit for each operand. The last stands for all later ones too.

constexpr TypeSet TypeBit(DType dtype) { return TypeSet{1} << static_cast<int>(dtype); }
constexpr bool HasBit(uint32_t set, int bit) { return ((set >> (bit < 31 ? bit : 31)) & 1) != 0; }

struct KernelLimits {
  TypeSet types = 0;             // Of its data. None if the target lacks the operator.
  int max_rank = limits::kRank;  // Of any operand or result.
  TypeSet quantized = 0;         // Of its data, where that has a scale and a zero point.
  OperandSet int64_indices = 0;  // All other indices must be int32.
  bool is_slow_quantized = false;
  bool needs_symmetric_factor = false;  // Whether its second operand may have no zero point.

  bool Takes(DType dtype) const { return (types & TypeBit(dtype)) != 0; }
  bool TakesQuantized(DType dtype) const { return (quantized & TypeBit(dtype)) != 0; }
};

struct KernelRow {
  std::initializer_list<std::string_view> operators;  // As the text form names them.
  KernelLimits kernel;
};

using KernelTable = std::map<std::string_view, KernelLimits>;
KernelTable TableOf(std::initializer_list<KernelRow> rows);

// Short words for the rows of a table.
namespace kernel_words {
inline constexpr TypeSet kF32 = TypeBit(DType::kF32);
inline constexpr TypeSet kI8 = TypeBit(DType::kI8);
inline constexpr TypeSet kI16 = TypeBit(DType::kI16);
inline constexpr TypeSet kI32 = TypeBit(DType::kI32);
inline constexpr TypeSet kI64 = TypeBit(DType::kI64);
inline constexpr TypeSet kU8 = TypeBit(DType::kU8);
inline constexpr TypeSet kU32 = TypeBit(DType::kU32);
inline constexpr TypeSet kBool = TypeBit(DType::kBool);
inline constexpr TypeSet kText = TypeBit(DType::kString);
inline constexpr TypeSet kAnyType = UINT32_MAX;
inline constexpr TypeSet kI8And16 = kI8 | kI16;
inline constexpr TypeSet kWide = kF32 | kI32 | kI64;
inline constexpr TypeSet kUpTo32 = kF32 | kI32 | kI8And16;

inline constexpr int kAnyRank = limits::kRank;

inline constexpr OperandSet kFirst = 0b1;
inline constexpr OperandSet kSecond = 0b10;
inline constexpr OperandSet kThird = 0b100;
inline constexpr OperandSet kFourth = 0b1000;
inline constexpr OperandSet kEvery = UINT32_MAX;
}  // namespace kernel_words

// Which operands of an operator are its data, on any target. The others are indices, sizes,
// conditions, weights and biases.
struct DataOperands {
  // What the operator does with its data. This decides which types can replace one that the kernel
  // lacks.
  enum Use : uint8_t {
    kComputes,  // A wider integer.
    kCompares,  // Any type that holds every value.
    kMoves,     // Also any type of the same size.
  };

  Use use = kComputes;
  OperandSet operands = kernel_words::kEvery;

  static DataOperands Of(const Op& op);
  bool Has(int operand) const { return HasBit(operands, operand); }
};

// The highest rank among the node's operands and results.
int RankOfNode(const Node& node);

bool HasStaticResults(const Node& node);
// Whether every operand that is not data is a constant, as axes, bounds and weights mostly are.
bool HasConstantParameters(const Node& node);

}  // namespace flatlite
