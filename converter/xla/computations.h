// XLA's reductions, scatters and sorts take a function of scalars, where builtins have a fixed
// meaning. This recognizes what such a function does, after it has been imported into the typed
// graph.
#pragma once

#include <optional>
#include <vector>

#include "graph/compose/expression.h"

namespace flatlite::xla {

enum class Combiner : uint8_t { kAdd, kMul, kMax, kMin, kAnd, kOr, kKeep, kReplace };

// How a function of n old values and n new ones gives each of its n results. Empty unless each is
// one operation on its own pair.
std::optional<std::vector<Combiner>> CombinersOf(const Function& function);

Expr Combined(Combiner combiner, Expr old, Expr update);

// The scalar that changes nothing when it is combined.
Tensor NeutralFor(Combiner combiner, DType dtype);
bool IsNeutralFor(Combiner combiner, const Value* x);

// For a function of two pairs (value, place) that gives the pair with the largest value, or the
// smallest, and on a tie the one with the lower place: kMax or kMin.
std::optional<Combiner> PlaceFinderOf(const Function& function);

// For a function of two values that says whether the first stays: kMax for >=, and kMin for <=.
std::optional<Combiner> SelectorOf(const Function& function);

struct SortKey {
  int operand = 0;
  bool descending = false;
};

// For a comparison of two elements of each operand: its keys, the one that counts most first.
std::optional<std::vector<SortKey>> SortKeysOf(const Function& function);

}  // namespace flatlite::xla
