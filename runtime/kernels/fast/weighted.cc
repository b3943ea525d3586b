#include "runtime/kernels/fast/weighted.h"

#include <cmath>
#include <memory>
#include <utility>

#include "runtime/kernels/fast/hybrid_input.h"
#include "runtime/kernels/fast/kernels.h"
#include "runtime/kernels/fast/work.h"
#include "runtime/kernels/reference/elements.h"

namespace flatlite::fast {
namespace {

// With `checked`, one more byte says whether all the weights are finite.
PackedInput PackWeights(const Routines& routines,
                        const std::shared_ptr<const SlidingProduct>& product, bool checked,
                        Setup& setup) {
  Ints form = product->PackedForm();
  form.push_back(checked ? 1 : 0);
  const int64_t bytes = product->packed_bytes();
  const auto pack = [=, &routines](const std::byte* from, std::byte* to) {
    product->Pack(from, to);
    if (!checked) return;
    float sum = 0;
    routines.fold_rows(Fold::kSum, reinterpret_cast<const float*>(to), 1, bytes / sizeof(float), 1,
                       &sum);
    to[bytes] = std::byte{std::isfinite(sum)};
  };
  return {setup, 1, std::move(form), bytes + (checked ? 1 : 0), pack};
}

}  // namespace

std::vector<Multiplier> MultipliersOf(const WeightedOperator& op, const Call& call) {
  const auto multipliers = op.is_matrix ? MatrixMultipliers : ConvolutionMultipliers;
  return multipliers(*call.input(op.input).quantization(), *call.input(1).quantization(),
                     *call.output().quantization(), call.output().dim(-1));
}

std::optional<ProductArithmetic> ArithmeticOf(const WeightedOperator& op, const Call& call) {
  const Tensor& x = call.input(op.input);
  const Tensor& weights = call.input(1);
  const Tensor& y = call.output();
  const Tensor* bias = call.optional_input(op.bias);
  const auto bias_is = [&](DType dtype) { return bias == nullptr || bias->dtype() == dtype; };

  if (x.dtype() == DType::kF32 && y.dtype() == DType::kF32 && bias_is(DType::kF32)) {
    if (weights.dtype() == DType::kF32) return ProductArithmetic{.bounds = op.bounds};
    if (!IsSymmetricInt8(weights)) return std::nullopt;
    std::vector<float> scales = weights.quantization()->scales;
    scales.resize(y.dim(-1), float{scales[0]});
    return ProductArithmetic{.kind = ProductArithmetic::kHybrid,
                             .bounds = op.bounds,
                             .weight_scales = std::move(scales)};
  }
  if (!IsInt8(x) || !IsInt8(y) || !bias_is(DType::kI32)) return std::nullopt;
  if (!IsInt8(weights) && !IsSymmetricInt8(weights)) return std::nullopt;
  return ProductArithmetic{
      .kind = ProductArithmetic::kInt8,
      .input_zero_point = reference::ZeroPointOf(x),
      .requantizer = {MultipliersOf(op, call),
                      MakeOutputStage(DType::kI8, *y.quantization(), op.bounds)}};
}

PreparedProduct::PreparedProduct(const Routines& routines, const ProductShape& shape,
                                 ProductArithmetic arithmetic, Setup& setup)
    : shared_(WorthSharing(setup.threads(), shape.Cycles())),
      product_(std::make_shared<SlidingProduct>(routines, shape, std::move(arithmetic),
                                                shared_ ? setup.threads().size() : 1)),
      skipping_(SkippingFor(routines, shape, setup)),
      input_size_(shape.images * shape.y.input * shape.x.input * shape.input_channels),
      weights_(PackWeights(routines, product_, skipping_ != Skipping::kNever, setup)),
      scratch_(setup, product_->scratch_bytes()) {}

void PreparedProduct::Run(const Call& call, ProductOperands operands) const {
  operands.packed = weights_.Get(call);
  // Chosen for the whole input, so that it does not depend on how threads divide it.
  operands.skip_zeros = skipping_ != Skipping::kNever &&
                        operands.packed[product_->packed_bytes()] != std::byte{0} &&
                        (skipping_ == Skipping::kAlways ||
                         IsSparse(reinterpret_cast<const float*>(operands.input), input_size_));
  RunTasks(call.threads(), shared_, product_->task_count(), [&](int64_t task, int thread) {
    product_->RunTask(task, operands, scratch_.Get(call, thread));
  });
}

Kernel PrepareWeighted(const Routines& routines, const WeightedOperator& op,
                       const ProductShape& shape, Setup& setup) {
  if (!shape.IsCompact()) return {};
  if (setup.input(1).dtype() != DType::kF32 && !IsSymmetricInt8(setup.input(1))) return {};
  if (setup.output().dtype() == DType::kI16) return PrepareWideWeighted(routines, op, shape, setup);
  std::optional<ProductArithmetic> arithmetic = ArithmeticOf(op, setup);
  if (!arithmetic) return {};

  std::optional<HybridInput> hybrid;
  if (arithmetic->kind == ProductArithmetic::kHybrid) {
    const int64_t image_size = setup.input(op.input).size() / shape.images;
    hybrid.emplace(routines, setup, op.input, op.is_matrix ? shape.input_channels : image_size,
                   op.asymmetric_inputs);
  }
  const PreparedProduct product(routines, shape, *std::move(arithmetic), setup);
  return reference::Infallible([=](const Call& call) {
    const Tensor* bias = call.optional_input(op.bias);
    ProductOperands operands{.input = call.input(op.input).raw(),
                             .bias = bias != nullptr ? bias->raw() : nullptr,
                             .output = call.output().mutable_raw()};
    if (hybrid) {
      const HybridInput::Blocks blocks = hybrid->Quantize(call);
      operands.input = reinterpret_cast<const std::byte*>(blocks.levels);
      operands.dequantization = {.row_scales = blocks.scales,
                                 .row_zero_points = blocks.zero_points,
                                 .row_step = op.is_matrix ? 1 : 0};
    }
    product.Run(call, operands);
  });
}

}  // namespace flatlite::fast
