#include <map>
#include <vector>

#include "graph/text_form.h"
#include "support/text.h"

namespace flatlite {
namespace {

std::string ElementText(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) return Cat('"', Printable(tensor.StringAt(index)), '"');
  if (tensor.dtype() == DType::kF64) return Cat(tensor.NumberAt(index));
  if (IsFloat(tensor.dtype())) return Cat(static_cast<float>(tensor.NumberAt(index)));
  return Cat(tensor.IntAt(index));
}

class Printer {
 public:
  explicit Printer(const PrintOptions& options) : options_(options) {}

  std::string PrintModel(const Model& model) {
    for (const auto& function : model.functions()) PrintFunction(*function);
    const auto quoted = [](std::vector<std::string> names) {
      for (std::string& name : names) name = Cat('"', Printable(name), '"');
      return Join(names);
    };
    for (const Signature& signature : model.signatures()) {
      text_ += Cat("signature ", quoted({signature.name}), " = ", quoted({signature.function}), '(',
                   quoted(signature.inputs), ") -> (", quoted(signature.outputs), ")\n");
    }
    return std::move(text_);
  }

 private:
  void PrintFunction(const Function& function) {
    names_.assign(function.value_id_limit(), "");
    name_count_ = 0;
    text_ += Cat("function \"", Printable(function.name()), "\":\n");
    for (const Value* input : function.inputs()) {
      text_ += Cat("  ", Name(input), " = input ", TypeText(input->type()), '\n');
    }
    for (const Node& node : function.nodes()) PrintNode(node);
    const std::string outputs = OperandsText(function.outputs());
    text_ += Cat("  return ", outputs, '\n');
  }

  void PrintNode(const Node& node) {
    const std::string operands = OperandsText(node.inputs());
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const Value* output : node.outputs()) {
      names.push_back(Name(output));
      types.push_back(TypeText(output->type()));
    }
    text_ +=
        Cat("  ", Join(names), names.empty() ? "" : " = ", node.op().name(), '(', operands, ')',
            Renumbered(AttributesToString(node.op())), types.empty() ? "" : " -> ", Join(types));
    const Origin& origin = *node.origin();
    if (options_.origins && !origin.layer.empty())
      text_ += Cat("  # ", Printable(TensorNameFor(origin)));
    if (options_.origins && !origin.composite.empty()) {
      text_ += Cat("  # ", Printable(origin.composite));
    }
    text_ += '\n';
  }

  // Declares the large constants among them first.
  std::string OperandsText(const Values& values) {
    std::vector<std::string> texts;
    for (const Value* value : values) {
      const Tensor* tensor = value->constant();
      if (tensor != nullptr && tensor->size() <= options_.max_elements &&
          tensor->dtype() != DType::kC64) {
        std::vector<std::string> elements;
        for (int64_t i = 0; i < tensor->size(); ++i) elements.push_back(ElementText(*tensor, i));
        texts.push_back(Cat(value->type(), "=[", Join(elements, ","), ']'));
        continue;
      }
      if (tensor != nullptr && names_[value->id()].empty()) {
        text_ += Cat("  ", Name(value), " = constant ", value->type(), '\n');
      }
      texts.push_back(Name(value));
    }
    return Join(texts);
  }

  const std::string& Name(const Value* value) {
    std::string& name = names_[value->id()];
    if (name.empty()) name = Cat('v', name_count_++);
    return name;
  }

  std::string TypeText(const Type& type) { return Renumbered(ToString(type)); }

  // A symbol is an "s" and digits after one of "[,*".
  std::string Renumbered(std::string_view text) {
    std::string result;
    for (size_t at = 0; at < text.size();) {
      const size_t end = std::min(text.find_first_not_of("0123456789", at + 1), text.size());
      if (text[at] == 's' && end > at + 1 && at > 0 &&
          std::string_view("[,*").find(text[at - 1]) != std::string_view::npos) {
        const auto entry = symbols_.emplace(text.substr(at, end - at), symbols_.size() + 1).first;
        result += Cat('s', entry->second);
        at = end;
      } else {
        result += text[at++];
      }
    }
    return result;
  }

  const PrintOptions& options_;
  std::string text_;
  std::vector<std::string> names_;
  int name_count_ = 0;
  std::map<std::string, size_t> symbols_;
};

}  // namespace

std::string Print(const Model& model, const PrintOptions& options) {
  return Printer(options).PrintModel(model);
}

}  // namespace flatlite
