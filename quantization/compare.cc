#include "quantization/compare.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include "quantization/layer.h"
#include "quantization/measure/sample_runner.h"
#include "quantization/measure/tally.h"
#include "quantization/numbers.h"
#include "support/status.h"

namespace flatlite {
namespace {

using quantization::kRescaledSuffix;
using quantization::Tally;

// TensorFlow joins the names of fused layers with semicolons, the last layer first.
std::string LayerKey(const Node& node) {
  const std::string& given = node.output()->name();
  const std::string& name = given.empty() ? node.origin()->layer : given;
  std::string key = name.substr(0, name.find(';'));
  if (key.ends_with(kRescaledSuffix)) key.resize(key.size() - kRescaledSuffix.size());
  return key;
}

bool IsRescaled(const Node& node) {
  return node.output()->name().ends_with(kRescaledSuffix) ||
         node.origin()->layer.ends_with(kRescaledSuffix);
}

// The last node of each name gives the layer's result. Each is listed by its function too.
std::map<std::string, const Node*> NamedResults(const Model& model) {
  std::map<std::string, const Node*> results;
  for (const Function* function : model.CalleesFirst()) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty() || node.output()->dtype() == DType::kHandle) continue;
      const std::string key = LayerKey(node);
      if (!key.empty()) results[function->name() + '\n' + key] = results[key] = &node;
    }
  }
  return results;
}

struct LayerPair {
  const Node* expected = nullptr;
  const Node* actual = nullptr;
  bool rescaled = false;
};

std::vector<LayerPair> PairLayers(const Model& expected, const Model& actual) {
  const std::map<std::string, const Node*> ours = NamedResults(expected);
  const std::map<std::string, const Node*> theirs = NamedResults(actual);
  std::vector<LayerPair> pairs;
  for (const Function* function : expected.CalleesFirst()) {
    for (const Node& node : function->nodes()) {
      if (node.outputs().empty()) continue;
      const std::string key = LayerKey(node);
      const std::string local = function->name() + '\n' + key;
      const auto own = ours.find(local);
      auto other = theirs.find(local);
      if (other == theirs.end()) other = theirs.find(key);
      if (own == ours.end() || own->second != &node || other == theirs.end()) continue;
      if (quantization::IsReal(node.output()->type()) ==
          quantization::IsReal(other->second->output()->type())) {
        pairs.push_back({&node, other->second, IsRescaled(node) || IsRescaled(*other->second)});
      }
    }
  }
  return pairs;
}

// Hands on the results of paired layers.
class PairObserver final : public RunObserver {
 public:
  using Callback = std::function<void(size_t pair, const Tensor& tensor)>;

  PairObserver(const std::vector<LayerPair>& pairs, const Node* LayerPair::*side, Callback callback)
      : callback_(std::move(callback)) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      const Node& node = *(pairs[i].*side);
      pairs_.insert({{node.function().name(), node.output()->id()}, i});
    }
  }

  void OnValue(const Function& function, const Value& value, const Tensor& tensor) override {
    if (pairs_.empty()) return;
    const auto [begin, end] = pairs_.equal_range({function.name(), value.id()});
    for (auto entry = begin; entry != end; ++entry) callback_(entry->second, tensor);
  }

 private:
  std::multimap<std::pair<std::string_view, int>, size_t> pairs_;
  Callback callback_;
};

struct OutputTally {
  Tally tally;
  int64_t rows = 0;
  int64_t agreeing_rows = 0;

  void Add(const Tensor& expected, const Tensor& actual) {
    tally.Add(expected, actual);
    const bool scores = quantization::IsReal(expected.type()) && expected.rank() >= 2 &&
                        expected.dim(-1) >= 2 &&
                        expected.size() == expected.dim(0) * expected.dim(-1);
    if (!scores || actual.size() != expected.size() || !quantization::IsReal(actual.type())) return;
    const Tensor a = quantization::RealTensor(expected);
    const Tensor b = quantization::RealTensor(actual);
    for (int64_t start = 0; start < a.size(); start += a.dim(-1), ++rows) {
      const auto best = [&](const Tensor& tensor) {
        const float* row = tensor.data<float>() + start;
        return std::max_element(row, row + a.dim(-1)) - row;
      };
      agreeing_rows += best(a) == best(b) ? 1 : 0;
    }
  }
};

// A copy of every so many rows, with no more than about `most` elements.
Tensor Excerpt(const Tensor& tensor, int64_t most) {
  if (most == 0 || tensor.size() <= most || !quantization::IsReal(tensor.type())) {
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

// What one sample showed. Of a layer inside a loop, only the first result counts.
class SampleDifferences {
 public:
  SampleDifferences(const std::vector<LayerPair>& pairs, int64_t max_elements)
      : layers(pairs.size()),
        keeper(pairs, &LayerPair::expected, [this](size_t i, const Tensor& t) { Keep(i, t); }),
        checker(pairs, &LayerPair::actual, [this](size_t i, const Tensor& t) { Check(i, t); }),
        pairs_(&pairs),
        max_elements_(max_elements),
        kept_(pairs.size()) {}

  void Reset(size_t output_count) {
    outputs.assign(output_count, {});
    layers.assign(layers.size(), {});
    kept_.assign(kept_.size(), std::nullopt);
  }

  std::vector<OutputTally> outputs;
  std::vector<Tally> layers;
  PairObserver keeper;
  PairObserver checker;

 private:
  void Keep(size_t pair, const Tensor& tensor) {
    if (!kept_[pair]) kept_[pair] = Excerpt(tensor, max_elements_);
  }

  void Check(size_t pair, const Tensor& whole) {
    const std::optional<Tensor> expected = std::exchange(kept_[pair], std::nullopt);
    if (!expected) return;
    const Tensor actual = Excerpt(whole, max_elements_);
    if (expected->size() != actual.size()) return;
    if (expected->rank() > 0 && actual.rank() > 0 && expected->dim(-1) != actual.dim(-1)) return;
    if ((*pairs_)[pair].rescaled && quantization::IsReal(actual.type())) {
      layers[pair].AddRescaled(*expected, actual);
    } else {
      layers[pair].Add(*expected, actual);
    }
  }

  const std::vector<LayerPair>* pairs_;
  int64_t max_elements_;
  std::vector<std::optional<Tensor>> kept_;
};

// Where each of `names` stands among `others`: by name if all are there, or else by position.
absl::StatusOr<std::vector<size_t>> MatchNames(const std::vector<std::string>& names,
                                               const std::vector<std::string>& others,
                                               std::string_view noun) {
  std::vector<size_t> positions;
  for (const std::string& name : names) {
    positions.push_back(std::find(others.begin(), others.end(), name) - others.begin());
  }
  if (std::count(positions.begin(), positions.end(), others.size()) == 0) return positions;
  if (names.size() != others.size()) {
    return WrongUsage("the models cannot be compared: one has ", Counted(names.size(), noun), " (",
                      Printable(Join(names)), ") and the other ", others.size(), " (",
                      Printable(Join(others)), ")");
  }
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

Comparison Summarize(const Model& model, const Signature& signature,
                     const std::vector<LayerPair>& pairs, const SampleDifferences& total) {
  Comparison comparison;
  for (size_t i = 0; i < total.outputs.size(); ++i) {
    const OutputTally& output = total.outputs[i];
    const Type& type = model.FunctionOf(signature).outputs()[i]->type();
    comparison.outputs.push_back({signature.name, signature.outputs[i], quantization::IsReal(type),
                                  output.tally.difference()});
    if (output.rows > 0) {
      comparison.outputs.back().top1_agreement =
          static_cast<double>(output.agreeing_rows) / static_cast<double>(output.rows);
    }
  }
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Node& node = *pairs[i].expected;
    const Difference difference = total.layers[i].difference();
    if (difference.elements == 0) continue;
    comparison.layers.push_back(
        {LayerKey(node), node.origin()->composite, std::string(node.op().name()), difference});
  }
  return comparison;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const Model& expected, const Model& actual,
                                   SampleStream& samples, const CompareOptions& options,
                                   Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Signature* ours, expected.FindSignature(options.signature));
  const bool has_same = actual.FindSignature(ours->name).ok();
  FL_ASSIGN_OR_RETURN(const Signature* theirs,
                      actual.FindSignature(has_same ? ours->name : options.signature));
  FL_ASSIGN_OR_RETURN(const auto inputs, MatchNames(theirs->inputs, ours->inputs, "input"));
  FL_ASSIGN_OR_RETURN(const auto outputs, MatchNames(ours->outputs, theirs->outputs, "output"));
  const auto pairs = options.layers ? PairLayers(expected, actual) : std::vector<LayerPair>{};

  const quantization::Crew crew = quantization::CrewFor({&expected, &actual}, options.threads);
  std::vector<std::unique_ptr<SampleDifferences>> slots;
  std::vector<RunObserver*> keepers;
  std::vector<RunObserver*> checkers;
  for (int slot = 0; slot < crew.slots; ++slot) {
    slots.push_back(std::make_unique<SampleDifferences>(pairs, options.max_layer_elements));
    keepers.push_back(&slots.back()->keeper);
    checkers.push_back(&slots.back()->checker);
  }
  quantization::SlotInterpreters first(expected, *ours, crew, options.expected_kernels, keepers);
  quantization::SlotInterpreters second(actual, *theirs, crew, options.actual_kernels, checkers);

  const auto run = [&](int slot, int64_t, const Sample& sample) -> absl::Status {
    slots[slot]->Reset(outputs.size());
    FL_ASSIGN_OR_RETURN(const auto wanted, first.Run(slot, sample));
    Sample reordered;
    for (const size_t position : inputs) reordered.push_back(sample[position]);
    FL_ASSIGN_OR_RETURN(const auto found, second.Run(slot, std::move(reordered)));
    for (size_t i = 0; i < outputs.size(); ++i) {
      slots[slot]->outputs[i].Add(wanted[i], found[outputs[i]]);
    }
    return absl::OkStatus();
  };
  const int64_t limit = options.max_samples > 0 ? options.max_samples : INT64_MAX;
  SampleDifferences total(pairs, 0);
  total.Reset(outputs.size());
  const auto merge = [&](int slot, int64_t index, const Sample&) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const OutputTally& output = slots[slot]->outputs[i];
      total.outputs[i].tally.Add(output.tally);
      total.outputs[i].rows += output.rows;
      total.outputs[i].agreeing_rows += output.agreeing_rows;
    }
    for (size_t i = 0; i < pairs.size(); ++i) total.layers[i].Add(slots[slot]->layers[i]);
    monitor.Progress("comparing", index + 1, std::min(limit, samples.count().value_or(0)));
  };
  FL_RETURN_IF_ERROR(samples.Rewind());
  FL_ASSIGN_OR_RETURN(const int64_t count,
                      quantization::RunInWaves(samples, 0, limit, crew, run, merge));
  if (count == 0) return Damaged("there are no samples to compare the models on");
  Comparison comparison = Summarize(expected, *ours, pairs, total);
  comparison.samples = count;
  return comparison;
}

const LayerDifference* FirstDifferentLayer(const Comparison& comparison, double tolerance) {
  for (const LayerDifference& layer : comparison.layers) {
    if (layer.difference.max_error > tolerance * layer.difference.max_magnitude) return &layer;
  }
  return nullptr;
}

}  // namespace flatlite
