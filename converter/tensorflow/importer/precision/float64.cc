#include "converter/tensorflow/importer/precision/float64.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "converter/tensorflow/importer/model_importer.h"
#include "converter/tensorflow/importer/operation.h"
#include "converter/tensorflow/importer/precision/digits.h"

namespace flatlite::importer {
namespace {

struct Float64Warning {
  bool is_given = false;
};

// A node with float64 operands, some of which are computed as the model runs.
class Float64Node {
 public:
  explicit Float64Node(NodeImporter& in)
      : in_(in), op_(in.node().op), digits_(DigitsOf(in.node())) {
    for (const Imported& input : in.imported()) {
      if (input.value == nullptr || input.value->dtype() != DType::kF32) continue;
      const Float64* known = Float64Of(input);
      operands_.push_back(known != nullptr ? *known : Float64{input.value});
      stand_ins_.push_back(input.value);
    }
  }

  // Takes the results that the stand-ins give.
  Results Refine(Results results) {
    if (op_ == "Cast" && DeclaredType(in_.node(), "SrcT") != DType::kF64) {
      return results[0].is_complex() ? results : Results(Lengthened(results[0].value));
    }
    if (op_ == "Cast" && digits_ != Digits::kStepped) return Shortened(std::move(results));
    if (All(&Float64::fits_float32) && KeepsFloat32())
      return Marked(results, {.fits_float32 = true});
    if (digits_ == Digits::kMoved) return Moved(std::move(results));

    const std::vector<Fraction> fractions = Fractions();
    if (const std::optional<Fraction> fraction = FractionOfResult(in_, fractions)) {
      return Marked(ValueOfFraction(in_, *fraction), {.fraction = fraction});
    }
    if (digits_ == Digits::kStepped) return Stepped(fractions);
    const bool is_score =
        digits_ == Digits::kMixed || std::ranges::any_of(operands_, &Float64::is_score);
    if (digits_ == Digits::kRanked && !is_score) {
      Value* positions = WithKeys();
      return positions != nullptr ? in_(positions) : RefuseForLostDigits();
    }
    if (Value* exact = ExactExtreme(in_(results[0].value)))
      return Marked(results, {.exact = exact});
    if (MayCancel()) results = Difference();
    if (std::ranges::any_of(results, IsReal) &&
        !std::exchange(in_.parent().State<Float64Warning>().is_given, true)) {
      in_.parent().Warn(Cat("float64 arithmetic, first at ", ToString(*in_.node().origin),
                            ", is done in float32"));
    }
    return Marked(results, {.is_score = is_score});
  }

 private:
  static bool IsReal(const Imported& x) { return x.value && x.value->dtype() == DType::kF32; }

  static Results Marked(Results results, Float64 known) {
    for (Imported& result : results) {
      known.stand_in = result.value;
      if (IsReal(result)) result.float64 = std::make_shared<Float64>(known);
    }
    return results;
  }

  bool All(bool Float64::*flag) const { return std::ranges::all_of(operands_, flag); }

  // Whether float32 gives the exact result of operands that it holds.
  bool KeepsFloat32() const {
    const bool divides = op_.ends_with("Div") || op_.ends_with("Mod");
    return digits_ <= Digits::kPicked || digits_ == Digits::kRanked ||
           (digits_ == Digits::kStepped && !divides) || op_.starts_with("Random");
  }

  bool AreAllExact() const {
    return std::ranges::all_of(operands_,
                               [](const Float64& x) { return x.exact || x.fits_float32; });
  }

  Value* Exact(size_t operand) const {
    Value* exact = operands_[operand].exact;
    return exact != nullptr ? exact : in_.Cast(stand_ins_[operand], DType::kF64);
  }

  Expr BitsOf(Value* exact) const { return in_(in_.Emit(ops::Bitcast{DType::kI64}, {exact})); }

  // The bits of a positive number rise with it, and those of a negative one fall. This turns them
  // into integers that all rise, and back.
  Expr Turned(Expr bits) const {
    return Where(bits < 0, in_.Constant(Tensor::Scalar<int64_t>(INT64_MIN)) - Min(bits, -1), bits);
  }

  Expr Key(size_t operand) const { return Turned(BitsOf(Exact(operand))); }

  // A cast to float64.
  Imported Lengthened(Value* stand_in) const {
    Value* x = in_.imported()[0].value;
    const bool fits = IsFloat(x->dtype()) || SizeOf(x->dtype()) <= 2;
    const bool has_kernel = x->dtype() != DType::kU64;
    return Marked(stand_in, {.exact = fits || !has_kernel ? nullptr : in_.Cast(x, DType::kF64),
                             .fraction = FractionOfIntegers(in_, x),
                             .fits_float32 = fits && !in_.imported()[0].is_complex()})[0];
  }

  // A cast from float64 to a float.
  Results Shortened(Results results) const {
    if (DeclaredType(in_.node(), "DstT") == DType::kF64) return in_.imported()[0];
    if (in_.BoolAttr("Truncate", false) && !All(&Float64::fits_float32))
      return RefuseForLostDigits();
    return results;
  }

  // The node's results with other tensors for its float operands. Empty if it does not take them.
  Results With(const Values& substitutes) const {
    Results inputs = in_.imported();
    auto substitute = substitutes.begin();
    for (Imported& input : inputs) {
      if (IsReal(input)) input = *substitute++;
    }
    NodeImporter other(in_.parent(), in_.function(), in_.node(), inputs, DType::kF64);
    const Results results = RunHandler(other);
    return other.ok() ? results : Results{};
  }

  Results Moved(Results results) const {
    if (std::ranges::any_of(results, &Imported::is_complex)) return results;
    Values exact;
    for (size_t i = 0; AreAllExact() && i < operands_.size(); ++i) exact.push_back(Exact(i));
    const Results moved = exact.empty() ? Results{} : With(exact);
    std::optional<Fraction> fraction = operands_.size() == 1 ? operands_[0].fraction : std::nullopt;
    const Results numerators = fraction && fraction->denominator.value->rank() == 0
                                   ? With({fraction->numerator.value})
                                   : Results{};
    for (size_t i = 0; i < results.size(); ++i) {
      Float64 known{.is_score = std::ranges::any_of(operands_, &Float64::is_score)};
      if (i < moved.size()) known.exact = moved[i].value;
      if (fraction && i < numerators.size()) {
        fraction->numerator.value = numerators[i].value;
        known.fraction = fraction;
      }
      results[i] = Marked(results[i], known)[0];
    }
    return results;
  }

  // The node's one result for the operands' keys. Null if they are not all exact.
  Value* WithKeys() const {
    Values keys;
    for (size_t i = 0; AreAllExact() && i < operands_.size(); ++i) keys.push_back(Key(i));
    const Results results = keys.empty() ? Results{} : With(keys);
    return results.size() == 1 ? results[0].value : nullptr;
  }

  // Null unless it is a largest or smallest of exact operands.
  Value* ExactExtreme(Expr stand_in) const {
    Value* key =
        op_ == "Max" || op_ == "Min" || op_ == "Maximum" || op_ == "Minimum" ? WithKeys() : nullptr;
    if (key == nullptr) return nullptr;
    // The keys know nothing of NaN, or of the extreme of no elements.
    const Expr bits =
        Where(Abs(stand_in) < kInfinity, Turned(in_(key)), BitsOf(in_.Cast(stand_in, DType::kF64)));
    return in_.Emit(ops::Bitcast{DType::kF64}, {bits});
  }

  // Empty unless every input is one.
  std::vector<Fraction> Fractions() const {
    if (std::ssize(operands_) != in_.input_count() ||
        std::ranges::none_of(operands_, [](const Float64& x) { return x.fraction.has_value(); })) {
      return {};
    }
    std::vector<Fraction> fractions;
    for (const Float64& x : operands_) {
      const std::optional<Fraction> fraction =
          x.fraction ? x.fraction : FractionOfConstant(in_, x.exact);
      if (!fraction) return {};
      fractions.push_back(*fraction);
    }
    return fractions;
  }

  Expr RefuseForLostDigits() const {
    return Refuse(in_,
                  "LiteRT has no float64 arithmetic, and float32 could change this result: "
                  "compute it in integers or float32");
  }

  Results Stepped(const std::vector<Fraction>& fractions) const {
    // Beyond 2^53 an integer changes on its way through float64, which only the tensor itself
    // shows.
    const bool is_long = std::ranges::any_of(
        fractions, [](const Fraction& x) { return x.numerator.bits > DBL_MANT_DIG; });
    if (!is_long || !AreAllExact()) {
      if (Value* decided = DecideByFractions(in_, fractions)) return decided;
    }
    if (!AreAllExact() || operands_.empty()) return RefuseForLostDigits();
    if (op_ == "Cast") return in_.Cast(Exact(0), in_.TypeAttr("DstT"));
    const std::optional<ops::Binary::Kind> kind = ComparisonNamed(op_);
    if (!kind || operands_.size() != 2) return RefuseForLostDigits();

    const Expr a = in_(stand_ins_[0]);
    const Expr b = in_(stand_ins_[1]);
    const Expr are_numbers = And(Equal(a, a), Equal(b, b));
    const Expr first = Key(0);
    const Expr compared = Combine(*kind, first, Key(1));
    return kind == ops::Binary::kNotEqual
               ? Or(compared, Apply(ops::Unary::kLogicalNot, are_numbers))
               : And(compared, are_numbers);
  }

  // Whether the leading digits may cancel, as those of two timestamps do, and leave the lost ones.
  bool MayCancel() const {
    constexpr double kSmallShift = 16;
    if ((op_ != "Sub" && op_ != "AddV2" && op_ != "Add") || operands_.size() != 2 ||
        !AreAllExact() || All(&Float64::fits_float32) || in_.imported()[0].is_complex()) {
      return false;
    }
    for (const Value* stand_in : stand_ins_) {
      if (const Tensor* shift = stand_in->constant()) {
        return std::ranges::any_of(shift->values<float>(),
                                   [](float x) { return std::abs(x) > kSmallShift; });
      }
    }
    return op_ == "Sub";
  }

  // What the operand has beyond its stand-in: the steps between their bits, times a step's size.
  Expr Remainder(size_t operand) const {
    if (operands_[operand].fits_float32) return in_(in_.Scalar(0));
    const Expr stand_in = in_(stand_ins_[operand]);
    const Expr bits = BitsOf(Exact(operand));
    const Expr steps = CastTo(bits - BitsOf(in_.Cast(stand_in, DType::kF64)), DType::kF32);
    const Expr power = in_(in_.Emit(ops::Bitcast{DType::kF64}, {bits - FloorMod(bits, 0x1p52)}));
    return Where(Abs(stand_in) < FLT_MAX, steps * 0x1p-52 * CastTo(power, DType::kF32), 0);
  }

  Expr Difference() const {
    const auto kind = op_ == "Sub" ? ops::Binary::kSub : ops::Binary::kAdd;
    const Expr leading = Combine(kind, in_(stand_ins_[0]), stand_ins_[1]);
    const Expr first = Remainder(0);
    return leading + Combine(kind, first, Remainder(1));
  }

  NodeImporter& in_;
  const std::string& op_;
  Digits digits_;
  std::vector<Float64> operands_;  // One for each float input.
  Values stand_ins_;
};

const Tensor* Float64ValueOf(const SourceNode& node) {
  const auto value = node.op == "Const" ? node.attributes->find("value") : node.attributes->end();
  const bool is_float64 = value != node.attributes->end() && value->second.tensors.size() == 1 &&
                          value->second.tensors[0].dtype() == DType::kF64;
  return is_float64 ? value->second.tensors.data() : nullptr;
}

}  // namespace

const Float64* Float64Of(const Imported& imported) {
  const Float64* known = imported.float64.get();
  return known != nullptr && known->stand_in == imported.value ? known : nullptr;
}

Imported StandInFor(Expr exact) {
  Imported result = CastTo(exact, DType::kF32);
  result.float64 = std::make_shared<Float64>(Float64{result.value, exact});
  return result;
}

bool InvolvesFloat64(const SourceNode& node) {
  const auto names_float64 = [](const auto& attribute) {
    const std::vector<SourceType>& types = attribute.second.types;
    return types.size() == 1 && (types[0].dtype == DType::kF64 || types[0].name == "complex128");
  };
  return node.functions.empty() && node.computations.empty() &&
         (Float64ValueOf(node) || std::ranges::any_of(*node.attributes, names_float64));
}

Results ImportFloat64(NodeImporter& in) {
  if (const Tensor* constant = Float64ValueOf(in.node()))
    return ImportFloat64Constant(in, *constant);
  if (std::optional<Results> folded = FoldInFloat64(in)) return *std::move(folded);
  Results results = RunHandler(in);
  return in.ok() && !results.empty() ? Float64Node(in).Refine(std::move(results)) : results;
}

}  // namespace flatlite::importer
