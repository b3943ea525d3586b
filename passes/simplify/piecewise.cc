// Replaces piecewise functions, written with selects, by one operator.
#include <algorithm>
#include <cmath>
#include <functional>

#include "graph/compose/matching.h"
#include "graph/compose/tabulation.h"
#include "passes/simplify/rules.h"

namespace flatlite {
namespace {

using ops::Binary;
using ops::Unary;
using Column = Tabulation::Column;

// Whether it is x, |x| or x^2, perhaps negated.
bool IsPlainFormOf(const Value* x, const Value* value) {
  if (const Node* negation = UnaryOf(value, Unary::kNeg)) value = negation->input(0);
  for (const Unary::Kind kind : {Unary::kAbs, Unary::kSquare}) {
    if (const Node* node = UnaryOf(value, kind)) return node->input(0) == x;
  }
  return value == x;
}

// Test points that cover every piece of the function: a dense grid, and both sides of each
// breakpoint. Empty unless `result` is a function of x alone whose breakpoints can be read off.
Column PlacesToCompare(const Value* x, const Value* result) {
  Tabulation formula;
  formula.Set(x, {});
  if (formula.Of(result) == nullptr) return {};
  Column places{NAN, INFINITY, -INFINITY};
  for (int i = -400; i <= 400; ++i) places.push_back(i / 40.0);
  for (int power = -24; power <= 60; power += 2)
    places.insert(places.end(), {std::ldexp(1.0, power), std::ldexp(-1.0, power)});
  for (const Node* node : formula.nodes()) {
    const auto* test = node->As<Binary>();
    if (test == nullptr || !test->is_comparison()) continue;
    const double joint = ScalarOf(node->input(1)).value_or(NAN);
    if (!std::isfinite(joint) || !IsPlainFormOf(x, node->input(0))) return {};
    for (const double place : {joint, std::sqrt(std::abs(joint))}) {
      for (const double side : {1 - 1e-6, 1.0, 1 + 1e-6})
        places.insert(places.end(), {place * side, -place * side});
    }
  }
  return places;
}

// Recognizes a piecewise function of one value by evaluating it. JAX writes erfc, ELU and clamps
// this way.
void RecognisePiecewise(const Node& node, const ops::Select& /*op*/, Patch& patch) {
  const auto test = Producer<Binary>(node.input(0));
  if (!test || !test.op->is_comparison() || !IsFloat32(node.output())) return;
  const Node* size = UnaryOf(test.input(0), Unary::kAbs);
  Value* x = size != nullptr ? size->input(0) : test.input(0);
  const Column places = IsFloat32(x) && x->shape() == node.output()->shape()
                            ? PlacesToCompare(x, node.output())
                            : Column{};
  if (places.empty()) return;
  Tabulation formula(places.size());
  formula.Set(x, places);
  const Column& results = *formula.Of(node.output());
  const auto follows = [&](double tolerance, const std::function<double(double)>& function) {
    return std::equal(
        places.begin(), places.end(), results.begin(), [&](double place, double result) {
          if (std::isnan(place)) return std::isnan(result);
          const double expected = function(place);
          return result == expected ||
                 (std::isfinite(expected) &&
                  std::abs(result - expected) <= tolerance * (std::abs(expected) + 1e-30));
        });
  };
  constexpr double kApproximation = 4e-6;
  const double highest = results[1];
  const double lowest = results[2];
  if (lowest <= highest && follows(0, [&](double z) { return std::clamp(z, lowest, highest); })) {
    patch.Replace(
        patch.Emit(ops::Clamp{static_cast<float>(lowest), static_cast<float>(highest)}, {x}));
  } else if (follows(kApproximation, [](double z) { return std::erfc(z); })) {
    patch.Replace(patch.Unary(Unary::kErfc, x));
  } else if (std::isfinite(lowest) && follows(kApproximation, [&](double z) {
               return z > 0 ? z : -lowest * std::expm1(z);
             })) {
    Value* elu = patch.Unary(Unary::kElu, x);
    patch.Replace(lowest == -1 ? elu
                               : patch.Emit(ops::LeakyRelu{static_cast<float>(-lowest)}, {elu}));
  }
}

}  // namespace

Rules PiecewiseRules() {
  static constexpr Rule kRules[] = {PlainRule<RecognisePiecewise>("recognise_piecewise")};
  return kRules;
}

}  // namespace flatlite
