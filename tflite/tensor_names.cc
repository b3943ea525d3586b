#include "tflite/tensor_names.h"

#include <algorithm>

#include "support/text.h"
#include "tflite/file_extras.h"

namespace flatlite {

TensorNames::TensorNames(const Model& model, const std::vector<std::string>& functions) {
  for (const std::string& name : functions) {
    const Function* function = model.FindFunction(name);
    names_[function].resize(function->value_id_limit());
  }
  for (const bool only_stored : {true, false}) {
    for (const Signature& signature : model.signatures()) {
      NamePorts(signature, model.FunctionOf(signature), only_stored);
    }
  }
  for (const std::string& name : functions) NameValues(*model.FindFunction(name));
}

std::string TensorNames::Claim(const std::string& name) {
  if (name.empty()) return Numbered("c");
  return taken_.insert(name).second ? name : Numbered(name + ';');
}

std::string TensorNames::Numbered(const std::string& stem) {
  for (int& number = last_numbers_[stem];;) {
    if (std::string name = Cat(stem, ++number); taken_.insert(name).second) return name;
  }
}

// Callers that use no signature look tensors up by name, so names from a .tflite file are kept. If
// the file has no signatures, even empty names are.
void TensorNames::NamePorts(const Signature& signature, const Function& function,
                            bool only_stored) {
  const FileExtras* extras = function.model().file_extras().get();
  const bool is_stored = extras != nullptr && extras->signatures.contains(signature.name);
  if (only_stored && !is_stored) return;
  const auto name_all = [&](const Values& values, const std::vector<std::string>& ports,
                            std::map<std::string, StoredPort> StoredPorts::*side) {
    for (size_t i = 0; i < ports.size(); ++i) {
      std::optional<std::string>& name = names_.at(&function)[values[i]->id()];
      if (name) continue;
      if (!only_stored) {
        name = ports[i].empty() ? Numbered(";") : Claim(ports[i]);
      } else if (const auto& stored = extras->signatures.at(signature.name).*side;
                 stored.contains(ports[i])) {
        const std::string& own = stored.at(ports[i]).tensor_name;
        if (!own.empty() || !extras->has_signatures) taken_.insert(*(name = own));
      }
    }
  };
  name_all(function.inputs(), signature.inputs, &StoredPorts::inputs);
  name_all(function.outputs(), signature.outputs, &StoredPorts::outputs);
}

void TensorNames::NameValues(const Function& function) {
  std::vector<std::optional<std::string>>& names = names_.at(&function);
  const auto give_name = [&](const Value& value) {
    if (names[value.id()]) return;
    std::string wanted = value.name();
    if (wanted.empty() && value.constant() != nullptr) return;
    if (wanted.empty() && value.producer() != nullptr) {
      wanted = TensorNameFor(*value.producer()->origin());
      if (value.index() > 0) wanted += Cat(':', value.index());
    }
    names[value.id()] = wanted.empty() ? Numbered(";") : Claim(wanted);
  };
  // From the end, so that a layer's plain name goes to its result.
  for (auto node = function.nodes().rbegin(); node != function.nodes().rend(); ++node) {
    for (const Value* output : node->outputs()) give_name(*output);
  }
  for (const Value* input : function.inputs()) give_name(*input);
  for (const Node& node : function.nodes()) {
    for (const Value* input : node.inputs()) give_name(*input);
  }
  for (const Value* output : function.outputs()) give_name(*output);
}

}  // namespace flatlite
