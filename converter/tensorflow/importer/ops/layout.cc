// Operations that join, split, pad and reorder tensors.
#include "graph/ops/layout.h"

#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/ops/window_attributes.h"
#include "graph/compose/axes.h"
#include "graph/compose/filling.h"
#include "graph/compose/sizes.h"
#include "support/limits.h"

namespace flatlite::importer {
namespace {

// The number of a node's results.
int ResultCountAttr(NodeImporter& in, std::string_view name, int least) {
  const int count = in.IntAttr(name);
  if (count < least) Reject(in, "the attribute '", name, "' must be at least ", least);
  if (count > limits::kResults)
    Refuse(in, "it is past the limit of ", limits::kResults, " results");
  return in.ok() ? count : 1;
}

Results ImportTranspose(NodeImporter& in) {
  return in.Emit(ops::Transpose{}, {in.Input(0), in.IndexInput(1)});
}

Results ImportConcat(NodeImporter& in) {
  const int axis = in.KnownInt(0, "axis");
  return in.Concat(in.Inputs(1, in.input_count()), axis);
}

Results ImportConcatV2(NodeImporter& in) {
  const int last = in.input_count() - 1;
  const Values parts = in.Inputs(0, last);
  return in.Concat(parts, in.KnownInt(last, "axis"));
}

Results ImportPack(NodeImporter& in) {
  return in.Pack(in.Inputs(0, in.input_count()), in.IntAttr("axis", 0));
}

Results ImportUnpack(NodeImporter& in) {
  const int count = ResultCountAttr(in, "num", 0);
  if (count == 0) return Results();
  return Unstack(in, in.Input(0), in.IntAttr("axis", 0), count);
}

Results ImportSplit(NodeImporter& in) {
  const int count = ResultCountAttr(in, "num_split", 1);
  return in.EmitAll(ops::Split{count}, {AsScalar(in, in.IndexInput(0)), in.Input(1)}, count);
}

Results ImportSplitV(NodeImporter& in) {
  const int count = ResultCountAttr(in, "num_split", 1);
  return in.EmitAll(ops::SplitV{count},
                    {in.Input(0), in.IndexInput(1), AsScalar(in, in.IndexInput(2))}, count);
}

Results ImportPad(NodeImporter& in) {
  Values inputs{in.Input(0), in.IndexInput(1)};
  if (in.input_count() == 3 && UniformNumber(in.Input(2)) != 0.0) inputs.push_back(in.Input(2));
  return in.Emit(ops::Pad{}, inputs);
}

Results ImportMirrorPad(NodeImporter& in) {
  const ops::MirrorPad op{in.ChoiceAttr("mode", {"REFLECT", "SYMMETRIC"}, false) == 1};
  return in.Emit(op, {in.Input(0), in.IndexInput(1)});
}

Results ImportTile(NodeImporter& in) {
  return in.Emit(ops::Tile{}, {in.Input(0), in.IndexInput(1)});
}

Results ImportReverse(NodeImporter& in) {
  const std::vector<double> flags = in.KnownNumbers(1, "dims");
  Ints axes;
  for (size_t axis = 0; axis < flags.size(); ++axis) {
    if (flags[axis] != 0) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes.empty() ? in.Input(0)
                      : in(in.Emit(ops::Reverse{}, {in.Input(0), in.IntVector(axes)}));
}

Results ImportReverseV2(NodeImporter& in) {
  const Expr x = in.Input(0);
  const Expr axes = in.IndexInput(1);
  return axes->dim(0) == Dim(0) ? x : in(in.Emit(ops::Reverse{}, {x, axes}));
}

Results ImportReverseSequence(NodeImporter& in) {
  ops::ReverseSequence op{in.IntAttr("seq_dim"), in.IntAttr("batch_dim", 0)};
  return in.Emit(op, {in.Input(0), in.IndexInput(1)});
}

Results ImportRoll(NodeImporter& in) {
  Expr x = in.Input(0);
  const Expr shifts = in(in.Reshape(in.IndexInput(1), Ints{-1}));
  const Ints axes = in.KnownInts(2, "axis");
  if (!WithinStepLimit(in, static_cast<int64_t>(axes.size()))) return x;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = CheckedAxis(in, axes[i], KnownRank(in, x));
    if (x->dim(axis) == Dim(0)) continue;
    const Expr size = SizeAlong(in, x, axis);
    const Expr shift = FloorMod(in(in.IndexAxis(shifts, 0, i)), size);
    const std::optional<double> known = UniformNumber(shift);
    if (!known) {
      x = in(in.Gather(x, FloorMod(Iota(in, size) - shift, size), axis));
    } else if (const auto cut = -static_cast<int64_t>(*known); cut != 0) {
      x = in(in.Concat({in.SliceAxis(x, axis, cut, Builder::kToEnd), in.SliceAxis(x, axis, 0, cut)},
                       axis));
    }
  }
  return x;
}

int BlockSizeAttr(NodeImporter& in) {
  const int block = in.IntAttr("block_size");
  if (block < 2) Reject(in, "the attribute 'block_size' must be at least 2");
  return block;
}

Results MoveBlocks(NodeImporter& in, const Op& op) {
  if (!ChannelsFirst(in)) return in.Emit(op, {in.Input(0)});
  return ToChannelsFirst(in, in.Emit(op, {ToChannelsLast(in, in.Input(0), 4)}), 4);
}

Handler AsBatchMove(const Op& op) {
  return [op](NodeImporter& in) {
    if (in.input_count() == 3)
      return in.Emit(op, {in.Input(0), in.IndexInput(1), in.IndexInput(2)});
    const int block = BlockSizeAttr(in);
    return in.Emit(op, {in.Input(0), in.IntVector({block, block}), in.IndexInput(1)});
  };
}

}  // namespace

Operations LayoutOperations() {
  return {
      {"Transpose", 2, ImportTranspose},
      {"ConjugateTranspose", 2, ImportTranspose},
      {"Concat", AtLeast(2), ImportConcat, "A constant axis."},
      {"ConcatV2", AtLeast(2), ImportConcatV2, "A constant axis."},
      {"ParallelConcat", AtLeast(1),
       [](NodeImporter& in) { return in.Concat(in.Inputs(0, in.input_count()), 0); }},
      {"Pack", AtLeast(1), ImportPack},
      {"Unpack", 1, ImportUnpack},
      {"Split", 2, ImportSplit},
      {"SplitV", 3, ImportSplitV},
      {"Pad", 2, ImportPad},
      {"PadV2", 3, ImportPad},
      {"MirrorPad", 2, ImportMirrorPad},
      {"Tile", 2, ImportTile},
      {"Reverse", 2, ImportReverse, "Constant axes."},
      {"ReverseV2", 2, ImportReverseV2},
      {"ReverseSequence", 2, ImportReverseSequence},
      {"Roll", 3, ImportRoll, "Constant axes."},
      {"SpaceToDepth", 1,
       [](NodeImporter& in) { return MoveBlocks(in, ops::SpaceToDepth{BlockSizeAttr(in)}); }},
      {"DepthToSpace", 1,
       [](NodeImporter& in) { return MoveBlocks(in, ops::DepthToSpace{BlockSizeAttr(in)}); }},
      {"SpaceToBatch", 2, AsBatchMove(ops::SpaceToBatch{})},
      {"SpaceToBatchND", 3, AsBatchMove(ops::SpaceToBatch{})},
      {"BatchToSpace", 2, AsBatchMove(ops::BatchToSpace{})},
      {"BatchToSpaceND", 3, AsBatchMove(ops::BatchToSpace{})},
  };
}

}  // namespace flatlite::importer
