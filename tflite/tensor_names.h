#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "graph/model.h"

namespace flatlite {

// Gives each tensor of a file a name of its own, since other tools look tensors up by name. A name
// that is taken gets ";1", ";2" and so on: the layer's name is what stands before a semicolon.
class TensorNames {
 public:
  // `functions` are the file's subgraphs, in order.
  TensorNames(const Model& model, const std::vector<std::string>& functions);

  // Nothing for a constant that has none yet.
  const std::optional<std::string>& Of(const Function& function, const Value& value) const {
    return names_.at(&function)[value.id()];
  }
  // For any other tensor. An empty name gives "c1", "c2" and so on.
  std::string Claim(const std::string& name);

 private:
  std::string Numbered(const std::string& stem);
  void NamePorts(const Signature& signature, const Function& function, bool only_stored);
  void NameValues(const Function& function);

  std::map<const Function*, std::vector<std::optional<std::string>>> names_;  // By value id.
  std::unordered_set<std::string> taken_;
  std::map<std::string, int> last_numbers_;  // By their stem.
};

}  // namespace flatlite
