#include <span>
#include <utility>
#include <vector>

#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/weighted.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"
#include "runtime/kernels/reference/walk.h"

namespace flatlite::fast {
namespace {

// Which matrices of the operands give each matrix of the result.
std::vector<std::pair<int64_t, int64_t>> PairMatrices(const Call& call) {
  const int rank = call.output().rank() - 2;
  const auto strides_of = [&](const Tensor& tensor) {
    return reference::BroadcastStrides(std::span(tensor.dims()).first(tensor.rank() - 2), rank);
  };
  const reference::PerAxis a = strides_of(call.input(0));
  const reference::PerAxis b = strides_of(call.input(1));
  reference::Walk walk;
  for (int axis = 0; axis < rank; ++axis) walk.Add(call.output().dim(axis), {a[axis], b[axis]});
  std::vector<std::pair<int64_t, int64_t>> pairs;
  walk.ForEach([&](const reference::Walk::Offsets& at) { pairs.emplace_back(at[0], at[1]); });
  return pairs;
}

// Packs each right-hand matrix just before its product.
class BatchedProduct {
 public:
  BatchedProduct(const Routines& routines, bool transpose_a, const ProductShape& shape,
                 ProductArithmetic arithmetic, Setup& setup)
      : routines_(&routines),
        pairs_(PairMatrices(setup)),
        rows_(shape.y.input),
        depth_(shape.input_channels),
        columns_(shape.output_channels),
        element_size_(SizeOf(setup.output().dtype())),
        transpose_a_(transpose_a),
        a_zero_point_(arithmetic.input_zero_point),
        b_zero_point_(element_size_ == 1 ? reference::ZeroPointOf(setup.input(1)) : 0),
        cycles_(shape.Cycles() * std::ssize(pairs_)),
        share_each_(std::ssize(pairs_) < setup.threads().size() &&
                    WorthSharing(setup.threads(), shape.Cycles())),
        product_(routines, shape, std::move(arithmetic), share_each_ ? setup.threads().size() : 1),
        packed_(setup, product_.packed_bytes()),
        transposed_(setup, transpose_a ? rows_ * depth_ * element_size_ : 0),
        row_terms_(setup, rows_ * sizeof(int32_t)),
        staging_(setup, product_.scratch_bytes()) {}

  absl::Status operator()(const Call& call) const {
    SplitRange(call.threads(), std::ssize(pairs_), share_each_ ? 0 : cycles_,
               [&](int64_t begin, int64_t end, int thread) { Multiply(call, begin, end, thread); });
    return absl::OkStatus();
  }

 private:
  void Multiply(const Call& call, int64_t begin, int64_t end, int thread) const {
    std::byte* packed = packed_.Get(call, thread);
    for (int64_t index = begin; index < end; ++index) {
      const auto [a, b] = pairs_[index];
      if (index == begin || b != pairs_[index - 1].second) {
        product_.Pack(call.input(1).raw() + b * depth_ * columns_ * element_size_, packed);
      }
      ProductOperands operands{
          .input = call.input(0).raw() + a * rows_ * depth_ * element_size_,
          .packed = packed,
          .output = call.output().mutable_raw() + index * rows_ * columns_ * element_size_};
      if (transpose_a_) {
        std::byte* transposed = transposed_.Get(call, thread);
        routines_->Transposer(element_size_)(operands.input, rows_, depth_, rows_, transposed,
                                             depth_);
        operands.input = transposed;
      }
      if (b_zero_point_ != 0) {
        operands.row_terms = RowTerms(operands.input, row_terms_.Get<int32_t>(call, thread));
      }
      RunTasks(call.threads(), share_each_, product_.task_count(), [&](int64_t task, int helper) {
        product_.RunTask(task, operands, staging_.Get(call, share_each_ ? helper : thread));
      });
    }
  }

  // What the right-hand zero point adds to each sum of a row.
  const int32_t* RowTerms(const std::byte* a, int32_t* terms) const {
    routines_->sum_rows_int8(reinterpret_cast<const int8_t*>(a), rows_, depth_, terms);
    for (int64_t row = 0; row < rows_; ++row) {
      terms[row] = static_cast<int32_t>((depth_ * a_zero_point_ - terms[row]) * b_zero_point_);
    }
    return terms;
  }

  const Routines* routines_;
  std::vector<std::pair<int64_t, int64_t>> pairs_;
  int64_t rows_;
  int64_t depth_;
  int64_t columns_;
  int64_t element_size_;
  bool transpose_a_;
  int32_t a_zero_point_;
  int32_t b_zero_point_;
  double cycles_;
  // Whether threads share each product, because there are too few for all threads.
  bool share_each_;
  SlidingProduct product_;
  ThreadScratch packed_;
  ThreadScratch transposed_;
  ThreadScratch row_terms_;
  ThreadScratch staging_;
};

}  // namespace

Kernel Prepare(const Routines& routines, const ops::FullyConnected& op, Setup& setup) {
  if (setup.input(1).dtype() == DType::kI4) return PrepareInt4Product(routines, op, setup);
  const int64_t depth = setup.input(1).dim(1);
  return PrepareWeighted(
      routines,
      {.bounds = BoundsOf(op.activation),
       .is_matrix = true,
       .asymmetric_inputs = op.asymmetric_inputs},
      ProductShape::OfMatrices(setup.input(0).size() / depth, depth, setup.input(1).dim(0)), setup);
}

Kernel Prepare(const Routines& routines, const ops::BatchMatMul& op, Setup& setup) {
  const WeightedOperator weighted{.is_matrix = true, .asymmetric_inputs = op.asymmetric_inputs};
  const int64_t depth = setup.input(0).dim(op.transpose_a ? -2 : -1);
  const int64_t columns = setup.output().dim(-1);
  const auto shape_of = [&](int64_t rows) {
    ProductShape shape = ProductShape::OfMatrices(rows, depth, columns);
    shape.filter_is_depth_major = !op.transpose_b;
    return shape;
  };
  if (!op.transpose_a && setup.input(1).size() == depth * columns) {
    Kernel kernel =
        PrepareWeighted(routines, weighted, shape_of(setup.input(0).size() / depth), setup);
    if (kernel) return kernel;
  }
  std::optional<ProductArithmetic> arithmetic = ArithmeticOf(weighted, setup);
  const ProductShape shape = shape_of(setup.output().dim(-2));
  if (!arithmetic || arithmetic->kind == ProductArithmetic::kHybrid || !shape.IsCompact())
    return {};
  return BatchedProduct(routines, op.transpose_a, shape, *std::move(arithmetic), setup);
}

}  // namespace flatlite::fast
