// Sparse and ragged tensors, which TensorFlow passes around as plain tensors of indices and values.
#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "graph/ops/indexing.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"

namespace flatlite::importer {
namespace {

Expr TruePositions(NodeImporter& in, Value* flags) {
  return CastTo(ReshapeTo(in, in.Emit(ops::Where{}, {flags}), {-1}), DType::kI32);
}

Expr RunningSum(NodeImporter& in, Value* x, int axis, bool exclusive) {
  return in(in.Emit(ops::Cumsum{exclusive}, {x, in.Int(axis)}));
}

// How often each of `count` numbers stands in `ids`. Larger ones must not occur.
Expr Occurrences(NodeImporter& in, Value* ids, Value* count) {
  return in(in.Emit(ops::UnsortedSegment{}, {FilledLike(in, ids, 1), ids, count}));
}

// The row of each value, for rows that end at `ends`.
Expr RowOfEachValue(NodeImporter& in, Value* ends, Expr value_count) {
  const Expr rows_ended = RunningSum(in, Occurrences(in, ends, value_count + 1), 0, false);
  return in(in.SliceAxis(rows_ended, 0, 0, -1));
}

// How far a step along each axis goes, in a tensor of this shape. It is int64, as sparse ones are
// huge.
Expr StepsOf(NodeImporter& in, Value* shape) {
  const int64_t rank = KnownDim(in, shape, 0);
  const Expr is_later = Iota(in, rank) > AlongAxis(in, Iota(in, rank), 1);
  return in(in.Reduce(ops::Reduce::kProd, Where(is_later, shape, 1), {1}));
}

Results ImportSparseReshape(NodeImporter& in) {
  const Expr from = in.Input(1);
  const Expr wanted = in.Input(2);
  const auto product = [&](Value* sizes) { return in(in.Reduce(ops::Reduce::kProd, sizes, {0})); };
  const Expr to =
      Where(wanted < 0, FloorDiv(product(from), Max(product(Max(wanted, 1)), 1)), wanted);
  const Expr flat = SumOver(in, in.Input(0) * StepsOf(in, from), {1}, true);
  return Values{FloorMod(FloorDiv(flat, Max(StepsOf(in, to), 1)), Max(to, 1)), to};
}

// An entry is added for each empty row, and then all are sorted by row, in a stable order.
Results ImportFillEmptyRows(NodeImporter& in) {
  const Expr indices = in.IndexInput(0);
  const Expr rows = in(in.IndexAxis(indices, 1, 0));
  const Expr is_empty = Equal(Occurrences(in, rows, in.IndexAxis(in.IndexInput(2), 0, 0)), 0);
  const Expr empty_rows = TruePositions(in, is_empty);
  const Expr added = PadAxis(in, in.ExpandDims(empty_rows, 1), 1, 0, SizeAlong(in, indices, 1) - 1);
  const Expr all_rows = in(in.Concat({rows, empty_rows}, 0));
  const Expr count = SizeAlong(in, all_rows, 0);
  Value* order = in.EmitAll(ops::TopK{}, {-all_rows, count}, 2)[1];
  // Every added entry reads the one default value, after the given ones.
  Value* values = in.Concat({in.Input(1), ReshapeTo(in, in.Input(3), {1})}, 0);
  const Expr given = SizeAlong(in, rows, 0);
  Value* places = in.Emit(ops::UnsortedSegment{}, {Iota(in, count), order, count});
  return Values{in.Cast(in.Gather(in.Concat({indices, added}, 0), order), DType::kI64),
                in.Gather(values, Min(in(order), given)), is_empty,
                in.Cast(in.Gather(places, Iota(in, given)), DType::kI64)};
}

Results ImportRaggedRange(NodeImporter& in) {
  if (!IsInteger(in.Input(0)->dtype())) return Refuse(in, "it takes only integers");
  const Expr spans = ReshapeTo(in, in.IndexInput(1) - in.IndexInput(0), {-1});
  const Expr lengths = Max(-FloorDiv(-spans, in.IndexInput(2)), 0);
  const Expr ends = RunningSum(in, lengths, 0, false);
  const Expr count = SumOver(in, lengths, {0});
  const Expr rows = RowOfEachValue(in, ends, count);
  const auto of_row = [&](Value* x) { return in(in.Gather(BroadcastLike(in, x, lengths), rows)); };
  const Expr steps = CastTo(Iota(in, count) - of_row(ends - lengths), in.Input(0)->dtype());
  return Values{CastTo(PadAxis(in, ends, 0, 1, 0), in.TypeAttr("Tsplits", DType::kI64)),
                of_row(in.Input(0)) + steps * of_row(in.Input(2))};
}

// The inputs are the result's shape, the values, the default, and the partition into rows.
Results ImportRaggedToDense(NodeImporter& in) {
  const SourceAttribute* partition = in.FindAttr("row_partition_types");
  if (partition == nullptr) return Reject(in, "the attribute 'row_partition_types' is missing");
  const bool by_splits = partition->strings == std::vector<std::string>{"ROW_SPLITS"};
  if (!by_splits &&
      partition->strings != std::vector<std::string>{"FIRST_DIM_SIZE", "VALUE_ROWIDS"}) {
    return Refuse(in, "it takes one ragged axis");
  }
  const Expr last = in.IndexInput(in.input_count() - 1);
  Expr lengths = by_splits
                     ? in(in.SliceAxis(last, 0, 1, Builder::kToEnd)) - in.SliceAxis(last, 0, 0, -1)
                     : Occurrences(in, last, in.IndexInput(3));
  const Expr values = in.Input(1);
  const Sizes inner = SizesOf(in, values, 1, KnownRank(in, values));
  const Expr shape = in.IndexInput(0);
  const auto size = [&](int axis, Expr otherwise) {
    if (KnownRank(in, shape) == 0) return otherwise;
    const Expr given = in(in.IndexAxis(shape, 0, axis));
    return UniformNumber(given) >= 0.0 ? given : Where(given < 0, otherwise, given);
  };
  for (int axis = 1; axis < values->rank() && shape->rank() > 0; ++axis) {
    const std::optional<double> given = UniformNumber(in.IndexAxis(shape, 0, axis + 1));
    if (!given || (*given >= 0 && values->dim(axis) != static_cast<int64_t>(*given))) {
      return Refuse(in, "it does not resize the dense axes");
    }
  }
  const Expr width = size(1, Max(in(in.Reduce(ops::Reduce::kMax, lengths, {0})), 0));
  const Expr height = SizeAlong(in, lengths, 0);
  // Rows beyond the last are empty, and what lies beyond a row's end reads the default.
  lengths = in(in.Gather(PadAxis(in, lengths, 0, 0, 1), Min(Iota(in, size(0, height)), height)));
  const Expr columns = Iota(in, width);
  const Expr sources =
      Where(columns < AlongAxis(in, lengths, 1),
            columns + AlongAxis(in, RunningSum(in, lengths, 0, true), 1), SizeAlong(in, values, 0));
  Value* filler = in.Emit(ops::BroadcastTo{}, {in.Input(2), VectorOf(in, Joined({1}, inner))});
  return in.Gather(in.Concat({values, filler}, 0), sources);
}

// Gives the best class of each step, without blanks and repeats, as a sparse tensor.
Results ImportGreedyDecoder(NodeImporter& in) {
  ExpectRank(in, in.Input(0), 3, "input");
  const Expr scores = MoveAxis(in, in.Input(0), 1, 0);
  const Expr best = in(in.Emit(ops::ArgReduce{}, {scores, in.Int(2)}));
  const Expr is_live = Iota(in, SizeAlong(in, scores, 1)) < AlongAxis(in, in.IndexInput(1), 1);
  const Expr blank = FloorMod(in.IntAttr("blank_index", -1), SizeAlong(in, scores, 2));
  Expr is_kept = And(is_live, NotEqual(best, blank));
  if (in.BoolAttr("merge_repeated", false)) {
    is_kept = And(is_kept,
                  NotEqual(best, in.SliceAxis(PadAxis(in, best, 1, 1, 0, in.Int(-1)), 1, 0, -1)));
  }
  const Expr kept = CastTo(is_kept, DType::kI32);
  Value* steps = in.Emit(ops::Where{}, {is_kept});
  const auto at_steps = [&](Value* x) {
    return in.Cast(in.Emit(ops::GatherNd{}, {x, steps}), DType::kI64);
  };
  Value* longest = in.Reduce(ops::Reduce::kMax, SumOver(in, kept, {1}), {0});
  Value* best_scores = in.Reduce(ops::Reduce::kMax, scores, {2});
  return Values{in.Pack({in.IndexAxis(steps, 1, 0), at_steps(RunningSum(in, kept, 1, true))}, 1),
                at_steps(best),
                CastTo(VectorOf(in, {SizeAlong(in, scores, 0), longest}), DType::kI64),
                -SumOver(in, Where(is_live, best_scores, 0), {1}, true)};
}

}  // namespace

Operations SparseOperations() {
  return {
      {"SparseReshape", 3, ImportSparseReshape},
      {"SparseFillEmptyRows", 4, ImportFillEmptyRows},
      {"RaggedRange", 3, ImportRaggedRange, "Integers."},
      {"RaggedTensorToTensor", AtLeast(4), ImportRaggedToDense, "One ragged axis."},
      {"CTCGreedyDecoder", 2, ImportGreedyDecoder},
  };
}

}  // namespace flatlite::importer
