// The list of all operators, and the glue that lets an Op hold each.
#include <type_traits>

#include "graph/ops/buckets.h"
#include "graph/ops/carried.h"
#include "graph/ops/control.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/layout.h"
#include "graph/ops/neural.h"
#include "graph/ops/opaque.h"
#include "graph/ops/random.h"
#include "graph/ops/reduction.h"
#include "graph/ops/shaping.h"
#include "graph/ops/signal.h"
#include "graph/ops/state.h"

// clang-format off
#define FL_FOR_EACH_OPERATOR(X) \
  X(Unary) X(Binary) X(Clamp) X(LeakyRelu) X(AddN) X(Select) X(SelectRows) X(Cast) X(Bitcast) \
  X(Quantize) X(Dequantize) X(FakeQuant) \
  X(Conv2D) X(DepthwiseConv2D) X(TransposeConv2D) X(Conv3D) X(TransposeConv3D) X(FullyConnected) \
  X(BatchMatMul) X(Pool2D) X(Softmax) X(LogSoftmax) X(L2Normalize) X(LocalResponseNorm) \
  X(Reduce) X(ArgReduce) X(Cumsum) X(TopK) X(Unique) X(UnsortedSegment) X(SegmentSum) \
  X(Bucketize) \
  X(ShapeOf) X(RankOf) X(Reshape) X(ExpandDims) X(Squeeze) X(Fill) X(Range) X(BroadcastTo) \
  X(BroadcastShapes) \
  X(Transpose) X(Concat) X(Pack) X(Unpack) X(Split) X(SplitV) X(Pad) X(MirrorPad) X(Tile) \
  X(Reverse) X(ReverseSequence) X(SpaceToDepth) X(DepthToSpace) X(SpaceToBatch) X(BatchToSpace) \
  X(Slice) X(StridedSlice) X(Gather) X(GatherNd) X(EmbeddingLookup) X(ScatterNd) \
  X(DynamicUpdateSlice) X(OneHot) X(Where) X(SparseToDense) X(MatrixDiag) X(MatrixSetDiag) \
  X(Resize) X(NonMaxSuppression) X(Rfft2D) \
  X(Random) X(Multinomial) \
  X(If) X(While) X(CallOnce) \
  X(VarHandle) X(ReadVariable) X(AssignVariable) X(HashTable) X(TableFind) X(TableImport) \
  X(TableSize) \
  X(Opaque) X(Lstm) X(Svdf) X(DetectBoxes) X(SoftmaxToInt16) X(ReduceWindow)
// clang-format on

namespace flatlite {
namespace {

template <class T>
class HeldOperator final : public Op::Held {
 public:
  explicit HeldOperator(T op) : op_(std::move(op)) {}

  const void* get() const override { return &op_; }

  std::string_view name() const override {
    if constexpr (requires { T::kName; }) {
      return T::kName;
    } else {
      return op_.Name();
    }
  }

  Traits traits() const override {
    if constexpr (requires { T::kTraits; }) {
      return T::kTraits;
    } else {
      return op_.GetTraits();
    }
  }

  bool runs_functions() const override {
    return std::is_same_v<T, ops::If> || std::is_same_v<T, ops::While> ||
           std::is_same_v<T, ops::CallOnce> || std::is_same_v<T, ops::Opaque>;
  }

  absl::Status Infer(Inference& inference) const override { return op_.Infer(inference); }

  Op Visit([[maybe_unused]] FieldVisitor& visitor) const override {
    T op = op_;
    if constexpr (requires { op.Fields(visitor); }) op.Fields(visitor);
    return op;
  }

 private:
  T op_;
};

// Not a template, so that all operators share one kind of control block.
[[gnu::noinline]] std::shared_ptr<const Op::Held> ShareHeld(const Op::Held* held) {
  return std::shared_ptr<const Op::Held>(held);
}

template <class T>
void AddPrototypes(std::vector<Op>& all) {
  if constexpr (requires { T::kKindCount; }) {
    for (int kind = 0; kind < T::kKindCount; ++kind) {
      all.emplace_back(T{static_cast<typename T::Kind>(kind)});
    }
  } else {
    all.emplace_back(T{});
  }
}

}  // namespace

template <class T>
std::shared_ptr<const Op::Held> Op::Hold(T op) {
  return ShareHeld(new HeldOperator<T>(std::move(op)));
}

#define FL_INSTANTIATE(T) template std::shared_ptr<const Op::Held> Op::Hold(ops::T);
FL_FOR_EACH_OPERATOR(FL_INSTANTIATE)

const std::vector<Op>& AllOperators() {
  static const std::vector<Op> all = [] {
    std::vector<Op> prototypes;
#define FL_ADD_PROTOTYPES(T) AddPrototypes<ops::T>(prototypes);
    FL_FOR_EACH_OPERATOR(FL_ADD_PROTOTYPES)
    return prototypes;
  }();
  return all;
}

}  // namespace flatlite
