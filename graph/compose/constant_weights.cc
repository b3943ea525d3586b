#include "graph/compose/constant_weights.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/compose/filling.h"
#include "graph/compose/requirements.h"
#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"

namespace flatlite {
namespace {

// How far back a value is followed, so that a long chain costs no more than a short one.
constexpr int kLookBehind = 8;

const Tensor* QuantizedConstantOf(const Value* x) {
  const auto dequantize = Producer<ops::Dequantize>(x);
  const Tensor* tensor = dequantize ? dequantize.input(0)->constant() : nullptr;
  return tensor != nullptr && tensor->quantization() != nullptr ? tensor : nullptr;
}

Expr Dequantized(Builder& builder, const Tensor& integers, Quantization parameters) {
  const auto shared = std::make_shared<const Quantization>(std::move(parameters));
  return Expr(builder, builder.Emit(ops::Dequantize{},
                                    {builder.Constant(integers.WithQuantization(shared))}));
}

// An integer constant whose elements int8 can hold, even if it has been widened.
std::optional<Tensor> AsInt8Constant(const Value* x) {
  for (int step = 0; step < kLookBehind && x->constant() == nullptr; ++step) {
    const auto binary = Producer<ops::Binary>(x);
    const bool subtracts_zero = binary && binary.op->kind == ops::Binary::kSub &&
                                binary.input(0)->shape() == x->shape() &&
                                UniformNumber(binary.input(1)) == 0.0;
    const bool widens = Producer<ops::Cast>(x) && IsIndex(x->dtype());
    if (!subtracts_zero && !widens) return std::nullopt;
    x = x->producer()->input(0);
  }
  const Tensor* tensor = x->constant();
  if (tensor == nullptr || !IsInteger(tensor->dtype())) return std::nullopt;
  if (tensor->dtype() == DType::kI8) return *tensor;
  Tensor narrow = Tensor::Uninitialized(DType::kI8, tensor->dims());
  for (int64_t i = 0; i < tensor->size(); ++i) {
    const double number = tensor->NumberAt(i);
    if (number < INT8_MIN || number > INT8_MAX) return std::nullopt;
    narrow.mutable_data<int8_t>()[i] = static_cast<int8_t>(number);
  }
  return narrow;
}

// The largest magnitude of an 8-bit integer, perhaps widened and less a zero point. Else zero.
int64_t EightBitReach(const Value* x) {
  int64_t shifted_by = 0;
  for (int step = 0; step < kLookBehind && IsInteger(x->dtype()); ++step) {
    if (SizeOf(x->dtype()) == 1)
      return shifted_by + (x->dtype() == DType::kI8 ? -INT8_MIN : UINT8_MAX);
    if (x->constant() != nullptr) return AsInt8Constant(x) ? shifted_by - INT8_MIN : 0;
    const auto binary = Producer<ops::Binary>(x);
    const bool subtracts =
        binary && binary.op->kind == ops::Binary::kSub && binary.input(1)->constant() != nullptr;
    const int64_t shift = subtracts ? EightBitReach(binary.input(1)) : 0;
    const bool moves =
        Producer<ops::Cast>(x) || Producer<ops::Reshape>(x) || Producer<ops::Transpose>(x);
    if (shift == 0 && !moves) return 0;
    shifted_by += shift;
    x = x->producer()->input(0);
  }
  return 0;
}

// How large the left operand may be for float32 to hold every sum exactly. Zero if `depth` is not
// known.
int64_t ExactReach(const Value* b, Dim depth) {
  constexpr int64_t kExactInFloat = int64_t{1} << 24;
  return kExactInFloat / EightBitReach(b) / std::max<int64_t>(depth.number_or(kExactInFloat), 1);
}

}  // namespace

bool IsWeights(const Value* x) {
  for (int step = 0; step < kLookBehind && x->producer() != nullptr; ++step) {
    const Op& op = x->producer()->op();
    if (!op.Is<ops::Dequantize>() && !op.Is<ops::FakeQuant>() && !op.Is<ops::Cast>() &&
        !op.Is<ops::Transpose>() && !op.Is<ops::Reshape>()) {
      return false;
    }
    x = x->producer()->input(0);
  }
  return x->constant() != nullptr;
}

Expr TransposeWeights(Builder& builder, Value* x, const Ints& permutation) {
  if (const Tensor* integers = QuantizedConstantOf(x)) {
    const Value* moved =
        builder.Transpose(builder.Constant(integers->WithQuantization(nullptr)), permutation);
    if (moved->constant() != nullptr) {
      Quantization parameters = *integers->quantization();
      if (parameters.per_channel()) {
        parameters.axis =
            static_cast<int>(std::find(permutation.begin(), permutation.end(), parameters.axis) -
                             permutation.begin());
      }
      return Dequantized(builder, *moved->constant(), std::move(parameters));
    }
  }
  return Expr(builder, builder.Transpose(x, permutation));
}

Expr ReshapeWeights(Builder& builder, Value* x, const Sizes& sizes) {
  const Expr reshaped = ReshapeTo(builder, x, sizes);
  const Tensor* integers = QuantizedConstantOf(x);
  const std::optional<Ints> dims = reshaped->shape().numbers();
  if (integers == nullptr || !dims) return reshaped;
  Quantization parameters = *integers->quantization();
  if (!parameters.per_channel()) return Dequantized(builder, integers->Reshaped(*dims), parameters);
  // The channels must still be an axis of their own.
  const int64_t before = Product(std::span(integers->dims()).first(parameters.axis));
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    if (Product(std::span(*dims).first(axis)) == before &&
        (*dims)[axis] == integers->dim(parameters.axis)) {
      parameters.axis = static_cast<int>(axis);
      return Dequantized(builder, integers->Reshaped(*dims), std::move(parameters));
    }
  }
  return reshaped;
}

Expr WeightsAsFloat(Builder& builder, Value* x) {
  const bool is_matrix = x->rank() >= 2 && x->shape().element_count().number_or(0) > 0;
  const std::optional<Tensor> integers = is_matrix ? AsInt8Constant(x) : std::nullopt;
  return integers ? Dequantized(builder, *integers, {{1}, {0}})
                  : Expr(builder, builder.Cast(x, DType::kF32));
}

const Tensor* UnscaledWeights(const Value* x) {
  const Tensor* integers = QuantizedConstantOf(x);
  const bool is_unscaled = integers != nullptr && integers->dtype() == DType::kI8 &&
                           *integers->quantization() == Quantization{{1}, {0}};
  return is_unscaled ? integers : nullptr;
}

Value* ScaledWeights(Builder& builder, Value* x, Value* scale) {
  const Tensor* integers = UnscaledWeights(x);
  const Tensor* scales = scale->constant();
  if (integers == nullptr || scales == nullptr || scales->dtype() != DType::kF32 ||
      scales->size() == 0 || Broadcast(x->shape(), scale->shape()) != x->shape()) {
    return nullptr;
  }
  Quantization parameters{{scales->values<float>().begin(), scales->values<float>().end()},
                          Ints(scales->size(), 0)};
  for (const float factor : parameters.scales) {
    if (!std::isnormal(factor) || factor < 0) return nullptr;
  }
  if (parameters.per_channel()) {
    const auto axis = std::find(scales->dims().begin(), scales->dims().end(), scales->size());
    if (axis == scales->dims().end()) return nullptr;
    parameters.axis = integers->rank() - static_cast<int>(scales->dims().end() - axis);
  }
  return Dequantized(builder, *integers, std::move(parameters));
}

bool IsExactInFloat(const Value* a, const Value* b, Dim depth, IntegerSums sums) {
  return EightBitReach(a) > 0 && EightBitReach(b) > 0 &&
         (ExactReach(b, depth) >= 2 || sums == IntegerSums::kMayRound);
}

Expr ProductInFloat(Builder& builder, Value* a, Value* b, Dim depth, IntegerSums sums,
                    const std::function<Expr(Value*, Value*)>& multiply,
                    std::optional<DType> result) {
  const DType dtype = result.value_or(a->dtype());
  const auto product = [&](Value* x) {
    Value* left = WeightsAsFloat(builder, x);
    return multiply(left, WeightsAsFloat(builder, b));
  };
  if (IsFloat(a->dtype()) || IsFloat(b->dtype())) return CastTo(product(a), dtype);
  if (!IsExactInFloat(a, b, depth, sums)) {
    return Refuse(builder, "cast its ", NumpyName(a->dtype()), " operands to float32");
  }
  const auto whole_product = [&](Value* x) { return CastTo(Round(product(x)), DType::kI32); };
  int64_t reach = EightBitReach(a);
  if (reach <= ExactReach(b, depth) || sums == IntegerSums::kMayRound) {
    return CastTo(whole_product(a), dtype);
  }
  // One digit of the left operand at a time, in a base small enough for its sums to be exact.
  const int64_t base = ExactReach(b, depth);
  Expr rest = CastTo(Expr(builder, a), DType::kI32);
  Expr sum = Expr(builder, builder.Int(0));
  int64_t place = 1;
  for (; reach > base; reach = (reach + base - 1) / base, place *= base) {
    sum = sum + whole_product(FloorMod(rest, base)) * place;
    rest = FloorDiv(rest, base);
  }
  return CastTo(sum + whole_product(rest) * place, dtype);
}

}  // namespace flatlite
