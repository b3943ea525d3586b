#include "reports/comparison/examiner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "graph/ops/elementwise.h"
#include "graph/ops/neural.h"
#include "graph/rounding.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr float kTemperature = 4;
constexpr float kLeastLogProbability = -8;

// The error in a classifier's probabilities comes from the few samples that it is unsure of, so
// measuring it takes very many. Taking a root of the unrounded probabilities makes every class
// contribute.
Tensor Softened(const Tensor& logits, float beta) {
  Tensor result = RealTensor(logits).Clone();
  for (int64_t start = 0; start < result.size(); start += result.dim(-1)) {
    const std::span<float> row = result.mutable_values<float>().subspan(start, result.dim(-1));
    const float peak = RangeOf(row).hi;
    float sum = 0;
    for (const float logit : row) sum += std::exp((logit - peak) * beta);
    const float log_sum = std::log(sum);
    for (float& number : row) {
      number =
          std::exp(std::max((number - peak) * beta - log_sum, kLeastLogProbability) / kTemperature);
    }
  }
  return result;
}

}  // namespace

const Node* SourceOf(const Value& output) {
  const Node* node = output.producer();
  while (node != nullptr && (node->op().Is<ops::Quantize>() || node->op().Is<ops::Dequantize>())) {
    node = node->input(0)->producer();
  }
  return node;
}

class Examiner::Witness final : public RunObserver {
 public:
  Witness(const Function& function, const DecisionSites& sites, RunObserver* next)
      : function_(function.name()),
        recorder_(sites, function.name()),
        next_(next),
        has_decisions_(!sites.empty()) {
    for (const Value* output : function.outputs()) {
      const Node* source = SourceOf(*output);
      if (source && source->op().Is<ops::Softmax>()) softmaxes_[source->output()->id()] = outputs_;
      ++outputs_;
    }
  }

  void Begin(const Answer* leader) {
    softened_.assign(outputs_, Tensor());
    recorder_.Begin(leader != nullptr ? &leader->tape : nullptr);
  }

  Answer Finish(std::span<const Tensor> outputs) {
    Answer answer{.softened = std::move(softened_),
                  .tape = recorder_.Finish(),
                  .nodes_run = std::exchange(nodes_run_, 0)};
    for (const Tensor& output : outputs) answer.outputs.push_back(output.Clone());
    return answer;
  }

  void AfterNode(const Node& node, std::span<const Tensor* const> inputs) override {
    ++nodes_run_;
    recorder_.AfterNode(node, inputs);
    const auto* softmax = node.As<ops::Softmax>();
    if (softmax == nullptr || node.function().name() != function_) return;
    const auto entry = softmaxes_.find(node.output()->id());
    if (entry != softmaxes_.end()) softened_[entry->second] = Softened(*inputs[0], softmax->beta);
  }

  void OnValue(const Function& function, const Value& value, const Tensor& tensor) override {
    recorder_.OnValue(function, value, tensor);
    if (next_ != nullptr) next_->OnValue(function, value, tensor);
  }

  bool ReadsEveryValue() const override { return next_ != nullptr || has_decisions_; }

 private:
  std::string function_;
  size_t outputs_ = 0;
  int64_t nodes_run_ = 0;
  std::map<int, size_t> softmaxes_;  // From the result's id to the output that it is.
  std::vector<Tensor> softened_;
  DecisionRecorder recorder_;
  RunObserver* next_;
  bool has_decisions_;
};

Examiner::Examiner(const Model& model, const Signature& signature, Crew crew, KernelSet kernels,
                   std::span<RunObserver* const> observers)
    : sites_(model, signature),
      interpreters_(model, signature, crew, kernels,
                    AddWitnesses(model.FunctionOf(signature), crew.slots, observers)) {}

Examiner::~Examiner() = default;

std::vector<RunObserver*> Examiner::AddWitnesses(const Function& function, int slots,
                                                 std::span<RunObserver* const> observers) {
  std::vector<RunObserver*> added;
  for (int slot = 0; slot < slots; ++slot) {
    RunObserver* next = observers.empty() ? nullptr : observers[slot];
    added.push_back(
        witnesses_.emplace_back(std::make_unique<Witness>(function, sites_, next)).get());
  }
  return added;
}

absl::StatusOr<Answer> Examiner::Run(int slot, Sample sample, const Answer* leader) {
  witnesses_[slot]->Begin(leader);
  FL_ASSIGN_OR_RETURN(const auto outputs, interpreters_.Run(slot, std::move(sample)));
  return witnesses_[slot]->Finish(outputs);
}

}  // namespace flatlite
