#include "reports/comparison/decisions.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "graph/ops/buckets.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/indexing.h"
#include "graph/ops/random.h"
#include "graph/ops/reduction.h"
#include "graph/ops/signal.h"
#include "graph/rounding.h"
#include "reports/comparison/sample_runner.h"
#include "reports/comparison/tally.h"
#include "support/text.h"

namespace flatlite {
namespace {

constexpr int64_t kFewestContenders = 16;
constexpr int64_t kMostContenders = 256;
constexpr int64_t kMostWatchedRows = 256;
constexpr int64_t kMostWatchedElements = 4096;
// Of one site in one sample.
constexpr size_t kMostRecordedRuns = 1024;

// -1 if there is none.
int ScoresIndex(const Node& node) {
  if (node.op().Is<ops::NonMaxSuppression>()) return 1;
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* input = node.input(i);
    if (input != nullptr && input->constant() == nullptr && IsReal(input->type())) return i;
  }
  return -1;
}

bool IsDecision(const Node& node) {
  if (IsChoice(node)) return true;
  const auto* binary = node.As<ops::Binary>();
  const bool decides = (binary && binary->is_comparison()) || node.op().Is<ops::Cast>() ||
                       node.op().Is<ops::Bucketize>() || node.op().Is<ops::Where>();
  return decides && !IsReal(node.output()->type()) && ScoresIndex(node) >= 0;
}

// The choices that a value depends on. If it is not real, the other decisions that give it too.
std::vector<const Node*> DecisionsBehind(const Value& output, const Model& model) {
  std::vector<const Node*> decisions;
  std::set<std::pair<const Node*, bool>> seen;
  std::vector<std::pair<const Value*, bool>> pending{{&output, true}};
  while (!pending.empty()) {
    auto [value, direct] = pending.back();
    pending.pop_back();
    const Node* node = value != nullptr ? value->producer() : nullptr;
    if (node == nullptr) continue;
    direct = direct && !IsReal(value->type());
    if (!seen.insert({node, direct}).second) continue;
    if (IsChoice(*node) || (direct && IsDecision(*node))) decisions.push_back(node);
    for (const Value* input : node->inputs()) pending.emplace_back(input, direct);
    for (const std::string& callee : node->op().callees()) {
      for (const Value* result : model.FindFunction(callee)->outputs()) {
        pending.emplace_back(result, direct);
      }
    }
  }
  return decisions;
}

Contenders SpreadOver(const Tensor& scores) {
  Contenders contenders;
  const int64_t count = std::min(scores.size(), kMostWatchedElements);
  for (int64_t i = 0; i < count; ++i) contenders.positions.push_back(i * scores.size() / count);
  return contenders;
}

std::vector<float> ScoresAt(const Contenders& contenders, const Tensor& tensor) {
  const Tensor real = RealTensor(tensor);
  std::vector<float> scores;
  for (const int64_t position : contenders.positions) {
    scores.push_back(real.data<float>()[position]);
  }
  // An offset common to a row's scores does not affect the choice.
  auto begin = scores.begin();
  for (const int64_t row_end : contenders.row_ends) {
    const auto end = scores.begin() + row_end;
    const double mean = std::accumulate(begin, end, 0.0) / static_cast<double>(end - begin);
    for (; begin != end; ++begin) *begin = static_cast<float>(*begin - mean);
  }
  return scores;
}

}  // namespace

bool IsChoice(const Node& node) {
  const Op& op = node.op();
  const bool picks = op.Is<ops::ArgReduce>() || op.Is<ops::NonMaxSuppression>() ||
                     op.Is<ops::Multinomial>() ||
                     (op.Is<ops::TopK>() && !node.output(1)->uses().empty());
  return picks && ScoresIndex(node) >= 0;
}

const Tensor& ScoresOf(const Node& decision, std::span<const Tensor* const> inputs) {
  return *inputs[ScoresIndex(decision)];
}

Contenders ContendersOf(const Node& choice, std::span<const Tensor* const> inputs) {
  const Tensor scores = RealTensor(ScoresOf(choice, inputs));
  if (scores.size() == 0 || scores.rank() == 0) return {};
  const auto* extreme = choice.As<ops::ArgReduce>();
  const float sign = extreme && extreme->kind == ops::ArgReduce::kMin ? -1 : 1;
  const int axis = *NormalizeAxis(extreme ? inputs[1]->IntAt(0) : -1, scores.rank());
  const int64_t length = scores.dim(axis);
  const int64_t stride = Product(std::span(scores.dims()).subspan(axis + 1));
  const int64_t picked = choice.op().Is<ops::TopK>()                ? inputs[1]->IntAt(0)
                         : choice.op().Is<ops::NonMaxSuppression>() ? inputs[2]->IntAt(0)
                                                                    : 1;
  const int64_t wanted = std::clamp(2 * picked, kFewestContenders, kMostContenders);

  Contenders contenders{.picked = picked};
  const int64_t rows = scores.size() / length;
  const int64_t watched = std::min(rows, kMostWatchedRows);
  std::vector<std::pair<float, int64_t>> ranked;
  for (int64_t i = 0; i < watched; ++i) {
    const int64_t row = i * rows / watched;
    ranked.clear();
    for (int64_t j = 0; j < length; ++j) {
      const int64_t position = (row / stride * length + j) * stride + row % stride;
      const float score = sign * scores.data<float>()[position];
      if (std::isfinite(score)) ranked.emplace_back(-score, position);
    }
    auto end = ranked.begin() + std::min<int64_t>(wanted, std::ssize(ranked));
    std::partial_sort(ranked.begin(), end, ranked.end());
    if (ranked.empty()) continue;
    if (-ranked[0].first > kMaskedScore) {
      end = std::find_if(ranked.begin(), end, [](auto one) { return -one.first <= kMaskedScore; });
    }
    for (auto one = ranked.begin(); one != end; ++one) contenders.positions.push_back(one->second);
    contenders.row_ends.push_back(std::ssize(contenders.positions));
  }
  return contenders;
}

DecisionSites::DecisionSites(const Model& model, const Signature& signature) {
  std::map<std::string_view, std::vector<const Node*>> by_operator;
  for (const Function* function : FunctionsOf(model, signature)) {
    for (const Node& node : function->nodes()) {
      if (IsDecision(node)) by_operator[node.op().name()].push_back(&node);
    }
  }
  // The name includes the operator's count, so sites pair up only between models that have equally
  // many.
  std::map<const Node*, std::string> names;
  for (const auto& [op, nodes] : by_operator) {
    for (size_t i = 0; i < nodes.size(); ++i) names[nodes[i]] = Cat(op, ' ', i, '/', nodes.size());
  }
  for (const Value* output : model.FunctionOf(signature).outputs()) {
    std::set<std::string> behind;
    if (!names.empty()) {
      for (const Node* node : DecisionsBehind(*output, model)) {
        behind.insert(names_[{node->function().name(), node->output()->id()}] = names[node]);
        has_choices_ = has_choices_ || IsChoice(*node);
      }
    }
    behind_.emplace_back(behind.begin(), behind.end());
  }
}

const std::string* DecisionSites::Find(const Node& node) const {
  if (names_.empty() || node.outputs().empty()) return nullptr;
  const auto entry = names_.find({node.function().name(), node.output()->id()});
  return entry == names_.end() ? nullptr : &entry->second;
}

void DecisionRecorder::Begin(const Tape* leader) {
  leader_ = leader;
  tape_.clear();
  choice_ = nullptr;
}

void DecisionRecorder::AfterNode(const Node& node, std::span<const Tensor* const> inputs) {
  choice_ = nullptr;
  const std::string* site = sites_->Find(node);
  if (site == nullptr) return;
  std::vector<Decision>& runs = tape_[*site];
  if (runs.size() == kMostRecordedRuns) return;

  const Tensor& scores = ScoresOf(node, inputs);
  Decision& decision = runs.emplace_back();
  decision.dims = scores.dims();
  decision.in_loop = node.function().name() != entry_function_;
  followed_ = nullptr;
  if (leader_ == nullptr) {
    decision.contenders = IsChoice(node) ? ContendersOf(node, inputs) : SpreadOver(scores);
  } else {
    const auto led = leader_->find(*site);
    if (led == leader_->end() || led->second.size() < runs.size()) return;
    followed_ = &led->second[runs.size() - 1];
    if (followed_->dims != decision.dims) return;
  }
  decision.scores = ScoresAt((followed_ ? *followed_ : decision).contenders, scores);
  if (IsChoice(node)) choice_ = &node;
  recorded_ = &decision;
}

void DecisionRecorder::OnValue(const Function& /*function*/, const Value& value,
                               const Tensor& tensor) {
  if (choice_ == nullptr || value.producer() != choice_ || IsReal(value.type())) return;
  const size_t index = recorded_->results.size();
  recorded_->results.push_back(tensor.Clone());
  if (followed_ == nullptr || index >= followed_->results.size()) return;
  const Tensor& led = followed_->results[index];
  if (led.dtype() != tensor.dtype() || led.dims() != tensor.dims()) return;
  // A copy shares its bytes with the running model.
  std::ranges::copy(led.bytes(), Tensor(tensor).mutable_raw());
}

}  // namespace flatlite
