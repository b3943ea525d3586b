// Complex numbers, which are carried as their real and imaginary parts.
#include "converter/tensorflow/importer/ops/complex.h"

#include <unordered_map>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/filling.h"
#include "graph/compose/products.h"
#include "graph/rewriter.h"

namespace flatlite::importer {
namespace {

// The complex64 value that the two parts were split from, or null.
Value* WholeOf(const Complex& z) {
  const auto real = Producer<ops::Unary>(z.real);
  const auto imaginary = Producer<ops::Unary>(z.imaginary);
  const bool is_split = real && real.op->kind == ops::Unary::kReal && imaginary &&
                        imaginary.op->kind == ops::Unary::kImag &&
                        real.input(0) == imaginary.input(0);
  return is_split ? real.input(0) : nullptr;
}

bool IsZero(const Value* x) {
  const auto unary = Producer<ops::Unary>(x);
  return (unary && unary.op->kind == ops::Unary::kZerosLike) || UniformNumber(x) == 0.0;
}

Complex Conjugate(const Complex& z) { return {z.real, -z.imaginary}; }

Expr SquaredMagnitude(const Complex& z) { return Square(z.real) + Square(z.imaginary); }

Expr Magnitude(const Complex& z) {
  Value* whole = WholeOf(z);
  return whole != nullptr ? Apply(ops::Unary::kComplexAbs, {z.real.builder(), whole})
                          : Sqrt(SquaredMagnitude(z));
}

Expr Phase(const Complex& z) { return Atan2(z.imaginary, z.real); }

Complex FromPolar(Expr magnitude, Expr phase) {
  return {magnitude * Cos(phase), magnitude * Sin(phase)};
}

// A real factor, such as a mask, needs half the work.
Complex Times(const Complex& a, const Complex& b) {
  if (IsZero(b.imaginary)) return {a.real * b.real, a.imaginary * b.real};
  if (IsZero(a.imaginary)) return {a.real * b.real, a.real * b.imaginary};
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

Complex DividedBy(const Complex& a, const Complex& b) {
  if (IsZero(b.imaginary)) return {a.real / b.real, a.imaginary / b.real};
  const Complex numerator = Times(a, Conjugate(b));
  const Expr denominator = SquaredMagnitude(b);
  return {numerator.real / denominator, numerator.imaginary / denominator};
}

Complex ZeroWhereZero(const Complex& guard, const Complex& z) {
  const Expr is_zero = And(Equal(guard.real, 0), Equal(guard.imaginary, 0));
  return {Where(is_zero, 0, z.real), Where(is_zero, 0, z.imaginary)};
}

Complex ComplexExp(const Complex& z) { return FromPolar(Exp(z.real), z.imaginary); }

Complex ComplexLog(const Complex& z) { return {Log(Magnitude(z)), Phase(z)}; }

Complex ComplexSqrt(const Complex& z) { return FromPolar(Sqrt(Magnitude(z)), Phase(z) * 0.5); }

Complex ComplexSign(const Complex& z) {
  const Expr magnitude = Magnitude(z);
  return ZeroWhereZero(z, {z.real / magnitude, z.imaginary / magnitude});
}

Results ImportComplex(NodeImporter& in) {
  const Expr real = in.Input(0);
  const Expr imaginary = in.Input(1);
  if (real->shape() == imaginary->shape()) return Complex{real, imaginary};
  const Expr sum = real + imaginary;  // Has the shape that both broadcast to.
  const Expr spread = BroadcastLike(in, real, sum);
  return Complex{spread, IsZero(imaginary) ? Apply(ops::Unary::kZerosLike, spread)
                                           : BroadcastLike(in, imaginary, sum)};
}

// Imports the node as if each complex input were only one of its parts.
Results ImportOnePart(NodeImporter& in, Value* Imported::*part) {
  Results inputs = in.imported();
  for (Imported& input : inputs) {
    input = input.is_complex() ? input.*part : in.ValueOf(input);
  }
  if (!in.ok()) return {};
  NodeImporter one_part(in.parent(), in.function(), in.node(), inputs);
  Results results = FindOperation(in.node().op)->import(one_part);
  if (!one_part.ok()) in.Fail(one_part.status());
  return results;
}

Results ImportRealPart(NodeImporter& in) { return ImportOnePart(in, &Imported::value); }

Results ImportPartByPart(NodeImporter& in) {
  Results results = ImportRealPart(in);
  const Results imaginary = ImportOnePart(in, &Imported::imaginary);
  for (size_t i = 0; in.ok() && i < results.size(); ++i) results[i].imaginary = imaginary[i].value;
  return results;
}

Results ImportComplexCast(NodeImporter& in) {
  const Complex z = in.ComplexInput(0);
  const DType to = in.TypeAttr("DstT");
  return to == DType::kC64 ? Results(z) : CastTo(z.real, to);
}

Results ImportComplexMatMul(NodeImporter& in) {
  const bool adjoint_a = in.BoolAttr("adj_x", false);
  const bool adjoint_b = in.BoolAttr("adj_y", false);
  const Complex a = adjoint_a ? Conjugate(in.ComplexInput(0)) : in.ComplexInput(0);
  const Complex b = adjoint_b ? Conjugate(in.ComplexInput(1)) : in.ComplexInput(1);
  const auto product = [&](Value* x, Value* y) {
    return MultiplyMatrices(in, x, y, in.BoolAttr("transpose_a", adjoint_a),
                            in.BoolAttr("transpose_b", adjoint_b));
  };
  return Complex{product(a.real, b.real) - product(a.imaginary, b.imaginary),
                 product(a.real, b.imaginary) + product(a.imaginary, b.real)};
}

Results ImportComplexTranspose(NodeImporter& in) {
  Results results = ImportPartByPart(in);
  if (in.ok()) results[0].imaginary = -in(results[0].imaginary);
  return results;
}

Results ImportComplexEqual(NodeImporter& in) {
  const Complex a = in.ComplexInput(0);
  const Complex b = in.ComplexInput(1);
  const Expr same = And(Equal(a.real, b.real), Equal(a.imaginary, b.imaginary));
  return in.node().op == "Equal" ? same : Apply(ops::Unary::kLogicalNot, same);
}

template <class Result>
Handler OfComplex(Result (*formula)(const Complex&)) {
  return [formula](NodeImporter& in) { return formula(in.ComplexInput(0)); };
}

Handler OfTwoComplex(Complex (*formula)(const Complex&, const Complex&)) {
  return [formula](NodeImporter& in) { return formula(in.ComplexInput(0), in.ComplexInput(1)); };
}

std::unordered_map<std::string_view, Handler> MakeComplexForms() {
  std::unordered_map<std::string_view, Handler> forms{
      {"Cast", ImportComplexCast},
      {"Mul", OfTwoComplex(Times)},
      {"Div", OfTwoComplex(DividedBy)},
      {"RealDiv", OfTwoComplex(DividedBy)},
      {"DivNoNan", OfTwoComplex([](const Complex& a, const Complex& b) {
         return ZeroWhereZero(b, DividedBy(a, b));
       })},
      {"Pow", OfTwoComplex([](const Complex& a, const Complex& b) {
         return ZeroWhereZero(a, ComplexExp(Times(ComplexLog(a), b)));
       })},
      {"Square", OfComplex(+[](const Complex& z) { return Times(z, z); })},
      {"Reciprocal", OfComplex(+[](const Complex& z) {
         const Expr squared = SquaredMagnitude(z);
         return Complex{z.real / squared, -z.imaginary / squared};
       })},
      {"Exp", OfComplex(ComplexExp)},
      {"Log", OfComplex(ComplexLog)},
      {"Sqrt", OfComplex(ComplexSqrt)},
      {"Sign", OfComplex(ComplexSign)},
      {"Equal", ImportComplexEqual},
      {"NotEqual", ImportComplexEqual},
      {"MatMul", ImportComplexMatMul},
      {"BatchMatMul", ImportComplexMatMul},
      {"BatchMatMulV2", ImportComplexMatMul},
      {"ConjugateTranspose", ImportComplexTranspose},
      {"OnesLike",
       [](NodeImporter& in) {
         const Expr real = in.ComplexInput(0).real;
         return Complex{FilledLike(in, real, 1), FilledLike(in, real, 0)};
       }},
  };
  for (const std::string_view name : {"Shape", "ShapeN", "Rank", "Size"}) {
    forms[name] = ImportRealPart;
  }
  for (const std::string_view name : {"Add",
                                      "AddV2",
                                      "AddN",
                                      "Sub",
                                      "Neg",
                                      "Sum",
                                      "Mean",
                                      "Cumsum",
                                      "Select",
                                      "SelectV2",
                                      "Reshape",
                                      "ExpandDims",
                                      "Squeeze",
                                      "Fill",
                                      "ZerosLike",
                                      "BroadcastTo",
                                      "Transpose",
                                      "Concat",
                                      "ConcatV2",
                                      "Pack",
                                      "Unpack",
                                      "Split",
                                      "SplitV",
                                      "Pad",
                                      "PadV2",
                                      "MirrorPad",
                                      "Tile",
                                      "ReverseV2",
                                      "Roll",
                                      "Slice",
                                      "Gather",
                                      "GatherV2",
                                      "GatherNd",
                                      "StridedSlice",
                                      "ScatterNd",
                                      "TensorScatterUpdate",
                                      "TensorScatterAdd"}) {
    forms[name] = ImportPartByPart;
  }
  return forms;
}

}  // namespace

Complex SplitComplex(Expr z) { return {Apply(ops::Unary::kReal, z), Apply(ops::Unary::kImag, z)}; }

Expr JoinComplex(Complex z) {
  Builder& builder = z.real.builder();
  if (Value* whole = WholeOf(z)) return {builder, whole};
  return {builder,
          builder.Emit(ops::Bitcast{DType::kC64}, {builder.Pack({z.real, z.imaginary}, -1)})};
}

const Handler* FindComplexForm(std::string_view name) {
  static const auto* const forms = new auto(MakeComplexForms());
  const auto found = forms->find(name);
  return found == forms->end() ? nullptr : &found->second;
}

Operations ComplexOperations() {
  return {
      {"Complex", 2, ImportComplex},
      {"Real", 1, [](NodeImporter& in) { return in.ComplexInput(0).real; }},
      {"Imag", 1, [](NodeImporter& in) { return in.ComplexInput(0).imaginary; }},
      {"Conj", 1, OfComplex(Conjugate)},
      {"ComplexAbs", 1, OfComplex(Magnitude)},
      {"Angle", 1, OfComplex(Phase)},
  };
}

}  // namespace flatlite::importer
