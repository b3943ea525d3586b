// The activation functions that TensorFlow has as one operation.
#include "converter/tensorflow/importer/ops/elementwise.h"
#include "graph/compose/formulas.h"
#include "graph/ops/neural.h"

namespace flatlite::importer {
namespace {

Expr Relu(Expr x) { return IsFloat(x->dtype()) ? Clamp(x, 0, kInfinity) : Max(x, 0); }

Expr Relu6(Expr x) { return IsFloat(x->dtype()) ? Clamp(x, 0, 6) : Min(Max(x, 0), 6); }

Results ImportLeakyRelu(NodeImporter& in) {
  return in.Emit(ops::LeakyRelu{in.FloatAttr("alpha", 0.2F)}, {in.Input(0)});
}

Results ImportSelu(NodeImporter& in) {
  const Expr elu = Apply(ops::Unary::kElu, in.Input(0));
  return in(in.Emit(ops::LeakyRelu{kSeluAlpha}, {elu})) * kSeluScale;
}

// Neither overflows for large x nor reaches zero for very negative x.
Expr Softplus(Expr x) { return Relu(x) + Log1p(Exp(-Abs(x))); }

}  // namespace

Operations ActivationOperations() {
  return {
      {"Relu", 1, AsFormula(Relu)},
      {"Relu6", 1, AsFormula(Relu6)},
      {"LeakyRelu", 1, ImportLeakyRelu},
      {"Elu", 1, AsUnary(ops::Unary::kElu)},
      {"Selu", 1, ImportSelu},
      {"Sigmoid", 1, AsUnary(ops::Unary::kLogistic)},
      {"Tanh", 1, AsUnary(ops::Unary::kTanh)},
      {"Softplus", 1, AsFormula(Softplus)},
      {"Softsign", 1, AsFormula([](Expr x) { return x / (Abs(x) + 1); })},
      {"Softmax", 1, [](NodeImporter& in) { return in.Emit(ops::Softmax{}, {in.Input(0)}); }},
      {"LogSoftmax", 1, [](NodeImporter& in) { return in.Emit(ops::LogSoftmax{}, {in.Input(0)}); }},
  };
}

}  // namespace flatlite::importer
