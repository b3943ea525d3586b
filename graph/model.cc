#include "graph/model.h"

#include <set>
#include <utility>

#include "support/status.h"

namespace flatlite {

Model::Model(Model&& other) noexcept { *this = std::move(other); }

Model& Model::operator=(Model&& other) noexcept {
  functions_ = std::move(other.functions_);
  by_name_ = std::move(other.by_name_);
  signatures_ = std::move(other.signatures_);
  metadata_ = std::move(other.metadata_);
  file_extras_ = std::move(other.file_extras_);
  fold_budget_ = std::move(other.fold_budget_);
  symbol_count_ = other.symbol_count_;
  for (const auto& function : functions_) function->model_ = this;
  return *this;
}

Function* Model::FindFunction(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Function& Model::AddFunction(std::string_view name) {
  std::string unique(name);
  for (size_t suffix = functions_.size(); by_name_.contains(unique); ++suffix) {
    unique = Cat(name, '_', suffix);
  }
  Function& function = *functions_.emplace_back(std::make_unique<Function>(*this, unique));
  by_name_[unique] = &function;
  return function;
}

std::vector<Function*> Model::CalleesFirst() const {
  struct Visit {
    Function* function;
    bool callees_done;
  };
  std::vector<Visit> stack;
  for (auto signature = signatures_.rbegin(); signature != signatures_.rend(); ++signature) {
    stack.push_back({FindFunction(signature->function), false});
  }
  std::vector<Function*> order;
  std::set<const Function*> entered;
  while (!stack.empty()) {
    const Visit visit = stack.back();
    stack.pop_back();
    if (visit.callees_done) {
      order.push_back(visit.function);
    } else if (visit.function != nullptr && entered.insert(visit.function).second) {
      stack.push_back({visit.function, true});
      if (functions_.size() == 1) continue;  // There is nothing else to find.
      for (const Node* node = visit.function->last_node(); node != nullptr;
           node = node->previous()) {
        const std::vector<std::string> callees = node->op().callees();
        for (auto callee = callees.rbegin(); callee != callees.rend(); ++callee) {
          stack.push_back({FindFunction(*callee), false});
        }
      }
    }
  }
  return order;
}

void Model::RemoveUnreachableFunctions() {
  const std::vector<Function*> reached = CalleesFirst();
  by_name_.clear();
  for (Function* function : reached) by_name_[function->name()] = function;
  std::erase_if(functions_, [&](const auto& function) { return !FindFunction(function->name()); });
}

absl::StatusOr<const Signature*> Model::FindSignature(std::string_view name) const {
  std::vector<std::string> names;
  for (const Signature& signature : signatures_) {
    if (name.empty() || signature.name == name) return &signature;
    names.push_back(Printable(signature.name));
  }
  return WrongUsage("the model has no signature ", Quoted(name), "; it has: ", Join(names));
}

Model Model::Clone() const {
  Model copy;
  copy.signatures_ = signatures_;
  copy.metadata_ = metadata_;
  copy.file_extras_ = file_extras_;
  copy.symbol_count_ = symbol_count_;
  for (const auto& function : functions_) copy.AddFunction(function->name()).CopyFrom(*function);
  return copy;
}

}  // namespace flatlite
