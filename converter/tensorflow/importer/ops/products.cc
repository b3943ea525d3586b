// Matrix products and Einstein sums.
#include "graph/compose/products.h"

#include <algorithm>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/integer_sums.h"
#include "graph/compose/axes.h"
#include "graph/ops/reduction.h"

namespace flatlite::importer {
namespace {

Results ImportMatMul(NodeImporter& in) {
  const Expr a = in.Input(0);
  const Expr b = in.Input(1);
  ExpectRank(in, a, 2, "first operand");
  ExpectRank(in, b, 2, "second operand");
  const bool transpose_a = in.BoolAttr("transpose_a", false);
  const bool transpose_b = in.BoolAttr("transpose_b", false);
  return MultiplyMatrices(in, a, b, transpose_a, transpose_b, AllowedSums(in));
}

Results ImportBatchMatMul(NodeImporter& in) {
  Expr a = in.Input(0);
  Expr b = in.Input(1);
  const DType result = in.TypeAttr("Tout", a->dtype());
  a = CastTo(a, result);
  b = CastTo(b, result);
  return MultiplyMatrices(in, a, b, in.BoolAttr("adj_x", false), in.BoolAttr("adj_y", false),
                          AllowedSums(in));
}

Results ImportSparseTimesDense(NodeImporter& in) {
  const bool adjoint = in.BoolAttr("adjoint_a", false);
  const Expr indices = in.IndexInput(0);
  const Expr dense = in.BoolAttr("adjoint_b", false) ? SwapLastAxes(in, in.Input(3)) : in.Input(3);
  const Expr terms = in(in.Gather(dense, in.IndexAxis(indices, 1, adjoint ? 0 : 1))) *
                     AlongAxis(in, in.Input(1), 1);
  return in.Emit(ops::UnsortedSegment{}, {terms, in.IndexAxis(indices, 1, adjoint ? 1 : 0),
                                          in.IndexAxis(in.IndexInput(2), 0, adjoint ? 1 : 0)});
}

// A letter is its own label. The axes of an ellipsis are -1, -2 and so on, from its end.
Ints ParseLabels(NodeImporter& in, std::string_view text, int ellipsis_rank) {
  Ints labels;
  const size_t ellipsis = text.find("...");
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == ellipsis) {
      for (int axis = -ellipsis_rank; axis < 0; ++axis) labels.push_back(axis);
      i += 2;
    } else if (text[i] == '.' || text[i] == ',') {
      Reject(in, "its equation has the malformed term ", Quoted(text));
    } else {
      labels.push_back(static_cast<unsigned char>(text[i]));
    }
  }
  return labels;
}

Labelled LabelOperand(NodeImporter& in, Value* x, std::string_view term, int& ellipsis_rank) {
  int rank = 0;
  if (term.find("...") != std::string_view::npos) {
    rank = std::max(KnownRank(in, x) - static_cast<int>(term.size() - 3), 0);
  }
  ellipsis_rank = std::max(ellipsis_rank, rank);
  Labelled operand{x, ParseLabels(in, term, rank)};
  if (!ExpectRank(in, x, static_cast<int>(operand.labels.size()), "operand")) return {x, {}};
  return TakeDiagonals(in, operand);
}

Results ImportEinsum(NodeImporter& in) {
  constexpr size_t kLongestEquation = 64;
  std::string equation = in.StringAttr("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const size_t comma = equation.find(',');
  const bool is_product = in.input_count() == 2;
  if (arrow == std::string::npos || equation.size() > kLongestEquation ||
      (comma < arrow) != is_product) {
    return Reject(in, "its equation ", Quoted(equation), " does not fit its inputs");
  }
  const std::string_view terms = std::string_view(equation).substr(0, arrow);
  int ellipsis_rank = 0;
  const Labelled a = LabelOperand(in, in.Input(0), terms.substr(0, comma), ellipsis_rank);
  const Labelled b = is_product
                         ? LabelOperand(in, in.Input(1), terms.substr(comma + 1), ellipsis_rank)
                         : Labelled{};
  const Ints result = ParseLabels(in, std::string_view(equation).substr(arrow + 2), ellipsis_rank);
  for (const int64_t label : result) {
    if (std::count(result.begin(), result.end(), label) > 1) {
      return Refuse(in, "its result repeats a label: use tf.linalg.diag");
    }
    if (!HasLabel(a.labels, label) && !HasLabel(b.labels, label)) {
      return Reject(in, "the result of ", Quoted(equation), " has a label of its own");
    }
  }
  if (!in.ok()) return a.value;
  return is_product ? Contract(in, a, b, result, AllowedSums(in)) : Contract(in, a, result);
}

}  // namespace

Operations ProductOperations() {
  return {
      {"MatMul", 2, ImportMatMul},
      {"SparseMatMul", 2, ImportMatMul},
      {"BatchMatMul", 2, ImportBatchMatMul},
      {"BatchMatMulV2", 2, ImportBatchMatMul},
      {"BatchMatMulV3", 2, ImportBatchMatMul},
      {"Einsum", {1, 2}, ImportEinsum, "No label may stand twice in the result."},
      {"SparseTensorDenseMatMul", 4, ImportSparseTimesDense},
  };
}

}  // namespace flatlite::importer
