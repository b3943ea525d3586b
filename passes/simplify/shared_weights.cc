#include "passes/simplify/shared_weights.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/compose/matching.h"
#include "support/stable_hash.h"
#include "support/status.h"

namespace flatlite {
namespace {

// The constants of a model that were derived from one large source tensor.
struct Descendants {
  int64_t uses = 0;
  std::map<uint64_t, size_t> bytes_by_recipe;

  size_t bytes() const {
    size_t total = 0;
    for (const auto& [recipe, size] : bytes_by_recipe) total += size;
    return total;
  }
};

bool IsLargeConstant(const Value* value) {
  return value->constant() != nullptr && value->constant()->byte_size() > kSmallConstantBytes;
}

std::map<const void*, Descendants> DescendantsBySource(const Model& model) {
  std::map<const void*, Descendants> found;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      for (const Value* input : node.inputs()) {
        if (!IsLargeConstant(input)) continue;
        const auto lineage = input->constant()->lineage();
        Descendants& descendants = found[lineage.source];
        ++descendants.uses;
        descendants.bytes_by_recipe[lineage.recipe] = input->constant()->byte_size();
      }
    }
  }
  return found;
}

// Constants of one source and shape. Reading one may compute it, so a lone one is never read, and
// the others once unless they are equal.
class Siblings {
 public:
  // The first one added that has the same elements.
  const Tensor& FirstLike(const Tensor& tensor) {
    const auto [entry, is_new] = first_by_recipe_.emplace(tensor.lineage().recipe, tensor);
    Tensor& first = entry->second;
    if (!is_new || first_by_recipe_.size() == 1) return first;
    if (first_by_hash_.empty()) {
      for (const auto& [recipe, other] : first_by_recipe_) {
        if (recipe != entry->first) first_by_hash_.emplace(HashOf(other), other);
      }
    }
    const auto [alike, is_distinct] = first_by_hash_.emplace(HashOf(tensor), tensor);
    if (!is_distinct && Identical(alike->second, tensor)) first = alike->second;
    return first;
  }

 private:
  static uint64_t HashOf(const Tensor& tensor) {
    const Tensor whole = tensor.Materialized();
    return StableHash({reinterpret_cast<const char*>(whole.raw()), whole.byte_size()});
  }

  std::map<uint64_t, Tensor> first_by_recipe_;
  std::map<uint64_t, Tensor> first_by_hash_;
};

// Marks the constants that descend from these sources, and no others.
void MarkShared(Model& model, const std::set<const void*>& sources) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      for (Value* input : node.inputs()) {
        if (!IsLargeConstant(input)) continue;
        function->SetShared(input, sources.contains(input->constant()->lineage().source));
      }
    }
  }
}

}  // namespace

void UniteEqualDescendants(Model& model) {
  std::map<std::tuple<const void*, DType, Ints>, Siblings> siblings;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      for (Value* input : Values(node.inputs())) {
        if (!IsLargeConstant(input)) continue;
        const Tensor& own = *input->constant();
        const Tensor& first =
            siblings[{own.lineage().source, own.dtype(), own.dims()}].FirstLike(own);
        if (first.lineage().recipe != own.lineage().recipe &&
            SameQuantization(first.quantization(), own.quantization())) {
          function->ReplaceUses(input, function->AddConstant(first));
        }
      }
    }
  }
}

absl::Status KeepingWeightsShared(Model& model, absl::Status (*pass)(Model&)) {
  UniteEqualDescendants(model);
  std::map<const void*, Descendants> shared = DescendantsBySource(model);
  std::erase_if(shared, [](const auto& entry) { return entry.second.uses == 1; });
  if (shared.empty()) return pass(model);

  Model original = model.Clone();
  FL_RETURN_IF_ERROR(pass(model));
  std::set<const void*> multiplied;
  for (const auto& [source, after] : DescendantsBySource(model)) {
    const auto before = shared.find(source);
    if (before != shared.end() && after.bytes() > before->second.bytes()) multiplied.insert(source);
  }
  if (multiplied.empty()) return absl::OkStatus();
  model = std::move(original);
  MarkShared(model, multiplied);
  absl::Status status = pass(model);
  MarkShared(model, {});
  return status;
}

}  // namespace flatlite
