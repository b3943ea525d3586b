#include "quantization/layer_patterns.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "quantization/layer.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// Whether the pieces between the pattern's stars stand in the name, in order.
bool PatternMatches(const std::string& pattern, const std::string& name) {
  if (name.empty()) return false;
  const std::string parts = "/" + name + "/";
  const std::string wanted = "/" + pattern + "/";
  size_t position = 0;
  for (size_t start = 0; start < wanted.size();) {
    const size_t star = std::min(wanted.find('*', start), wanted.size());
    position = parts.find(std::string_view(wanted).substr(start, star - start), position);
    if (position == std::string::npos) return false;
    position += star - start;
    start = star + 1;
  }
  return true;
}

bool RuleMatches(const LayerRule& rule, const Node& node) {
  const auto matches = [&](const std::string& name) { return PatternMatches(rule.pattern, name); };
  for (const Origin* origin = node.origin().get(); origin != nullptr;
       origin = origin->caller.get()) {
    if (matches(origin->layer) || matches(origin->composite) ||
        std::any_of(origin->covers.begin(), origin->covers.end(), matches)) {
      return true;
    }
  }
  return false;
}

}  // namespace

LayerRule::Action ActionFor(std::span<const LayerRule> rules, const Node& node) {
  for (auto rule = rules.rbegin(); rule != rules.rend(); ++rule) {
    if (RuleMatches(*rule, node)) return rule->action;
  }
  return LayerRule::Action::kDefault;
}

absl::Status CheckPatternsMatch(std::span<const LayerRule> rules, const Model& model) {
  constexpr size_t kExamples = 4;
  for (const LayerRule& rule : rules) {
    bool matched = false;
    std::vector<std::string> examples;
    for (const auto& function : model.functions()) {
      for (const Node& node : function->nodes()) {
        matched = matched || RuleMatches(rule, node);
        if (IsComposite(node) && examples.size() < kExamples) {
          examples.push_back(Quoted(ReportedName(node)));
        }
      }
    }
    if (!matched) {
      return WrongUsage("the rule for ", Quoted(rule.pattern), " matches no layer or composite",
                        examples.empty() ? "" : "; the model's layers include ", Join(examples));
    }
  }
  return absl::OkStatus();
}

}  // namespace flatlite::quantization
