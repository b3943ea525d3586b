#include "converter/stablehlo/step.h"

#include <algorithm>

#include "converter/stablehlo/constants.h"
#include "graph/compose/reshaping.h"
#include "graph/compose/widening.h"
#include "graph/ops/layout.h"
#include "graph/rewriter.h"
#include "passes/passes.h"
#include "support/limits.h"

namespace flatlite::stablehlo {
namespace {

// A list of sizes is joined from scalars, and this goes back to them.
Value* ElementAt(Builder& builder, Value* list, int64_t index) {
  constexpr int kMostSteps = 8;
  for (int step = 0; step < kMostSteps && list->rank() > 0; ++step) {
    if (Value* source = ReshapedFrom(list); source != nullptr && source->shape().is_static()) {
      list = source;
    } else if (const auto join = Producer<ops::Concat>(list);
               join && join.op->axis == 0 &&
               std::ranges::all_of(join.node->inputs(),
                                   [](const Value* part) { return part->shape().is_static(); })) {
      for (Value* part : join.node->inputs()) {
        list = part;
        if (index < part->shape().element_count().number()) break;
        index -= part->shape().element_count().number();
      }
    }
  }
  return list->rank() == 0 ? list : builder.IndexAxis(builder.Reshape(list, Ints{-1}), 0, index);
}

}  // namespace

DType ComputedType(const DeclaredType& type) {
  if (type.levels != nullptr || type.dtype == DType::kC64) return DType::kF32;
  return type.dtype == DType::kF64 ? type.dtype : Widened(type.dtype);
}

Step::Step(Lowering& lowering, const Frame& frame, const Operation& operation, OriginPtr origin)
    : Builder(*frame.site.function, FoldConstants),
      lowering_(lowering),
      frame_(frame),
      operation_(operation) {
  SetOrigin(std::move(origin));
  for (const int value : operation.operands) operands_.push_back(frame.At(value));
}

Lowered Step::TensorAt(int index) {
  if (index < 0 || index >= operand_count() || operands_[index].value == nullptr) {
    Reject(*this, "operand ", index, " is no tensor");
  }
  return ok() ? operands_[index] : Lowered(Scalar(0));
}

Expr Step::Small(int index) {
  const Lowered x = TensorAt(index);
  return x.imaginary != nullptr ? Refuse(*this, "it does not take complex numbers")
                                : (*this)(x.value);
}

Expr Step::Full(int index) {
  Small(index);
  return (*this)(Whole(*this, TensorAt(index)).value);
}

Values Step::Fulls(int first, int end) {
  Values values;
  for (int i = first; i < end; ++i) values.push_back(Full(i));
  return values;
}

Complex Step::SmallComplex(int index) {
  const Lowered x = TensorAt(index);
  return {(*this)(x.value),
          (*this)(x.imaginary != nullptr ? x.imaginary : Unary(ops::Unary::kZerosLike, x.value))};
}

Complex Step::FullComplex(int index) {
  const Lowered x = Whole(*this, TensorAt(index));
  return {(*this)(x.value),
          (*this)(x.imaginary != nullptr ? x.imaginary : Unary(ops::Unary::kZerosLike, x.value))};
}

Sizes Step::SizesIn(int index) {
  const Expr given = Full(index);
  const int64_t count = given->shape().element_count().number_or(-1);
  if (count < 0 || count > 2 * limits::kRank || !IsInteger(given->dtype()))
    Reject(*this, "operand ", index, " is no list of sizes");
  Sizes sizes;
  for (int i = 0; i < count && ok(); ++i)
    sizes.emplace_back(Cast(ElementAt(*this, given, i), DType::kI32));
  return sizes;
}

const DeclaredType& Step::result_type() const {
  return lowering_.module().tables().TypeAt(
      operation_.result_types.empty() ? -1 : operation_.result_types[0]);
}

DType Step::result_dtype() const { return ComputedType(result_type()); }

Sizes Step::ResultSizes() {
  const std::optional<Ints> sizes = result_type().shape.numbers();
  if (!sizes) Reject(*this, "its result needs known sizes");
  return sizes ? Sizes(sizes->begin(), sizes->end()) : Sizes();
}

bool Step::HasAttr(std::string_view name) const {
  return lowering_.module().FindAttribute(operation_, name) >= 0;
}

const Attribute& Step::Attr(std::string_view name, Attribute::Kind kind) {
  Module& module = lowering_.module();
  const Attribute& attribute = module.tables().AttributeAt(module.FindAttribute(operation_, name));
  if (attribute.kind != kind) Reject(*this, "the attribute '", name, "' is missing or malformed");
  return attribute;
}

int64_t Step::IntAttr(std::string_view name) {
  const int64_t number = Attr(name, Attribute::kInteger).integer;
  if (number < -INT32_MAX || number > INT32_MAX)
    Reject(*this, "the attribute '", name, "' is out of range");
  return ok() ? number : 0;
}

Ints Step::IntsAttr(std::string_view name) {
  const Attribute& attribute = Attr(name, Attribute::kTensor);
  if (!ok()) return {};
  const DeclaredType& type = lowering_.module().tables().TypeAt(attribute.type);
  const absl::StatusOr<Tensor> stored =
      DecodeElements(type, attribute.bytes, lowering_.call().owner);
  const int64_t count = type.shape.element_count().number_or(0);
  if (!stored.ok() || count > 2 * limits::kRank ||
      (!IsInteger(type.dtype) && type.dtype != DType::kBool)) {
    Reject(*this, "the attribute '", name, "' is no short list of integers");
    return {};
  }
  Ints numbers = stored->ToInts();
  if (stored->rank() == 0) numbers.assign(count, stored->IntAt(0));
  if (std::ranges::any_of(numbers, [](int64_t n) { return n < -INT32_MAX || n > INT32_MAX; })) {
    Reject(*this, "the attribute '", name, "' is out of range");
    return {};
  }
  return numbers;
}

int64_t Step::EntryAttr(std::string_view dictionary, std::string_view name,
                        std::optional<int64_t> fallback) {
  Tables& tables = lowering_.module().tables();
  const Attribute& entry = tables.AttributeAt(
      tables.FindInDictionary(lowering_.module().FindAttribute(operation_, dictionary), name));
  if (entry.kind == Attribute::kInteger) return entry.integer;
  if (!fallback) Reject(*this, "the attribute '", dictionary, "' lacks '", name, "'");
  return fallback.value_or(0);
}

Captures Step::CapturesOf(const Region& region) const {
  Captures captures;
  for (const int value : region.captures) captures[value] = frame_.At(value);
  return captures;
}

Outcome Step::Run(const Region& region, Function& into, const Captures& captures,
                  const Outcome& arguments) {
  if (!ok()) return {};
  absl::StatusOr<Outcome> results =
      lowering_.Run(region, {&into, origin(), frame_.site.prefix}, captures, arguments);
  if (!results.ok()) Fail(results.status());
  return std::move(results).value_or(Outcome{});
}

Outcome Step::Inline(const Region& region, const Outcome& arguments) {
  return Run(region, function(), CapturesOf(region), arguments);
}

Outcome Step::Call(std::string_view function, const Outcome& arguments) {
  const Region* callee = lowering_.module().FindFunction(function);
  if (callee == nullptr) Reject(*this, "the module lacks the function ", Quoted(function));
  if (!ok()) return {};
  // Many layers share one function, so its own names tell only the last part.
  const bool is_named = !lowering_.module().LayerOf(operation_).empty();
  const Site site{&this->function(), origin(),
                  is_named ? origin()->layer + '/' : frame_.site.prefix};
  absl::StatusOr<Outcome> results = lowering_.Run(*callee, site, {}, arguments);
  if (!results.ok()) Fail(results.status());
  return std::move(results).value_or(Outcome{});
}

const Function& Step::Computation(const Region& region) {
  Function& function = scratch_.emplace_back(std::make_unique<Model>())->AddFunction("computation");
  Captures captures = CapturesOf(region);
  for (auto& entry : captures) {
    if (entry.second.members != nullptr || entry.second.spread)
      Refuse(*this, "its function takes more than scalars");
    entry.second = entry.second.WithParts([&](Value* part) -> Value* {
      if (part->constant() == nullptr)
        return Refuse(*this, "its function may use only its arguments and constants");
      return function.AddConstant(*part->constant());
    });
  }
  Outcome arguments;
  for (const int type : region.argument_types) {
    const DeclaredType& declared = lowering_.module().tables().TypeAt(type);
    arguments.emplace_back(function.AddInput("", {ComputedType(declared), Shape()}));
  }
  Values outputs;
  for (const Lowered& result : Run(region, function, captures, arguments)) {
    if (result.value == nullptr || result.spread) Reject(*this, "its function must give scalars");
    outputs.push_back(result.value);
  }
  if (ok()) function.SetOutputs(std::move(outputs));
  return function;
}

}  // namespace flatlite::stablehlo
