// Arithmetic on values, written as formulas: `Log(1 + Exp(-x))` adds four nodes.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "graph/builder.h"

namespace flatlite {

// A value, and the builder that formulas on it add their nodes to.
class Expr {
 public:
  Expr(Builder& builder, Value* value) : builder_(&builder), value_(value) {}

  Builder& builder() const { return *builder_; }
  operator Value*() const { return value_; }  // NOLINT(google-explicit-constructor)
  Value* operator->() const { return value_; }

 private:
  Builder* builder_;
  Value* value_;
};

// An operand of a formula. A number takes the element type of the other operand.
struct ValueOrNumber {
  ValueOrNumber(Expr x) : builder(&x.builder()), value(x) {}  // NOLINT(google-explicit-constructor)
  ValueOrNumber(Value* x) : value(x) {}                       // NOLINT(google-explicit-constructor)
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  ValueOrNumber(Number x)  // NOLINT(google-explicit-constructor)
      : number(static_cast<double>(x)) {}

  Builder* builder = nullptr;
  Value* value = nullptr;
  double number = 0;
};

// One of the two must be an Expr.
Expr Combine(ops::Binary::Kind kind, ValueOrNumber a, ValueOrNumber b);
Expr Apply(ops::Unary::Kind kind, Expr x);

template <class A, class B>
concept Formula = std::same_as<A, Expr> || std::same_as<B, Expr>;

#define FL_FORMULA(name, kind) \
  template <class A, class B>  \
  requires Formula<A, B> Expr name(A a, B b) { return Combine(ops::Binary::kind, a, b); }
FL_FORMULA(operator+, kAdd)
FL_FORMULA(operator-, kSub)
FL_FORMULA(operator*, kMul)
FL_FORMULA(operator/, kDiv)
FL_FORMULA(operator<, kLess)
FL_FORMULA(operator<=, kLessEqual)
FL_FORMULA(operator>, kGreater)
FL_FORMULA(operator>=, kGreaterEqual)
FL_FORMULA(Equal, kEqual)
FL_FORMULA(NotEqual, kNotEqual)
FL_FORMULA(And, kLogicalAnd)
FL_FORMULA(Or, kLogicalOr)
FL_FORMULA(Max, kMaximum)
FL_FORMULA(Min, kMinimum)
FL_FORMULA(FloorDiv, kFloorDiv)
FL_FORMULA(FloorMod, kFloorMod)
FL_FORMULA(Atan2, kAtan2)
#undef FL_FORMULA

inline Expr operator-(Expr x) { return Apply(ops::Unary::kNeg, x); }
inline Expr Abs(Expr x) { return Apply(ops::Unary::kAbs, x); }
inline Expr Exp(Expr x) { return Apply(ops::Unary::kExp, x); }
inline Expr Log(Expr x) { return Apply(ops::Unary::kLog, x); }
inline Expr Sin(Expr x) { return Apply(ops::Unary::kSin, x); }
inline Expr Cos(Expr x) { return Apply(ops::Unary::kCos, x); }
inline Expr Tanh(Expr x) { return Apply(ops::Unary::kTanh, x); }
inline Expr Sqrt(Expr x) { return Apply(ops::Unary::kSqrt, x); }
inline Expr Rsqrt(Expr x) { return Apply(ops::Unary::kRsqrt, x); }
inline Expr Square(Expr x) { return Apply(ops::Unary::kSquare, x); }
inline Expr Floor(Expr x) { return Apply(ops::Unary::kFloor, x); }
inline Expr Ceil(Expr x) { return Apply(ops::Unary::kCeil, x); }
inline Expr Round(Expr x) { return Apply(ops::Unary::kRound, x); }
inline Expr Sign(Expr x) { return Apply(ops::Unary::kSign, x); }

Expr Clamp(Expr x, float lo, float hi);
Expr CastTo(Expr x, DType dtype);
// Two numbers give float32.
Expr Where(Expr condition, ValueOrNumber if_true, ValueOrNumber if_false);
// The coefficients start with the highest power's. There are two or more.
Expr Polynomial(Expr x, std::initializer_list<double> coefficients);

}  // namespace flatlite
