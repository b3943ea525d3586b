#include "graph/ops/elementwise.h"

#include <algorithm>
#include <array>

#include "graph/ops/checks.h"

namespace flatlite::ops {
namespace {

struct KindRow {
  std::string_view name;
  Scale scale = Scale::kNone;
};

// Both in the order of their enums.
constexpr std::array<KindRow, Unary::kKindCount> kUnaryRows{{
    {"abs", Scale::kFree},
    {"neg"},
    {"exp", Scale::kFree},
    {"log", Scale::kFree},
    {"sin"},
    {"cos"},
    {"sqrt"},
    {"rsqrt", Scale::kFree},
    {"square"},
    {"floor"},
    {"ceil"},
    {"round"},
    {"sign"},
    {"logical_not"},
    {"logistic", Scale::kFixed},
    {"tanh", Scale::kFixed},
    {"elu", Scale::kFree},
    {"hard_swish", Scale::kFree},
    {"gelu", Scale::kFree},
    {"gelu_tanh", Scale::kFree},
    {"erf"},
    {"erfc"},
    {"zeros_like"},
    {"real"},
    {"imag"},
    {"complex_abs"},
}};
constexpr std::array<KindRow, Binary::kKindCount> kBinaryRows{{
    {"add", Scale::kFree},
    {"sub", Scale::kFree},
    {"mul", Scale::kFree},
    {"div"},
    {"floor_div"},
    {"floor_mod"},
    {"pow"},
    {"maximum", Scale::kSame},
    {"minimum", Scale::kSame},
    {"squared_difference", Scale::kFree},
    {"atan2"},
    {"prelu", Scale::kFree},
    {"equal", Scale::kFree},
    {"not_equal", Scale::kFree},
    {"less", Scale::kFree},
    {"less_equal", Scale::kFree},
    {"greater", Scale::kFree},
    {"greater_equal", Scale::kFree},
    {"logical_and"},
    {"logical_or"},
    {"bitwise_xor"},
    {"right_shift"},
}};

Dim CombineElements(Binary::Kind kind, const Dim& a, const Dim& b) {
  const bool numbers = a.is_number() && b.is_number();
  // Divisions of negative numbers are left to the kernels.
  const bool divides = numbers && a.number() >= 0 && b.number() > 0;
  switch (kind) {
    case Binary::kAdd: return a + b;
    case Binary::kSub: return a - b;
    case Binary::kMul: return a * b;
    case Binary::kDiv:
    case Binary::kFloorDiv: return divides ? a.number() / b.number() : ExactQuotient(a, b);
    case Binary::kFloorMod:
      if (divides) return a.number() % b.number();
      return ExactQuotient(a, b).is_unknown() ? Dim() : 0;
    case Binary::kMaximum:
      if (numbers) return std::max(a.number(), b.number());
      return a == b ? a : Dim();
    case Binary::kMinimum:
      if (numbers) return std::min(a.number(), b.number());
      return a == b ? a : Dim();
    default: return {};
  }
}

std::optional<Dims> TrackBinary(const Binary& op, const Operand& a, const Operand& b) {
  const std::optional<Dims> x = Tracked(a);
  const std::optional<Dims> y = Tracked(b);
  if (!x || !y || op.activation != Activation::kNone || x->empty() || y->empty()) return {};
  if (x->size() > 1 && y->size() > 1 && a.shape() != b.shape()) return {};
  Dims elements(std::max(x->size(), y->size()));
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = CombineElements(op.kind, (*x)[i % x->size()], (*y)[i % y->size()]);
  }
  return elements;
}

}  // namespace

std::string_view Unary::Name() const { return kUnaryRows[kind].name; }
Traits Unary::GetTraits() const { return {.scale = kUnaryRows[kind].scale, .elementwise = true}; }

absl::Status Unary::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  if (kind == kLogicalNot) FL_RETURN_IF_ERROR(RequireType(in[0], DType::kBool, "operand"));
  if (kind < kReal) return in.YieldLike(in[0], in[0].shape());
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kC64, "operand"));
  return in.Yield(DType::kF32, in[0].shape());
}

std::string_view Binary::Name() const { return kBinaryRows[kind].name; }
Traits Binary::GetTraits() const {
  return {.min_operands = 2, .scale = kBinaryRows[kind].scale, .elementwise = true};
}

absl::Status Binary::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireSameType(in[0], in[1]));
  FL_REQUIRE(kind <= kDiv || activation == Activation::kNone, "it takes no activation");
  FL_ASSIGN_OR_RETURN(Shape shape, BroadcastOrFail(in[0].shape(), in[1].shape()));
  if (kind != kEqual && kind != kNotEqual) FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  if (is_comparison()) return in.Yield(DType::kBool, std::move(shape));
  if (kind == kLogicalAnd || kind == kLogicalOr) {
    FL_RETURN_IF_ERROR(RequireType(in[0], DType::kBool, "operands"));
  }
  return in.YieldLike(in[0], std::move(shape), TrackBinary(*this, in[0], in[1]));
}

absl::Status Clamp::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_REQUIRE(lo <= hi, "the bounds ", lo, " and ", hi, " are out of order");
  return in.YieldLike(in[0], in[0].shape());
}

absl::Status LeakyRelu::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  return in.YieldLike(in[0], in[0].shape());
}

absl::Status AddN::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  Shape shape = in[0].shape();
  for (const Operand& term : in.operands()) {
    FL_RETURN_IF_ERROR(RequireSameType(in[0], term));
    FL_RETURN_IF_ERROR(RequireShape(term, shape, "terms"));
    shape = Merge(shape, term.shape());
  }
  return in.YieldLike(in[0], std::move(shape));
}

absl::Status Select::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kBool, "condition"));
  FL_RETURN_IF_ERROR(RequireSameType(in[1], in[2]));
  FL_ASSIGN_OR_RETURN(const Shape choices, BroadcastOrFail(in[1].shape(), in[2].shape()));
  FL_ASSIGN_OR_RETURN(Shape shape, BroadcastOrFail(in[0].shape(), choices));
  return in.YieldLike(in[1], std::move(shape));
}

absl::Status SelectRows::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireType(in[0], DType::kBool, "condition"));
  FL_RETURN_IF_ERROR(RequireSameType(in[1], in[2]));
  FL_RETURN_IF_ERROR(RequireShape(in[2], in[1].shape(), "second choice"));
  Shape shape = Merge(in[1].shape(), in[2].shape());
  const bool picks_rows = in[0].rank() == 1 && shape.rank() > 1;
  if (in[0].rank() != 0) {
    FL_RETURN_IF_ERROR(RequireShape(in[0], picks_rows ? Shape{shape[0]} : shape, "condition"));
  }
  return in.YieldLike(in[1], std::move(shape));
}

absl::Status Cast::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_REQUIRE(to != DType::kString && to != DType::kHandle, "the result cannot be a ", to);
  return in.Yield(to, in[0].shape(), Tracked(in[0]));
}

absl::Status Bitcast::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_REQUIRE(to != DType::kString && to != DType::kHandle && to != DType::kBool,
             "the result cannot be a ", to);
  const auto from_size = static_cast<int64_t>(SizeOf(in[0].dtype()));
  const auto to_size = static_cast<int64_t>(SizeOf(to));
  const Shape& shape = in[0].shape();
  if (from_size == to_size || !shape.has_rank()) return in.Yield(to, shape);
  if (from_size > to_size) return in.Yield(to, Joined(shape.dims(), {from_size / to_size}));
  FL_REQUIRE(shape.rank() > 0 && MayEqual(shape[-1], to_size / from_size),
             "the last axis must have the size ", to_size / from_size);
  return in.Yield(to, WithoutAxis(shape, -1));
}

absl::Status Quantize::Infer(Inference& in) const {
  FL_RETURN_IF_ERROR(RequireNumeric(in[0]));
  FL_REQUIRE(IsInteger(to), "the result cannot be ", NumpyName(to));
  return in.Yield(to, in[0].shape());
}

absl::Status Dequantize::Infer(Inference& in) const {
  FL_REQUIRE(IsInteger(in[0].dtype()) || in[0].dtype() == DType::kF16, "the operand cannot be ",
             NumpyName(in[0].dtype()));
  return in.Yield(DType::kF32, in[0].shape());
}

absl::Status FakeQuant::Infer(Inference& in) const {
  for (const Operand& operand : in.operands()) {
    FL_RETURN_IF_ERROR(RequireType(operand, DType::kF32, "operands"));
  }
  FL_REQUIRE(bits >= 2 && bits <= 16, "the number of bits must be 2 to 16, not ", bits);
  FL_RETURN_IF_ERROR(RequireShape(in[2], in[1].shape(), "maximum"));
  const Dim ranges = in[1].shape().element_count();
  if (ranges.is_number() && ranges != 1 && in[0].rank() >= 0) {
    FL_ASSIGN_OR_RETURN(const int index, AxisOrFail(axis, in[0].rank()));
    FL_REQUIRE(MayEqual(in[0].shape()[index], ranges), "there are ", ranges, " ranges for ",
               in[0].shape()[index], " channels");
  }
  return in.Yield(DType::kF32, in[0].shape());
}

}  // namespace flatlite::ops
