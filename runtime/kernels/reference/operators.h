// Each operator's reference kernel. table.cc lists them.
#pragma once

#include "graph/ops/buckets.h"
#include "graph/ops/carried.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/random.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "runtime/kernels/kernel.h"

namespace flatlite::reference {

using Prepared = absl::StatusOr<Kernel>;

// Movers only copy elements, so they need no preparing and take any type. Inference may not have
// seen their axes, offsets and sizes, so they check those against the shapes before they copy.
absl::Status Move(const ops::Bitcast& op, const Call& call);
absl::Status Move(const ops::Select& op, const Call& call);
absl::Status Move(const ops::SelectRows& op, const Call& call);

absl::Status Move(const ops::Reshape& op, const Call& call);
absl::Status Move(const ops::ExpandDims& op, const Call& call);
absl::Status Move(const ops::Squeeze& op, const Call& call);
absl::Status Move(const ops::Fill& op, const Call& call);
absl::Status Move(const ops::BroadcastTo& op, const Call& call);

absl::Status Move(const ops::Transpose& op, const Call& call);
absl::Status Move(const ops::Concat& op, const Call& call);
absl::Status Move(const ops::Pack& op, const Call& call);
absl::Status Move(const ops::Unpack& op, const Call& call);
absl::Status Move(const ops::Split& op, const Call& call);
absl::Status Move(const ops::SplitV& op, const Call& call);
absl::Status Move(const ops::Pad& op, const Call& call);
absl::Status Move(const ops::MirrorPad& op, const Call& call);
absl::Status Move(const ops::Tile& op, const Call& call);
absl::Status Move(const ops::Reverse& op, const Call& call);
absl::Status Move(const ops::ReverseSequence& op, const Call& call);
absl::Status Move(const ops::SpaceToDepth& op, const Call& call);
absl::Status Move(const ops::DepthToSpace& op, const Call& call);
absl::Status Move(const ops::SpaceToBatch& op, const Call& call);
absl::Status Move(const ops::BatchToSpace& op, const Call& call);

absl::Status Move(const ops::Slice& op, const Call& call);
absl::Status Move(const ops::StridedSlice& op, const Call& call);
absl::Status Move(const ops::Gather& op, const Call& call);
absl::Status Move(const ops::GatherNd& op, const Call& call);
absl::Status Move(const ops::DynamicUpdateSlice& op, const Call& call);
absl::Status Move(const ops::OneHot& op, const Call& call);
absl::Status Move(const ops::SparseToDense& op, const Call& call);
absl::Status Move(const ops::MatrixDiag& op, const Call& call);
absl::Status Move(const ops::MatrixSetDiag& op, const Call& call);

// The others compute, and choose their arithmetic by type.
Prepared Prepare(const ops::Unary& op, Setup& setup);
Prepared Prepare(const ops::Binary& op, Setup& setup);
Prepared Prepare(const ops::Clamp& op, Setup& setup);
Prepared Prepare(const ops::LeakyRelu& op, Setup& setup);
Prepared Prepare(const ops::AddN& op, Setup& setup);
Prepared Prepare(const ops::Cast& op, Setup& setup);
Prepared Prepare(const ops::Quantize& op, Setup& setup);
Prepared Prepare(const ops::Dequantize& op, Setup& setup);
Prepared Prepare(const ops::FakeQuant& op, Setup& setup);

Prepared Prepare(const ops::ShapeOf& op, Setup& setup);
Prepared Prepare(const ops::RankOf& op, Setup& setup);
Prepared Prepare(const ops::Range& op, Setup& setup);
Prepared Prepare(const ops::BroadcastShapes& op, Setup& setup);

Prepared Prepare(const ops::EmbeddingLookup& op, Setup& setup);
Prepared Prepare(const ops::ScatterNd& op, Setup& setup);
Prepared Prepare(const ops::Where& op, Setup& setup);

Prepared Prepare(const ops::Conv2D& op, Setup& setup);
Prepared Prepare(const ops::DepthwiseConv2D& op, Setup& setup);
Prepared Prepare(const ops::TransposeConv2D& op, Setup& setup);
Prepared Prepare(const ops::Conv3D& op, Setup& setup);
Prepared Prepare(const ops::TransposeConv3D& op, Setup& setup);
Prepared Prepare(const ops::FullyConnected& op, Setup& setup);
Prepared Prepare(const ops::BatchMatMul& op, Setup& setup);
Prepared Prepare(const ops::Pool2D& op, Setup& setup);
Prepared Prepare(const ops::Softmax& op, Setup& setup);
Prepared Prepare(const ops::LogSoftmax& op, Setup& setup);
Prepared Prepare(const ops::L2Normalize& op, Setup& setup);
Prepared Prepare(const ops::LocalResponseNorm& op, Setup& setup);

Prepared Prepare(const ops::Reduce& op, Setup& setup);
Prepared Prepare(const ops::ArgReduce& op, Setup& setup);
Prepared Prepare(const ops::Cumsum& op, Setup& setup);
Prepared Prepare(const ops::TopK& op, Setup& setup);
Prepared Prepare(const ops::Unique& op, Setup& setup);
Prepared Prepare(const ops::Bucketize& op, Setup& setup);
Prepared Prepare(const ops::UnsortedSegment& op, Setup& setup);
Prepared Prepare(const ops::SegmentSum& op, Setup& setup);

Prepared Prepare(const ops::Resize& op, Setup& setup);
Prepared Prepare(const ops::NonMaxSuppression& op, Setup& setup);
Prepared Prepare(const ops::Rfft2D& op, Setup& setup);

Prepared Prepare(const ops::Random& op, Setup& setup);
Prepared Prepare(const ops::Multinomial& op, Setup& setup);

Prepared Prepare(const ops::Lstm& op, Setup& setup);
Prepared Prepare(const ops::Svdf& op, Setup& setup);
Prepared Prepare(const ops::DetectBoxes& op, Setup& setup);
Prepared Prepare(const ops::SoftmaxToInt16& op, Setup& setup);
Prepared Prepare(const ops::ReduceWindow& op, Setup& setup);

// Only for uint8 does LiteRT take operands of other scales than the result's.
absl::Status ConcatRescaled(const ops::Concat& op, const Call& call);

}  // namespace flatlite::reference
