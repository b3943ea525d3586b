#include "reports/comparison/layer_pairs.h"

#include <algorithm>
#include <cstring>

namespace flatlite {
namespace {

// As a file would name it, so that a graph and the file that is written from it pair alike.
Origin NamedOrigin(const Node& node) {
  const std::string& given = node.output()->name();
  return OriginOfTensorName(given.empty() ? TensorNameFor(*node.origin()) : given);
}

// TensorFlow joins the names of fused layers with semicolons, the last layer first.
std::string LayerKey(const Node& node) {
  const std::string name = NamedOrigin(node).layer;
  return name.substr(0, name.find(';'));
}

bool IsRescaled(const Node& node) { return NamedOrigin(node).part == Origin::Part::kRescaled; }

// The last node of each name gives the layer's result. Each is listed by its function too.
std::map<std::string, const Node*> NamedResults(const std::vector<const Function*>& functions) {
  std::map<std::string, const Node*> results;
  for (const Function* function : functions) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty() || node.output()->dtype() == DType::kHandle) continue;
      const std::string key = LayerKey(node);
      if (!key.empty()) results[function->name() + '\n' + key] = results[key] = &node;
    }
  }
  return results;
}

// A copy of every so many rows, with no more than about `most` elements.
Tensor Excerpt(const Tensor& tensor, int64_t most) {
  if (most == 0 || tensor.size() <= most || !IsReal(tensor.type())) {
    return tensor.Clone();
  }
  const int64_t rows = tensor.size() / tensor.dim(-1);
  const int64_t kept = std::max<int64_t>(most / tensor.dim(-1), 1);
  const size_t row_bytes = tensor.byte_size() / rows;
  Tensor excerpt = Tensor::Uninitialized(tensor.dtype(), {kept, tensor.dim(-1)});
  for (int64_t i = 0; i < kept; ++i) {
    std::memcpy(excerpt.mutable_raw() + i * row_bytes, tensor.raw() + i * rows / kept * row_bytes,
                row_bytes);
  }
  return excerpt.WithQuantization(tensor.quantization());
}

}  // namespace

std::vector<LayerPair> PairLayers(const std::vector<const Function*>& expected,
                                  const std::vector<const Function*>& actual) {
  const std::map<std::string, const Node*> ours = NamedResults(expected);
  const std::map<std::string, const Node*> theirs = NamedResults(actual);
  std::vector<LayerPair> pairs;
  for (const Function* function : expected) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty()) continue;
      const std::string key = LayerKey(node);
      const std::string local = function->name() + '\n' + key;
      const auto own = ours.find(local);
      auto other = theirs.find(local);
      if (other == theirs.end()) other = theirs.find(key);
      if (own == ours.end() || own->second != &node || other == theirs.end()) continue;
      if (IsReal(node.output()->type()) == IsReal(other->second->output()->type())) {
        pairs.push_back(
            {key, &node, other->second, IsRescaled(node) || IsRescaled(*other->second)});
      }
    }
  }
  return pairs;
}

LayerComparer::PairObserver::PairObserver(const std::vector<LayerPair>& pairs,
                                          const Node* LayerPair::*side, Callback callback)
    : callback_(std::move(callback)) {
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Node& node = *(pairs[i].*side);
    pairs_.insert({{node.function().name(), node.output()->id()}, i});
  }
}

void LayerComparer::PairObserver::OnValue(const Function& function, const Value& value,
                                          const Tensor& tensor) {
  if (pairs_.empty()) return;
  const auto [begin, end] = pairs_.equal_range({function.name(), value.id()});
  for (auto entry = begin; entry != end; ++entry) callback_(entry->second, tensor);
}

LayerComparer::LayerComparer(const std::vector<LayerPair>& pairs, int64_t max_elements)
    : pairs_(&pairs),
      max_elements_(max_elements),
      keeper_(pairs, &LayerPair::expected, [this](size_t i, const Tensor& t) { Keep(i, t); }),
      checker_(pairs, &LayerPair::actual, [this](size_t i, const Tensor& t) { Check(i, t); }) {}

void LayerComparer::Begin() {
  tallies_.assign(pairs_->size(), {});
  kept_.assign(pairs_->size(), std::nullopt);
}

void LayerComparer::Keep(size_t pair, const Tensor& tensor) {
  if (!kept_[pair]) kept_[pair] = Excerpt(tensor, max_elements_);
}

void LayerComparer::Check(size_t pair, const Tensor& whole) {
  const std::optional<Tensor> expected = std::exchange(kept_[pair], std::nullopt);
  if (!expected) return;
  const Tensor actual = Excerpt(whole, max_elements_);
  if (expected->size() != actual.size()) return;
  if (expected->rank() > 0 && actual.rank() > 0 && expected->dim(-1) != actual.dim(-1)) return;
  if ((*pairs_)[pair].rescaled && IsReal(actual.type())) {
    tallies_[pair].AddRescaled(*expected, actual);
  } else {
    tallies_[pair].Add(*expected, actual);
  }
}

}  // namespace flatlite
