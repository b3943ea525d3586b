#include "converter/importer/ops/weights.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/ops/layout.h"
#include "graph/ops/shaping.h"
#include "graph/rewriter.h"

namespace flatlite::importer {
namespace {

// How far back a value is followed, so that a long chain costs no more than a short one.
constexpr int kLookBehind = 8;

const Tensor* QuantizedConstantOf(const Value* x) {
  const auto dequantize = Producer<ops::Dequantize>(x);
  const Tensor* tensor = dequantize ? dequantize.input(0)->constant() : nullptr;
  return tensor != nullptr && tensor->quantization() != nullptr ? tensor : nullptr;
}

Expr Dequantized(Site& in, const Tensor& integers, Quantization parameters) {
  const auto shared = std::make_shared<const Quantization>(std::move(parameters));
  return in(in.Emit(ops::Dequantize{}, {in.Constant(integers.WithQuantization(shared))}));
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

bool IsEightBit(const Value* x) {
  for (int step = 0; step < kLookBehind && IsInteger(x->dtype()); ++step) {
    if (SizeOf(x->dtype()) == 1) return true;
    if (x->constant() != nullptr) return AsInt8Constant(x).has_value();
    const auto binary = Producer<ops::Binary>(x);
    const bool shifts = binary && binary.op->kind == ops::Binary::kSub &&
                        binary.input(1)->constant() != nullptr && IsEightBit(binary.input(1));
    const bool moves =
        Producer<ops::Cast>(x) || Producer<ops::Reshape>(x) || Producer<ops::Transpose>(x);
    if (!shifts && !moves) return false;
    x = x->producer()->input(0);
  }
  return false;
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

Expr TransposeWeights(Site& in, Value* x, const Ints& permutation) {
  if (const Tensor* integers = QuantizedConstantOf(x)) {
    const Value* moved =
        in.Transpose(in.Constant(integers->WithQuantization(nullptr)), permutation);
    if (moved->constant() != nullptr) {
      Quantization parameters = *integers->quantization();
      if (parameters.per_channel()) {
        parameters.axis =
            static_cast<int>(std::find(permutation.begin(), permutation.end(), parameters.axis) -
                             permutation.begin());
      }
      return Dequantized(in, *moved->constant(), std::move(parameters));
    }
  }
  return in(in.Transpose(x, permutation));
}

Expr ReshapeWeights(Site& in, Value* x, const Sizes& sizes) {
  const Expr reshaped = ReshapeTo(in, x, sizes);
  const Tensor* integers = QuantizedConstantOf(x);
  const std::optional<Ints> dims = reshaped->shape().numbers();
  if (integers == nullptr || !dims) return reshaped;
  Quantization parameters = *integers->quantization();
  if (!parameters.per_channel()) return Dequantized(in, integers->Reshaped(*dims), parameters);
  // The channels must still be an axis of their own.
  const int64_t before = Product(std::span(integers->dims()).first(parameters.axis));
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    if (Product(std::span(*dims).first(axis)) == before &&
        (*dims)[axis] == integers->dim(parameters.axis)) {
      parameters.axis = static_cast<int>(axis);
      return Dequantized(in, integers->Reshaped(*dims), std::move(parameters));
    }
  }
  return reshaped;
}

Expr WeightsAsFloat(Site& in, Value* x) {
  const bool is_matrix = x->rank() >= 2 && x->shape().element_count().number_or(0) > 0;
  const std::optional<Tensor> integers = is_matrix ? AsInt8Constant(x) : std::nullopt;
  return integers ? Dequantized(in, *integers, {{1}, {0}}) : in(in.Cast(x, DType::kF32));
}

const Tensor* UnscaledWeights(const Value* x) {
  const Tensor* integers = QuantizedConstantOf(x);
  const bool is_unscaled = integers != nullptr && integers->dtype() == DType::kI8 &&
                           *integers->quantization() == Quantization{{1}, {0}};
  return is_unscaled ? integers : nullptr;
}

Value* ScaledWeights(Site& in, Value* x, Value* scale) {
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
  return Dequantized(in, *integers, std::move(parameters));
}

bool IsQuantizedProduct(const Value* a, const Value* b) { return IsEightBit(a) && IsEightBit(b); }

Expr ProductInFloat(Site& in, Value* a, Value* b,
                    const std::function<Expr(Value*, Value*)>& multiply,
                    std::optional<DType> result) {
  const bool is_integer = !IsFloat(a->dtype()) && !IsFloat(b->dtype());
  if (is_integer && !IsQuantizedProduct(a, b)) {
    return in.Refuse("cast its ", NumpyName(a->dtype()), " operands to float32");
  }
  Value* left = WeightsAsFloat(in, a);
  Expr product = multiply(left, WeightsAsFloat(in, b));
  if (is_integer) product = CastTo(Round(product), DType::kI32);
  return CastTo(product, result.value_or(a->dtype()));
}

}  // namespace flatlite::importer
