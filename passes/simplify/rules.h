// The rules of Simplify, by family. Each family is one file of this folder, with its list at the
// end. docs/rewrites.md describes them.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "graph/rewriter.h"

namespace flatlite {

using Rules = std::span<const Rule>;

// These remove nodes and canonicalize, so that the other rules have only one form to match.
Rules ReshapeRules();
Rules TransposeRules();
Rules SelectionRules();
Rules ArithmeticRules();
Rules BroadcastRules();
Rules MarkedWeightRules();

// These fuse several operators into one.
Rules ActivationRules();
Rules PiecewiseRules();
Rules NormalizationRules();
Rules ConvolutionRules();
Rules ResizeRules();

// These move operators past their neighbours, which could hide the patterns above.
Rules SinkingRules();
Rules ScalingRules();
Rules ProductRules();

// These give forms that run faster, but that the other rules cannot see through.
Rules FinishingRules();

std::vector<Rule> JoinRules(std::initializer_list<Rules> families);

std::vector<Rule> AllSimplifyingRules();

// One rule of any family. An unknown name gives a rule that fails.
Rule FindRule(std::string_view name);

}  // namespace flatlite
