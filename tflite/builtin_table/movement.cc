// The builtins that shape, move and pick elements.
#include "tflite/builtin_table/rows.h"

namespace flatlite::builtin_table {

void AddMovement(std::vector<Builtin>& all) {
  // Shapes.
  all.push_back({Code::SHAPE,
                 ops::ShapeOf{},
                 {Since(1'10)},
                 LinkOptions<ops::ShapeOf, schema::ShapeOptionsT>});
  all.push_back({Code::RANK, ops::RankOf{}, {Since(1'14)}});
  all.push_back({Code::RESHAPE,
                 ops::Reshape{},
                 {Since(1'05)},
                 LinkOptions<ops::Reshape, schema::ReshapeOptionsT>});
  all.push_back({Code::EXPAND_DIMS, ops::ExpandDims{}, {Since(1'10)}});
  all.push_back({Code::SQUEEZE,
                 ops::Squeeze{},
                 {Since(1'06), {kStrings, 2, 2'05}},
                 LinkOptions<ops::Squeeze, schema::SqueezeOptionsT>});
  all.push_back({Code::FILL,
                 ops::Fill{},
                 {Since(1'13),
                  {kBoolean, 2, 2'03},
                  {kStrings, 2, 2'03},
                  {kInt8, 3, 2'05},
                  {kInt16, 3, 2'05},
                  {kOtherFloat, 4, 2'12}}});
  all.push_back({Code::RANGE, ops::Range{}, {Since(1'13), {kInt64, 2, 2'14}}});
  // It has no version 1.
  all.push_back({Code::BROADCAST_TO,
                 ops::BroadcastTo{},
                 {Since(2'05), {kNothing, 2, 2'05}, {kInt8, 3, 2'05}, {kInt16, 3, 2'05}}});
  all.push_back({Code::BROADCAST_ARGS, ops::BroadcastShapes{}, {Since(2'06)}});

  // Layout.
  all.push_back({Code::TRANSPOSE,
                 ops::Transpose{},
                 {Since(1'06),
                  {kInt8, 2, 1'14},
                  {kBoolean, 3, 1'15},
                  {kRank5, 4, 2'03},
                  {kInt16, 5, 2'04},
                  {kRank6, 6, 2'12}}});
  all.push_back({Code::CONCATENATION,
                 ops::Concat{},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}, {kUint32, 4, 2'14}},
                 LinkOptions<ops::Concat, schema::ConcatenationOptionsT>});
  all.push_back({Code::PACK,
                 ops::Pack{},
                 {Since(1'11), {kInt8, 2, 1'14}, {kInt16, 3, 2'03}, {kUint32, 4, 2'14}},
                 LinkOptions<ops::Pack, schema::PackOptionsT>});
  all.push_back(
      {Code::UNPACK,
       ops::Unpack{},
       {Since(1'11), {kInt8, 2, 1'14}, {kUint8, 2, 1'14}, {kBoolean, 3, 2'02}, {kInt16, 4, 2'03}},
       LinkOptions<ops::Unpack, schema::UnpackOptionsT>});
  all.push_back({Code::SPLIT,
                 ops::Split{},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt32, 3, 1'14}, {kInt16, 4, 2'03}},
                 LinkOptions<ops::Split, schema::SplitOptionsT>});
  all.push_back({Code::SPLIT_V,
                 ops::SplitV{},
                 {Since(1'14), {kInt8, 2, 2'03}},
                 LinkOptions<ops::SplitV, schema::SplitVOptionsT>});
  all.push_back({Code::PAD,
                 ops::Pad{},
                 {Since(1'05), {kInt8, 2, 1'14}, {kInt16, 3, 2'04}, {kRank5, 4, 2'06}},
                 nullptr,
                 HasOperands<2>});
  all.push_back({Code::PADV2,
                 ops::Pad{},
                 {Since(1'09), {kInt8, 2, 1'14}, {kInt16, 3, 2'04}, {kRank5, 4, 2'06}}});
  all.push_back({Code::MIRROR_PAD,
                 ops::MirrorPad{},
                 {Since(1'14), {kInt8, 2, 2'03}, {kInt16, 3, 2'13}},
                 LinkOptions<ops::MirrorPad, schema::MirrorPadOptionsT>});
  all.push_back({Code::TILE, ops::Tile{}, {Since(1'11), {kStrings, 2, 2'02}, {kInt8, 3, 2'08}}});
  all.push_back(
      {Code::REVERSE_V2, ops::Reverse{}, {Since(1'14), {kBoolean, 2, 2'02}, {kInt8, 3, 2'05}}});
  all.push_back({Code::REVERSE_SEQUENCE,
                 ops::ReverseSequence{},
                 {Since(1'14)},
                 LinkOptions<ops::ReverseSequence, schema::ReverseSequenceOptionsT>});
  all.push_back({Code::SPACE_TO_DEPTH,
                 ops::SpaceToDepth{},
                 {Since(1'05), {kInt8, 2, 1'14}},
                 LinkOptions<ops::SpaceToDepth, schema::SpaceToDepthOptionsT>});
  all.push_back({Code::DEPTH_TO_SPACE,
                 ops::DepthToSpace{},
                 {Since(2'01), {kInt8, 2, 2'05}},
                 LinkOptions<ops::DepthToSpace, schema::DepthToSpaceOptionsT>});
  all.push_back({Code::SPACE_TO_BATCH_ND,
                 ops::SpaceToBatch{},
                 {Since(1'06), {kInt8, 2, 1'14}, {kRank3, 3, 2'03}, {kInt16, 4, 2'13}}});
  all.push_back({Code::BATCH_TO_SPACE_ND,
                 ops::BatchToSpace{},
                 {Since(1'06), {kInt8, 2, 1'14}, {kRank3, 3, 2'03}, {kInt16, 4, 2'13}}});

  // Indexing.
  all.push_back({Code::SLICE,
                 ops::Slice{},
                 {Since(1'14),
                  {kInt8, 2, 1'14},
                  {kStrings, 3, 1'14},
                  {kInt16, 4, 2'04},
                  {kRank5, 5, 2'05},
                  {kUint32, 6, 2'14}}});
  all.push_back({Code::STRIDED_SLICE,
                 ops::StridedSlice{},
                 {Since(1'06),
                  {kInt8, 2, 1'14},
                  {kBoolean, 3, 2'01},
                  {kRank5, 4, 2'02},
                  {kStrings, 5, 2'05},
                  {kWithEllipsisOrNewAxis, 6, 2'06},
                  {kUint32, 7, 2'14},
                  {kWithEndAsOffset, 8, 2'14}},
                 LinkOptions<ops::StridedSlice, schema::StridedSliceOptionsT>});
  all.push_back({Code::GATHER,
                 ops::Gather{},
                 {Since(1'06),
                  {kInt8, 2, 1'14},
                  {kBoolean, 3, 1'15},
                  {kInt16, 4, 2'04},
                  {kWithBatchAxes, 5, 2'05},
                  {kWithInt16Indices, 6, 2'13}},
                 LinkOptions<ops::Gather, schema::GatherOptionsT>});
  all.push_back({Code::GATHER_ND,
                 ops::GatherNd{},
                 {Since(1'14), {kStrings, 2, 2'03}, {kInt16, 3, 2'05}, {kBoolean, 5, 2'16}}});
  all.push_back({Code::EMBEDDING_LOOKUP,
                 ops::EmbeddingLookup{},
                 {Since(1'13),
                  {kPerChannel, 4, 2'18},
                  {kInt4Weights, 4, kFirstWithInt4},
                  {kBlocks, 4, kFirstWithInt4Blocks}},
                 LinkOptions<ops::EmbeddingLookup, options::NoTable>});
  all.push_back({Code::SCATTER_ND, ops::ScatterNd{}, {Since(2'01)}});
  all.push_back({Code::DYNAMIC_UPDATE_SLICE,
                 ops::DynamicUpdateSlice{},
                 {Since(2'09), {kWithInt64Indices, 2, 2'17}},
                 LinkOptions<ops::DynamicUpdateSlice, options::NoTable>});
  all.push_back({Code::ONE_HOT,
                 ops::OneHot{},
                 {Since(1'11)},
                 LinkOptions<ops::OneHot, schema::OneHotOptionsT>});
  all.push_back({Code::WHERE,
                 ops::Where{},
                 {Since(1'14),
                  {kFloat32, 2, 2'08},
                  {kInt8, 2, 2'08},
                  {kUint8, 2, 2'08},
                  {kInt32, 2, 2'08},
                  {kInt64, 2, 2'08},
                  {kUint32, 2, 2'08}}});
  all.push_back({Code::SPARSE_TO_DENSE,
                 ops::SparseToDense{},
                 {Since(1'09), {kInt64, 2, 1'14}, {kInt8, 3, 1'15}, {kUint8, 3, 1'15}},
                 LinkOptions<ops::SparseToDense, schema::SparseToDenseOptionsT>});
  all.push_back({Code::MATRIX_DIAG, ops::MatrixDiag{}, {Since(1'14)}});
  all.push_back({Code::MATRIX_SET_DIAG, ops::MatrixSetDiag{}, {Since(1'14)}});
}

}  // namespace flatlite::builtin_table
