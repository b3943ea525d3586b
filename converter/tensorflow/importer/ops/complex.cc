// Complex numbers, which are carried as their real and imaginary parts.
#include <unordered_map>

#include "converter/tensorflow/importer/operation.h"
#include "graph/compose/filling.h"
#include "graph/compose/products.h"

namespace flatlite::importer {
namespace {

Results ImportComplex(NodeImporter& in) {
  const Expr real = in.Input(0);
  const Expr imaginary = in.Input(1);
  if (real->shape() == imaginary->shape()) return Complex{real, imaginary};
  const Expr sum = real + imaginary;  // Has the shape that both broadcast to.
  const Expr spread = BroadcastLike(in, real, sum);
  return Complex{spread, IsKnownZero(imaginary) ? Apply(ops::Unary::kZerosLike, spread)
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
      {"Pow", OfTwoComplex(ComplexPower)},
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
