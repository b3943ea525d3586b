// Exponentials, logarithms, trigonometry and their relatives.
#include "converter/tensorflow/importer/ops/elementwise.h"
#include "graph/compose/filling.h"
#include "graph/compose/formulas.h"

namespace flatlite::importer {
namespace {

// The cosine that goes with a sine, and the other way round.
Expr OtherLeg(Expr x) { return Sqrt((1 - x) * (1 + x)); }

Results ImportAtan(NodeImporter& in) {
  const Expr x = in.Input(0);
  return Atan2(x, FilledLike(in, x, 1));
}

}  // namespace

Operations SpecialFunctionOperations() {
  return {
      {"Exp", 1, AsFormula(Exp)},
      {"Expm1", 1, AsFormula(Expm1)},
      {"Log", 1, AsFormula(Log)},
      {"Log1p", 1, AsFormula(Log1p)},
      {"Xlogy", 2, AsFormula([](Expr x, Expr y) { return Where(Equal(x, 0), 0, x * Log(y)); })},
      {"Xlog1py", 2, AsFormula([](Expr x, Expr y) { return Where(Equal(x, 0), 0, x * Log1p(y)); })},
      {"Sin", 1, AsFormula(Sin)},
      {"Cos", 1, AsFormula(Cos)},
      {"Tan", 1, AsFormula(Tan)},
      {"Asin", 1, AsFormula([](Expr x) { return Atan2(x, OtherLeg(x)); })},
      {"Acos", 1, AsFormula([](Expr x) { return Atan2(OtherLeg(x), x); })},
      {"Atan", 1, ImportAtan},
      {"Atan2", 2, AsBinary(ops::Binary::kAtan2)},
      {"Sinh", 1, AsFormula([](Expr x) { return Tanh(x) * Cosh(x); })},
      {"Cosh", 1, AsFormula(Cosh)},
      {"Asinh", 1, AsFormula(Asinh)},
      {"Acosh", 1, AsFormula(Acosh)},
      {"Atanh", 1, AsFormula(Atanh)},
      {"Erf", 1, AsUnary(ops::Unary::kErf)},
      {"Erfc", 1, AsUnary(ops::Unary::kErfc)},
      {"Lgamma", 1, AsFormula(LogGamma)},
      {"Digamma", 1, AsFormula(Digamma)},
      {"Erfinv", 1, AsFormula(Erfinv)},
      {"Ndtri", 1, AsFormula(Ndtri)},
      {"BesselI0e", 1, AsFormula([](Expr x) { return ScaledBessel(x, 0); })},
      {"BesselI1e", 1, AsFormula([](Expr x) { return ScaledBessel(x, 1); })},
      {"BesselI0", 1, AsFormula([](Expr x) { return ScaledBessel(x, 0) * Exp(Abs(x)); })},
      {"BesselI1", 1, AsFormula([](Expr x) { return ScaledBessel(x, 1) * Exp(Abs(x)); })},
  };
}

}  // namespace flatlite::importer
