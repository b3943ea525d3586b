// Finds an operator's reference kernel, after the checks that all of them rely on.
#include <cmath>
#include <cstdint>

#include "runtime/kernels/kernel.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/operators.h"
#include "runtime/kernels/reference/strings.h"

namespace flatlite {
namespace reference {
namespace {

template <class T>
Prepared Computed(const Op& op, Setup& setup) {
  return Prepare(*op.As<T>(), setup);
}

using Mover = absl::Status (*)(const Op&, const Call&);

Prepared PrepareMover(Mover move, const Op& op, const Setup& setup) {
  Kernel kernel = [move, op](const Call& call) { return move(op, call); };
  if (setup.output().dtype() != DType::kString) return kernel;
  return OnNumberedStrings([kernel](Setup&) -> Prepared { return kernel; });
}

template <class T>
Prepared Moved(const Op& op, Setup& setup) {
  return PrepareMover([](const Op& held, const Call& call) { return Move(*held.As<T>(), call); },
                      op, setup);
}

// A mover that puts its operands side by side.
template <class T>
Prepared Joined(const Op& op, Setup& setup) {
  for (int i = 0; IsQuantized(setup.output()) && i < setup.input_count(); ++i) {
    if (!SameQuantization(setup.input(i).quantization(), setup.output().quantization())) {
      if (op.Is<ops::Concat>() && setup.output().dtype() == DType::kU8 &&
          AllPerTensor(setup, setup.input_count())) {
        return Kernel(
            [op](const Call& call) { return ConcatRescaled(*op.As<ops::Concat>(), call); });
      }
      return Unsupported("its operands and its result must share one scale and zero point");
    }
  }
  return Moved<T>(op, setup);
}

struct KernelRow {
  OpId id;
  Prepared (*prepare)(const Op&, Setup&);
};

constexpr KernelRow kKernelRows[] = {
    {kOpId<ops::Bitcast>, Moved<ops::Bitcast>},
    {kOpId<ops::Select>, Moved<ops::Select>},
    {kOpId<ops::SelectRows>, Moved<ops::SelectRows>},
    {kOpId<ops::Reshape>, Moved<ops::Reshape>},
    {kOpId<ops::ExpandDims>, Moved<ops::ExpandDims>},
    {kOpId<ops::Squeeze>, Moved<ops::Squeeze>},
    {kOpId<ops::Fill>, Moved<ops::Fill>},
    {kOpId<ops::BroadcastTo>, Moved<ops::BroadcastTo>},
    {kOpId<ops::Transpose>, Moved<ops::Transpose>},
    {kOpId<ops::Concat>, Joined<ops::Concat>},
    {kOpId<ops::Pack>, Joined<ops::Pack>},
    {kOpId<ops::Unpack>, Moved<ops::Unpack>},
    {kOpId<ops::Split>, Moved<ops::Split>},
    {kOpId<ops::SplitV>, Moved<ops::SplitV>},
    {kOpId<ops::Pad>, Moved<ops::Pad>},
    {kOpId<ops::MirrorPad>, Moved<ops::MirrorPad>},
    {kOpId<ops::Tile>, Moved<ops::Tile>},
    {kOpId<ops::Reverse>, Moved<ops::Reverse>},
    {kOpId<ops::ReverseSequence>, Moved<ops::ReverseSequence>},
    {kOpId<ops::SpaceToDepth>, Moved<ops::SpaceToDepth>},
    {kOpId<ops::DepthToSpace>, Moved<ops::DepthToSpace>},
    {kOpId<ops::SpaceToBatch>, Moved<ops::SpaceToBatch>},
    {kOpId<ops::BatchToSpace>, Moved<ops::BatchToSpace>},
    {kOpId<ops::Slice>, Moved<ops::Slice>},
    {kOpId<ops::StridedSlice>, Moved<ops::StridedSlice>},
    {kOpId<ops::Gather>, Moved<ops::Gather>},
    {kOpId<ops::GatherNd>, Moved<ops::GatherNd>},
    {kOpId<ops::DynamicUpdateSlice>, Moved<ops::DynamicUpdateSlice>},
    {kOpId<ops::OneHot>, Moved<ops::OneHot>},
    {kOpId<ops::SparseToDense>, Moved<ops::SparseToDense>},
    {kOpId<ops::MatrixDiag>, Moved<ops::MatrixDiag>},
    {kOpId<ops::MatrixSetDiag>, Moved<ops::MatrixSetDiag>},
    {kOpId<ops::Unary>, Computed<ops::Unary>},
    {kOpId<ops::Binary>, Computed<ops::Binary>},
    {kOpId<ops::Clamp>, Computed<ops::Clamp>},
    {kOpId<ops::LeakyRelu>, Computed<ops::LeakyRelu>},
    {kOpId<ops::AddN>, Computed<ops::AddN>},
    {kOpId<ops::Cast>, Computed<ops::Cast>},
    {kOpId<ops::Quantize>, Computed<ops::Quantize>},
    {kOpId<ops::Dequantize>, Computed<ops::Dequantize>},
    {kOpId<ops::FakeQuant>, Computed<ops::FakeQuant>},
    {kOpId<ops::ShapeOf>, Computed<ops::ShapeOf>},
    {kOpId<ops::RankOf>, Computed<ops::RankOf>},
    {kOpId<ops::Range>, Computed<ops::Range>},
    {kOpId<ops::BroadcastShapes>, Computed<ops::BroadcastShapes>},
    {kOpId<ops::EmbeddingLookup>, Computed<ops::EmbeddingLookup>},
    {kOpId<ops::ScatterNd>, Computed<ops::ScatterNd>},
    {kOpId<ops::Where>, Computed<ops::Where>},
    {kOpId<ops::Conv2D>, Computed<ops::Conv2D>},
    {kOpId<ops::DepthwiseConv2D>, Computed<ops::DepthwiseConv2D>},
    {kOpId<ops::TransposeConv2D>, Computed<ops::TransposeConv2D>},
    {kOpId<ops::Conv3D>, Computed<ops::Conv3D>},
    {kOpId<ops::TransposeConv3D>, Computed<ops::TransposeConv3D>},
    {kOpId<ops::FullyConnected>, Computed<ops::FullyConnected>},
    {kOpId<ops::BatchMatMul>, Computed<ops::BatchMatMul>},
    {kOpId<ops::Pool2D>, Computed<ops::Pool2D>},
    {kOpId<ops::Softmax>, Computed<ops::Softmax>},
    {kOpId<ops::LogSoftmax>, Computed<ops::LogSoftmax>},
    {kOpId<ops::L2Normalize>, Computed<ops::L2Normalize>},
    {kOpId<ops::LocalResponseNorm>, Computed<ops::LocalResponseNorm>},
    {kOpId<ops::Reduce>, Computed<ops::Reduce>},
    {kOpId<ops::ArgReduce>, Computed<ops::ArgReduce>},
    {kOpId<ops::Cumsum>, Computed<ops::Cumsum>},
    {kOpId<ops::TopK>, Computed<ops::TopK>},
    {kOpId<ops::Unique>, Computed<ops::Unique>},
    {kOpId<ops::Bucketize>, Computed<ops::Bucketize>},
    {kOpId<ops::UnsortedSegment>, Computed<ops::UnsortedSegment>},
    {kOpId<ops::SegmentSum>, Computed<ops::SegmentSum>},
    {kOpId<ops::Resize>, Computed<ops::Resize>},
    {kOpId<ops::NonMaxSuppression>, Computed<ops::NonMaxSuppression>},
    {kOpId<ops::Rfft2D>, Computed<ops::Rfft2D>},
    {kOpId<ops::Random>, Computed<ops::Random>},
    {kOpId<ops::Multinomial>, Computed<ops::Multinomial>},
    {kOpId<ops::Lstm>, Computed<ops::Lstm>},
    {kOpId<ops::Svdf>, Computed<ops::Svdf>},
    {kOpId<ops::DetectBoxes>, Computed<ops::DetectBoxes>},
    {kOpId<ops::SoftmaxToInt16>, Computed<ops::SoftmaxToInt16>},
    {kOpId<ops::ReduceWindow>, Computed<ops::ReduceWindow>},
};

absl::Status CheckQuantizationOf(const Tensor& tensor) {
  if (!IsQuantized(tensor)) return absl::OkStatus();
  const Quantization& quantization = *tensor.quantization();
  const auto count = static_cast<int64_t>(quantization.scales.size());
  FL_REQUIRE(count > 0 && count == quantization.zero_points.size(),
             "a tensor needs as many zero points as scales");
  FL_REQUIRE(count == 1 || (quantization.axis >= 0 && quantization.axis < tensor.rank() &&
                            tensor.dim(quantization.axis) == count),
             count, " scales do not fit axis ", quantization.axis, " of shape ", tensor.dims());
  for (const float scale : quantization.scales) {
    FL_REQUIRE(scale > 0 && std::isfinite(scale), "a scale must be finite and above 0, not ",
               scale);
  }
  for (const int64_t zero_point : quantization.zero_points) {
    const bool fits = VisitQuantized(
        tensor.dtype(), [&]<class T>(T) { return static_cast<T>(zero_point) == zero_point; });
    FL_REQUIRE(fits, "zero point ", zero_point, " is out of range for ", NumpyName(tensor.dtype()));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace reference

absl::StatusOr<Kernel> PrepareReferenceKernel(const Op& op, Setup& setup) {
  for (int i = 0; i < setup.input_count(); ++i) {
    FL_RETURN_IF_ERROR(reference::CheckQuantizationOf(setup.input(i)));
  }
  for (int i = 0; i < setup.output_count(); ++i) {
    FL_RETURN_IF_ERROR(reference::CheckQuantizationOf(setup.output(i)));
  }
  for (const reference::KernelRow& row : reference::kKernelRows) {
    if (row.id == op.id()) return row.prepare(op, setup);
  }
  return Unsupported(op.name(), " can run only in an interpreter");
}

}  // namespace flatlite
