// Operations on the bits of integers.
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/elementwise.h"
#include "graph/compose/bits.h"

namespace flatlite::importer {

Operations BitwiseOperations() {
  return {
      {"BitwiseXor", 2, AsFormula(BitXor)},
      {"BitwiseAnd", 2, AsFormula(BitAnd)},
      {"BitwiseOr", 2, AsFormula(BitOr)},
      {"Invert", 1, AsFormula(BitNot)},
      {"LeftShift", 2, [](NodeImporter& in) { return ShiftedLeft(in.Input(0), in.IndexInput(1)); }},
      {"RightShift", 2, AsFormula(ShiftedRight)},
      {"PopulationCount", 1, AsFormula([](Expr x) { return CastTo(CountOfOnes(x), DType::kU8); })},
  };
}

}  // namespace flatlite::importer
