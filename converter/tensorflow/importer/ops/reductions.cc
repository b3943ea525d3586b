// Operations that combine or rank the elements along axes.
#include <algorithm>

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/elementwise.h"
#include "converter/tensorflow/importer/ops/wide_reshape.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/formulas.h"
#include "graph/compose/scanning.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"

namespace flatlite::importer {
namespace {

Expr ReduceAsGiven(NodeImporter& in, ops::Reduce::Kind kind, Value* x) {
  const Expr axes = ReshapeTo(in, in.IndexInput(1), {-1});
  if (axes->dim(0) == Dim(0)) return in(x);
  return in(in.Emit(ops::Reduce{kind, in.BoolAttr("keep_dims", false)}, {x, axes}));
}

Handler AsReduction(ops::Reduce::Kind kind) {
  return [kind](NodeImporter& in) { return ReduceAsGiven(in, kind, in.Input(0)); };
}

// One axis at a time, as the middle one of three.
Results ImportSum(NodeImporter& in) {
  const auto* wide = in.imported()[0].As<WideReshape>();
  if (wide == nullptr) return ReduceAsGiven(in, ops::Reduce::kSum, in.Input(0));
  const auto rank = static_cast<int>(wide->sizes->dim(0).number());
  std::vector<bool> is_summed(rank);
  for (const int64_t axis : in.KnownInts(1, "axes")) is_summed[CheckedAxis(in, axis, rank)] = true;
  Value* x = wide->elements;
  Values kept;
  Expr ahead = in(in.Int(1));
  for (int axis = 0; axis < rank && in.ok(); ++axis) {
    Value* size = in.IndexAxis(wide->sizes, 0, axis);
    if (!is_summed[axis]) {
      kept.push_back(size);
      ahead = ahead * size;
      continue;
    }
    if (size->Numbers() != Ints{1})
      x = in.Reduce(ops::Reduce::kSum, in.Reshape(x, in.Pack({ahead, size, in.Int(-1)})), {1});
    if (in.BoolAttr("keep_dims", false)) kept.push_back(in.Int(1));
  }
  const std::optional<Dims> sizes = wide->sizes->Elements();
  if (sizes && std::ranges::count(*sizes, Dim(-1)) > 0)
    return Refuse(in, "a shape of more than 8 axes may hold no -1");
  return kept.empty() ? in.Reshape(x, Ints{}) : in.Reshape(x, in.Pack(kept));
}

Results ImportEuclideanNorm(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr sum = ReduceAsGiven(in, ops::Reduce::kSum, x * x);
  return CastTo(Sqrt(CastTo(sum, DType::kF32)), x->dtype());
}

Handler AsArgReduction(ops::ArgReduce::Kind kind) {
  return [kind](NodeImporter& in) {
    const DType result = in.TypeAttr("output_type", DType::kI64);
    const ops::ArgReduce op{kind, IsIndex(result) ? result : DType::kI32};
    return in.Cast(in.Emit(op, {in.Input(0), AsScalar(in, in.IndexInput(1))}), result);
  };
}

Results ImportCumsum(NodeImporter& in) {
  const ops::Cumsum op{in.BoolAttr("exclusive", false), in.BoolAttr("reverse", false)};
  return in.Emit(op, {in.Input(0), AsScalar(in, in.IndexInput(1))});
}

Expr ScanAsGiven(NodeImporter& in, Expr (*combine)(Expr, Expr), double neutral) {
  const Expr x = in.Input(0);
  const int axis = CheckedAxis(in, in.KnownInt(1, "axis"), KnownRank(in, x));
  const ops::Cumsum how{in.BoolAttr("exclusive", false), in.BoolAttr("reverse", false)};
  const Tensor* start = in.Cast(in.Scalar(neutral), x->dtype())->constant();
  if (start == nullptr) return Refuse(in, "it does not take ", NumpyName(x->dtype()));
  return Scan(in, x, axis, combine, *start, how);
}

Results ImportCumprod(NodeImporter& in) {
  return ScanAsGiven(
      in, [](Expr a, Expr b) { return a * b; }, 1);
}

Expr LogOfSummedExps(Expr a, Expr b) {
  const Expr larger = Max(a, b);
  const Expr sum = larger + Log1p(Exp(Min(a, b) - larger));
  return Where(Abs(larger) < kInfinity, sum, larger);
}

Values LargestAlongLastAxis(NodeImporter& in, Value* x, Value* count) {
  return in.EmitAll(ops::TopK{}, {x, count}, 2);
}

Results ImportTopK(NodeImporter& in) {
  Value* count = in.input_count() == 2 ? AsScalar(in, in.IndexInput(1)) : in.Int(in.IntAttr("k"));
  const Values top = LargestAlongLastAxis(in, in.Input(0), count);
  return Values{top[0], in.Cast(top[1], in.TypeAttr("index_type", DType::kI32))};
}

Results ImportApproxTopK(NodeImporter& in) {
  if (!in.BoolAttr("aggregate_to_topk", true)) return Refuse(in, "set aggregate_to_topk");
  const int last = KnownRank(in, in.Input(0)) - 1;
  const int axis = CheckedAxis(in, in.IntAttr("reduction_dimension", -1), last + 1);
  const bool largest = in.BoolAttr("is_max_k", true);
  const Expr x = MoveAxis(in, in.Input(0), axis, last);
  const Values top = LargestAlongLastAxis(in, largest ? x : -x, in.Int(in.IntAttr("k")));
  return Values{MoveAxis(in, largest ? in(top[0]) : -in(top[0]), last, axis),
                MoveAxis(in, top[1], last, axis)};
}

Results ImportNthElement(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr n = AsScalar(in, in.IndexInput(1));
  const int last = KnownRank(in, x) - 1;
  const Expr count = in.BoolAttr("reverse", false) ? n + 1 : SizeAlong(in, x, last) - n;
  return in.IndexAxis(LargestAlongLastAxis(in, x, count)[0], last, -1);
}

// A target out of range, or a row that is not finite, is never among the top.
Results ImportInTopK(NodeImporter& in) {
  const Expr scores = in.Input(0);
  const Expr targets = in.SaturatedIndexInput(1);
  Value* count = in.input_count() == 3 ? in.IndexInput(2) : in(in.Int(in.IntAttr("k")));
  const Expr valid = Min(Max(targets, 0), SizeAlong(in, scores, 1) - 1);
  Value* own = in.Emit(ops::Gather{1, 1}, {scores, in.ExpandDims(valid, 1)});
  const Expr better = SumOver(in, CastTo(scores > own, DType::kI32), {1});
  Value* finite = in.Reduce(ops::Reduce::kAll, Abs(scores) < kInfinity, {1});
  return And(And(better < count, finite), Equal(valid, targets));
}

Results ImportUnique(NodeImporter& in) {
  const Expr x = in.Input(0);
  if (in.input_count() == 2 && (in.KnownInts(1, "axis").size() > 1 || x->rank() != 1)) {
    return Refuse(in, "it takes only vectors");
  }
  const DType index_type = in.TypeAttr("out_idx", DType::kI32);
  Values results = in.EmitAll(ops::Unique{DType::kI32}, {x}, 2);
  Value* counts = in.Emit(ops::UnsortedSegment{},
                          {FilledLike(in, results[1], 1), results[1], in.DimOf(results[0], 0)});
  return Values{results[0], in.Cast(results[1], index_type), in.Cast(counts, index_type)};
}

// Counts, for each value, the sorted elements that stand before it.
Handler AsSortedSearch(ops::Binary::Kind before) {
  return [before](NodeImporter& in) {
    const Expr sorted = in(in.ExpandDims(in.Input(0), 1));
    const Expr values = in(in.ExpandDims(in.Input(1), 2));
    const Expr count = SumOver(in, CastTo(Combine(before, sorted, values), DType::kI32), {2});
    return CastTo(count, in.TypeAttr("out_type", DType::kI32));
  };
}

}  // namespace

Operations ReductionOperations() {
  constexpr std::string_view kScan = "A constant axis. An unknown length makes a loop.";
  return {
      {"Sum", 2, ImportSum},
      {"Mean", 2, AsReduction(ops::Reduce::kMean)},
      {"Prod", 2, AsReduction(ops::Reduce::kProd)},
      {"Max", 2, AsReduction(ops::Reduce::kMax)},
      {"Min", 2, AsReduction(ops::Reduce::kMin)},
      {"Any", 2, AsReduction(ops::Reduce::kAny)},
      {"All", 2, AsReduction(ops::Reduce::kAll)},
      {"EuclideanNorm", 2, ImportEuclideanNorm},
      {"ArgMax", 2, AsArgReduction(ops::ArgReduce::kMax)},
      {"ArgMin", 2, AsArgReduction(ops::ArgReduce::kMin)},
      {"Cumsum", 2, ImportCumsum},
      {"Cumprod", 2, ImportCumprod, kScan},
      {"CumulativeLogsumexp", 2,
       [](NodeImporter& in) { return ScanAsGiven(in, LogOfSummedExps, -kInfinity); }, kScan},
      {"TopK", 1, ImportTopK},
      {"TopKV2", 2, ImportTopK},
      {"ApproxTopK", 1, ImportApproxTopK, "Exact."},
      {"NthElement", 2, ImportNthElement},
      {"InTopK", 2, ImportInTopK},
      {"InTopKV2", 3, ImportInTopK},
      {"Unique", 1, ImportUnique},
      {"UniqueV2", 2, ImportUnique, "Vectors."},
      {"UniqueWithCounts", 1, ImportUnique},
      {"UniqueWithCountsV2", 2, ImportUnique, "Vectors."},
      {"LowerBound", 2, AsSortedSearch(ops::Binary::kLess)},
      {"UpperBound", 2, AsSortedSearch(ops::Binary::kLessEqual)},
  };
}

}  // namespace flatlite::importer
