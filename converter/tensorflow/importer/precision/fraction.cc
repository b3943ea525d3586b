#include "converter/tensorflow/importer/precision/fraction.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "converter/tensorflow/importer/node_importer.h"
#include "graph/compose/filling.h"

namespace flatlite::importer {
namespace {

using Part = Fraction::Part;

constexpr int kInt32Bits = 31;
constexpr int kInt64Bits = 63;

Expr HeldIn(NodeImporter& in, const Part& x, int bits) {
  return CastTo(in(x.value), bits <= kInt32Bits ? DType::kI32 : DType::kI64);
}

Part CombineParts(NodeImporter& in, ops::Binary::Kind kind, const Part& a, const Part& b,
                  int bits) {
  const int held = std::max({a.bits, b.bits, bits});
  return {Combine(kind, HeldIn(in, a, held), HeldIn(in, b, held)), bits};
}

// Only the constant 1 has no bits.
Part MultiplyParts(NodeImporter& in, const Part& a, const Part& b) {
  if (a.bits == 0 || b.bits == 0) return a.bits == 0 ? b : a;
  return CombineParts(in, ops::Binary::kMul, a, b, a.bits + b.bits);
}

Fraction Whole(NodeImporter& in, Part x) { return {x, {in.Int(1), 0}}; }

// a and b over one denominator.
struct CommonTerms {
  Part a;
  Part b;
  Part denominator;
  int bits() const { return std::max(a.bits, b.bits); }
};

CommonTerms InCommonTerms(NodeImporter& in, const Fraction& a, const Fraction& b) {
  return {MultiplyParts(in, a.numerator, b.denominator),
          MultiplyParts(in, b.numerator, a.denominator),
          MultiplyParts(in, a.denominator, b.denominator)};
}

// For Floor, Ceil, Round or, with any other name, toward zero.
Part RoundedFraction(NodeImporter& in, const Fraction& x, std::string_view how) {
  if (x.denominator.bits == 0) return x.numerator;
  const int bits = std::max(x.numerator.bits, x.denominator.bits);
  const Expr n = HeldIn(in, x.numerator, bits);
  const Expr d = HeldIn(in, x.denominator, bits);
  if (how != "Floor" && how != "Ceil" && how != "Round") return {n / d, bits};
  const Expr floor = FloorDiv(n, d);
  if (how == "Floor") return {floor, bits};
  const Expr below = FloorMod(n, d);
  if (how == "Ceil") return {floor + CastTo(NotEqual(below, 0), n->dtype()), bits};
  const Expr excess = Abs(below) - Abs(d - below);
  return {floor + CastTo(excess + FloorMod(floor, 2) > 0, n->dtype()), bits};
}

bool IsPositivePowerOfTwo(const Part& x) {
  const double number = x.value->rank() == 0 ? UniformNumber(x.value).value_or(0) : 0;
  return number > 0 && std::has_single_bit(static_cast<uint64_t>(number));
}

std::optional<Fraction> FractionOfTwo(NodeImporter& in, const Fraction& a, const Fraction& b) {
  using ops::Binary;
  const std::string& op = in.node().op;
  const bool is_binary = a.is_binary && b.is_binary;
  // Adding an exact number to a rounded quotient moves no whole number or tie, but scaling it may.
  const bool adds = op == "Add" || op == "AddV2" || op == "Sub";
  if (adds ? !a.is_binary && !b.is_binary : !is_binary) return std::nullopt;
  if (op == "Mul") {
    return Fraction{MultiplyParts(in, a.numerator, b.numerator),
                    MultiplyParts(in, a.denominator, b.denominator)};
  }
  const CommonTerms terms = InCommonTerms(in, a, b);
  if (terms.bits() > kInt64Bits) return std::nullopt;
  const auto joined = [&](Binary::Kind kind, int bits) {
    return Fraction{CombineParts(in, kind, terms.a, terms.b, bits), terms.denominator, is_binary};
  };
  if (adds) return joined(op == "Sub" ? Binary::kSub : Binary::kAdd, terms.bits() + 1);
  if (op == "Maximum") return joined(Binary::kMaximum, terms.bits());
  if (op == "Minimum") return joined(Binary::kMinimum, terms.bits());
  if (op == "FloorMod") return joined(Binary::kFloorMod, terms.b.bits);
  const Fraction quotient{terms.a, terms.b, IsPositivePowerOfTwo(terms.b)};
  if (op == "FloorDiv") return Whole(in, RoundedFraction(in, quotient, "Floor"));
  return op == "RealDiv" || op == "Div" ? std::optional(quotient) : std::nullopt;
}

std::optional<Fraction> FractionOfOne(NodeImporter& in, const Fraction& x) {
  const std::string& op = in.node().op;
  if (op == "Floor" || op == "Ceil" || op == "Round" || op == "Rint") {
    return Whole(in, RoundedFraction(in, x, op == "Rint" ? "Round" : op));
  }
  if (op != "Neg" && (op != "Abs" || !x.is_binary)) return std::nullopt;
  const int bits = x.numerator.bits + 1;
  const Expr numerator = HeldIn(in, x.numerator, bits);
  return Fraction{{op == "Neg" ? -numerator : Abs(numerator), bits}, x.denominator, x.is_binary};
}

}  // namespace

std::optional<Fraction> FractionOfIntegers(NodeImporter& in, Value* x) {
  const DType dtype = x->dtype();
  if ((!IsInteger(dtype) && dtype != DType::kBool) || dtype == DType::kU64) return std::nullopt;
  const int bits = 8 * static_cast<int>(SizeOf(dtype));
  return Whole(in, {x, IsIndex(dtype) ? bits - 1 : bits});
}

std::optional<Fraction> FractionOfConstant(NodeImporter& in, const Value* exact) {
  constexpr int64_t kMostElements = 4096;
  constexpr int kMostPlaces = 16;
  const Tensor* tensor = exact != nullptr ? exact->constant() : nullptr;
  if (tensor == nullptr || tensor->size() > kMostElements) return std::nullopt;
  int places = 0;
  for (const double number : tensor->values<double>()) {
    if (!(std::abs(number) < 0x1p40)) return std::nullopt;
    while (std::ldexp(number, places) != std::floor(std::ldexp(number, places))) {
      if (++places > kMostPlaces) return std::nullopt;
    }
  }
  Ints numerators;
  int bits = 1;
  for (const double number : tensor->values<double>()) {
    numerators.push_back(static_cast<int64_t>(std::ldexp(number, places)));
    bits = std::max<int>(bits, std::bit_width(static_cast<uint64_t>(std::abs(numerators.back()))));
  }
  return Fraction{{in.Constant(Tensor::OfInts(DType::kI64, tensor->dims(), numerators)), bits},
                  {in.Int(int64_t{1} << places), places}};
}

std::optional<Fraction> FractionOfResult(NodeImporter& in, const std::vector<Fraction>& operands) {
  std::optional<Fraction> result;
  if (operands.size() == 1) result = FractionOfOne(in, operands[0]);
  if (operands.size() == 2) result = FractionOfTwo(in, operands[0], operands[1]);
  const bool fits =
      result && std::max(result->numerator.bits, result->denominator.bits) <= kInt64Bits;
  return fits ? result : std::nullopt;
}

Value* DecideByFractions(NodeImporter& in, const std::vector<Fraction>& operands) {
  if (in.node().op == "Cast" && operands.size() == 1) {
    const DType to = in.TypeAttr("DstT");
    const Fraction& x = operands[0];
    return in.Cast(to == DType::kBool ? x.numerator.value : RoundedFraction(in, x, "").value, to);
  }
  const std::optional<ops::Binary::Kind> kind = ComparisonNamed(in.node().op);
  if (!kind || operands.size() != 2) return nullptr;
  CommonTerms terms = InCommonTerms(in, operands[0], operands[1]);
  if (terms.bits() > kInt64Bits || terms.denominator.bits > kInt64Bits) return nullptr;
  const Expr a = HeldIn(in, terms.a, terms.bits());
  const Expr b = HeldIn(in, terms.b, terms.bits());
  if (operands[0].is_binary && operands[1].is_binary) return Combine(*kind, a, b);
  const Expr is_turned = HeldIn(in, terms.denominator, terms.denominator.bits) < 0;
  return Combine(*kind, Where(is_turned, b, a), Where(is_turned, a, b));
}

Expr ValueOfFraction(NodeImporter& in, const Fraction& x) {
  const Expr numerator = CastTo(in(x.numerator.value), DType::kF32);
  if (x.denominator.bits == 0) return numerator;
  return numerator / in.Cast(x.denominator.value, DType::kF32);
}

std::optional<ops::Binary::Kind> ComparisonNamed(std::string_view operation) {
  using ops::Binary;
  static constexpr std::pair<std::string_view, Binary::Kind> kComparisons[] = {
      {"Equal", Binary::kEqual},     {"NotEqual", Binary::kNotEqual},
      {"Less", Binary::kLess},       {"LessEqual", Binary::kLessEqual},
      {"Greater", Binary::kGreater}, {"GreaterEqual", Binary::kGreaterEqual}};
  for (const auto& [name, kind] : kComparisons) {
    if (name == operation) return kind;
  }
  return std::nullopt;
}

}  // namespace flatlite::importer
