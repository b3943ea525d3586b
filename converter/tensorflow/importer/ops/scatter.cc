// Operations that place or combine elements by index.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/indexing.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/scattering.h"
#include "graph/compose/sizes.h"
#include "graph/ops/buckets.h"
#include "graph/ops/indexing.h"

namespace flatlite::importer {
namespace {

// One more than the largest id, and zero if there is none.
Expr SegmentCount(NodeImporter& in, Value* ids) {
  return Max(in(in.Reduce(ops::Reduce::kMax, ids, {0})), -1) + 1;
}

RowScatter AsRowScatter(NodeImporter& in, Value* x, Value* indices, Value* updates) {
  const int rank = KnownRank(in, x);
  const int64_t depth = KnownDim(in, indices, -1);
  if (depth > rank) Reject(in, "its indices address ", depth, " axes of ", rank);
  const Sizes addressed = SizesOf(in, x, 0, in.ok() ? static_cast<int>(depth) : 0);
  const Expr width = ProductOf(in, SizesOf(in, x, static_cast<int>(addressed.size()), rank));
  Sizes steps;
  for (auto next = addressed.begin(); next != addressed.end();) {
    steps.emplace_back(ProductOf(in, Sizes(++next, addressed.end())));
  }
  Expr targets = SumOver(in, in(indices)*VectorOf(in, steps), {-1});
  if (IgnoresBadIndices(in))
    targets = Where(AreWithin(in, in(indices), in.ShapeOf(x)), targets, -1);
  return {ReshapeTo(in, x, {ProductOf(in, addressed), width}), ReshapeTo(in, updates, {-1, width}),
          ReshapeTo(in, targets, {-1})};
}

Expr PlacesInput(NodeImporter& in, int index) {
  return IgnoresBadIndices(in) ? in.SaturatedIndexInput(index) : in.IndexInput(index);
}

Results ImportScatterUpdate(NodeImporter& in) {
  const Expr x = in.Input(0);
  const RowScatter scatter = AsRowScatter(in, x, PlacesInput(in, 1), in.Input(2));
  return in.Reshape(ReplaceRows(in, scatter), in.ShapeOf(x));
}

Handler AsScatterExtreme(SegmentKind kind) {
  return [kind](NodeImporter& in) {
    const Expr x = in.Input(0);
    const RowScatter scatter = AsRowScatter(in, x, PlacesInput(in, 1), in.Input(2));
    return in.Reshape(CombineIntoRows(in, kind, scatter), in.ShapeOf(x));
  };
}

Value* ScatterIntoZeros(NodeImporter& in, Expr indices, Expr updates, Value* shape) {
  if (IgnoresBadIndices(in)) {
    const Expr is_good = AreWithin(in, indices, shape);
    indices = ZeroUnless(in, is_good, indices);
    updates = ZeroUnless(in, is_good, updates);
  }
  return in.Emit(ops::ScatterNd{}, {indices, updates, shape});
}

Handler AsScatterSum(ops::Binary::Kind kind) {
  return [kind](NodeImporter& in) {
    const Expr x = in.Input(0);
    const Expr indices = PlacesInput(in, 1);
    return Combine(kind, x, ScatterIntoZeros(in, indices, in.Input(2), in.ShapeOf(x)));
  };
}

Results ImportScatterNd(NodeImporter& in) {
  const Expr indices = PlacesInput(in, 0);
  return ScatterIntoZeros(in, indices, in.Input(1), in.IndexInput(2));
}

// TensorFlow changes the input itself, which a later reader of it would see.
Expr InputChangedInPlace(NodeImporter& in) {
  const Neighbours& neighbours = in.parent().neighbours();
  const SourceEdge edge = in.node().inputs[0];
  for (const Neighbours::User& user : neighbours.UsersOf(neighbours.ProducerOf(edge))) {
    if (user.output == edge.output && (user.node == nullptr || user.node > &in.node())) {
      return Refuse(in, "what it changes in place is read again: use tf.tensor_scatter_nd_update");
    }
  }
  return in.Input(0);
}

// These name rows by a vector of numbers.
Results ImportRowUpdate(NodeImporter& in) {
  const Expr x = InputChangedInPlace(in);
  const RowScatter scatter = AsRowScatter(in, x, in.ExpandDims(in.IndexInput(1), -1), in.Input(2));
  return in.Reshape(ReplaceRows(in, scatter), in.ShapeOf(x));
}

Handler AsRowSum(ops::Binary::Kind kind) {
  return [kind](NodeImporter& in) {
    const Expr x = InputChangedInPlace(in);
    return Combine(kind, x,
                   BySegment(in, SegmentKind::kSum, in.Input(2), in.IndexInput(1), in.DimOf(x, 0)));
  };
}

// Slicing the elements' positions tells where the update goes.
Results ImportSliceUpdate(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr flat = ReshapeTo(in, x, {-1});
  const Expr targets = SliceAsGiven(in, in.Reshape(Iota(in, in.DimOf(flat, 0)), in.ShapeOf(x)));
  const Expr updates = ReshapeTo(in, BroadcastLike(in, in.Input(4), targets), {-1});
  return in.Reshape(ReplaceRows(in, {flat, updates, ReshapeTo(in, targets, {-1})}), in.ShapeOf(x));
}

Results ImportDynamicStitch(NodeImporter& in) {
  if (in.input_count() % 2 != 0) return Reject(in, "it takes as many tensors as lists of indices");
  const int count = in.input_count() / 2;
  Values all_targets;
  Values all_rows;
  for (int i = 0; i < count; ++i) {
    const Expr targets = in.IndexInput(i);
    const Expr data = in.Input(count + i);
    all_targets.push_back(ReshapeTo(in, targets, {-1}));
    const Sizes row = SizesOf(in, data, KnownRank(in, targets), KnownRank(in, data));
    all_rows.push_back(ReshapeTo(in, data, Joined({in.DimOf(all_targets.back(), 0)}, row)));
  }
  Value* targets = in.Concat(all_targets, 0);
  const Expr last = BySegment(in, SegmentKind::kMax, Iota(in, in.DimOf(targets, 0)), targets,
                              SegmentCount(in, targets));
  return in.Gather(in.Concat(all_rows, 0), Max(last, 0));
}

Results ImportSparseToDense(NodeImporter& in) {
  return in.Emit(ops::SparseToDense{},
                 {in.IndexInput(0), in.IndexInput(1), in.Input(2), in.Input(3)});
}

Handler AsUnsortedSegments(SegmentKind kind) {
  return [kind](NodeImporter& in) {
    const Expr x = in.Input(0);
    const Expr ids = in.SaturatedIndexInput(1);
    const Expr result = BySegment(in, kind, x, ids, in.IndexInput(2));
    if (DeclaredType(in.node(), "T") != DType::kF16) return result;
    // What an empty segment holds.
    if (kind == SegmentKind::kMax) return Max(result, -kLargestHalf);
    return kind == SegmentKind::kMin ? Min(result, kLargestHalf) : result;
  };
}

enum class Summary : uint8_t { kSum, kProd, kMax, kMin, kMean, kSqrtN };

// Unlike an unsorted one, an empty segment's maximum and minimum are zero.
Expr SummarizeSegments(NodeImporter& in, Summary summary, Expr x, Expr ids, Expr count) {
  if (summary == Summary::kSum) return BySegment(in, SegmentKind::kSum, x, ids, count);
  if (summary == Summary::kProd) return BySegment(in, SegmentKind::kProd, x, ids, count);
  const Expr sizes =
      AlongAxis(in, BySegment(in, SegmentKind::kSum, FilledLike(in, ids, 1), ids, count),
                KnownRank(in, x) - 1);
  if (summary == Summary::kMax || summary == Summary::kMin) {
    const SegmentKind kind = summary == Summary::kMax ? SegmentKind::kMax : SegmentKind::kMin;
    Expr extremes = BySegment(in, kind, x, ids, count);
    if (IsFloat(x->dtype())) {
      extremes = Where(LacksFiniteExtreme(in, kind, x, ids, count),
                       kind == SegmentKind::kMax ? -kInfinity : kInfinity, extremes);
    }
    return Where(sizes > 0, extremes, 0);
  }
  const Expr divisor = CastTo(Max(sizes, 1), x->dtype());
  return BySegment(in, SegmentKind::kSum, x, ids, count) /
         (summary == Summary::kMean ? divisor : Sqrt(divisor));
}

Handler AsSortedSegments(Summary summary) {
  return [summary](NodeImporter& in) {
    const Expr ids = in.IndexInput(1);
    return SummarizeSegments(in, summary, in.Input(0), ids, SegmentCount(in, ids));
  };
}

Handler AsSparseSegments(Summary summary) {
  return [summary](NodeImporter& in) {
    const Expr rows = in(in.Gather(in.Input(0), in.IndexInput(1)));
    const Expr ids = in.IndexInput(2);
    const Expr count = in.input_count() == 4 ? in.IndexInput(3) : SegmentCount(in, ids);
    return SummarizeSegments(in, summary, rows, ids, count);
  };
}

// Values from the number of bins on are left out.
Results ImportBincount(NodeImporter& in) {
  const Expr values = in.SaturatedIndexInput(0);
  const Expr bins = AsScalar(in, in.IndexInput(1));
  const Expr weights = in.Input(2);
  const bool by_row = in.node().op == "DenseBincount" && KnownRank(in, values) == 2;
  const Expr rows = by_row ? SizeAlong(in, values, 0) : in(in.Int(1));
  const Expr cells = by_row ? values + AlongAxis(in, Iota(in, rows) * bins, 1) : values;
  const Expr ids = ReshapeTo(in, Where(values < bins, cells, -1), {-1});
  const Expr addends = weights->shape().element_count() == Dim(0)
                           ? CastTo(FilledLike(in, ids, 1), weights->dtype())
                           : ReshapeTo(in, weights, {-1});
  Expr counts = BySegment(in, SegmentKind::kSum, addends, ids, rows * bins);
  if (in.BoolAttr("binary_output", false)) counts = CastTo(counts > 0, weights->dtype());
  return by_row ? ReshapeTo(in, counts, {rows, bins}) : counts;
}

// The least float32 that falls into each bin but the first, by TensorFlow's float64 arithmetic.
std::vector<double> BinEdges(double lo, double hi, int bins) {
  const double width = hi / bins - lo / bins;
  std::vector<double> edges;
  for (int bin = 1; bin < bins; ++bin) {
    auto below = static_cast<float>(lo);
    auto within = static_cast<float>(hi);
    for (float middle = std::midpoint(below, within); middle != below && middle != within;
         middle = std::midpoint(below, within)) {
      ((middle - lo) / width >= bin ? within : below) = middle;
    }
    edges.push_back(within);
  }
  return edges;
}

Results ImportHistogram(NodeImporter& in) {
  constexpr int kMostBins = 1 << 16;
  const Expr values = ReshapeTo(in, in.Input(0), {-1});
  const std::vector<double> range = in.KnownNumbers(1, "value_range");
  const int bins = in.KnownInt(2, "nbins");
  if (!in.ok()) return values;
  if (range.size() != 2 || !(range[0] < range[1]) || bins < 1) {
    return Reject(in, "it needs a rising range and at least one bin");
  }
  const double reach = std::max(-range[0], range[1]);
  if (bins > kMostBins || std::isinf(reach) || (IsInteger(values->dtype()) && reach > 0x1p24)) {
    return Refuse(in, "it takes up to ", kMostBins, " bins, in a range that float32 holds exactly");
  }
  const Expr reals = CastTo(values, DType::kF32);
  Value* ids = bins == 1
                   ? CastTo(FilledLike(in, reals, 0), DType::kI32)
                   : in(in.Emit(ops::Bucketize{},
                                {reals, FloatVector(in, BinEdges(range[0], range[1], bins))}));
  return CastTo(BySegment(in, SegmentKind::kSum, FilledLike(in, ids, 1), ids, in.Int(bins)),
                in.TypeAttr("dtype", DType::kI32));
}

Results ImportInvertPermutation(NodeImporter& in) {
  const Expr order = in.IndexInput(0);
  const Expr count = SizeAlong(in, order, 0);
  return CastTo(BySegment(in, SegmentKind::kSum, Iota(in, count), order, count),
                in.Input(0)->dtype());
}

}  // namespace

Operations ScatterOperations() {
  constexpr std::string_view kOnlyResult = "Nothing may read its input afterwards.";
  return {
      {"ScatterNd", 3, ImportScatterNd},
      {"TensorScatterUpdate", 3, ImportScatterUpdate},
      {"TensorScatterAdd", 3, AsScatterSum(ops::Binary::kAdd)},
      {"TensorScatterSub", 3, AsScatterSum(ops::Binary::kSub)},
      {"TensorScatterMax", 3, AsScatterExtreme(SegmentKind::kMax)},
      {"TensorScatterMin", 3, AsScatterExtreme(SegmentKind::kMin)},
      {"TensorStridedSliceUpdate", 5, ImportSliceUpdate},
      {"InplaceUpdate", 3, ImportRowUpdate, kOnlyResult},
      {"InplaceAdd", 3, AsRowSum(ops::Binary::kAdd), kOnlyResult},
      {"InplaceSub", 3, AsRowSum(ops::Binary::kSub), kOnlyResult},
      {"DynamicStitch", AtLeast(2), ImportDynamicStitch},
      {"ParallelDynamicStitch", AtLeast(2), ImportDynamicStitch},
      {"SparseToDense", 4, ImportSparseToDense},
      {"InvertPermutation", 1, ImportInvertPermutation},
      {"UnsortedSegmentSum", 3, AsUnsortedSegments(SegmentKind::kSum)},
      {"UnsortedSegmentProd", 3, AsUnsortedSegments(SegmentKind::kProd)},
      {"UnsortedSegmentMax", 3, AsUnsortedSegments(SegmentKind::kMax)},
      {"UnsortedSegmentMin", 3, AsUnsortedSegments(SegmentKind::kMin)},
      {"SegmentSum", 2, AsSortedSegments(Summary::kSum)},
      {"SegmentProd", 2, AsSortedSegments(Summary::kProd)},
      {"SegmentMax", 2, AsSortedSegments(Summary::kMax)},
      {"SegmentMin", 2, AsSortedSegments(Summary::kMin)},
      {"SegmentMean", 2, AsSortedSegments(Summary::kMean)},
      {"SparseSegmentSum", 3, AsSparseSegments(Summary::kSum)},
      {"SparseSegmentMean", 3, AsSparseSegments(Summary::kMean)},
      {"SparseSegmentSqrtN", 3, AsSparseSegments(Summary::kSqrtN)},
      {"SparseSegmentSumWithNumSegments", 4, AsSparseSegments(Summary::kSum)},
      {"SparseSegmentMeanWithNumSegments", 4, AsSparseSegments(Summary::kMean)},
      {"SparseSegmentSqrtNWithNumSegments", 4, AsSparseSegments(Summary::kSqrtN)},
      {"Bincount", 3, ImportBincount},
      {"DenseBincount", 3, ImportBincount},
      {"HistogramFixedWidth", 3, ImportHistogram, "A constant range and number of bins."},
  };
}

}  // namespace flatlite::importer
