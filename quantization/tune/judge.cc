#include "quantization/tune/judge.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/ops/neural.h"
#include "graph/rewriter.h"
#include "quantization/measure/sample_runner.h"
#include "quantization/measure/tally.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr float kTemperature = 4;
constexpr float kLeastLogProbability = -8;

// The error in a classifier's probabilities comes from the few samples that it is unsure of, and so
// takes very many to measure. A root of the unrounded probabilities lets every class have a say.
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

// Keeps the softened form of each output that is a softmax's result in the float model.
class SoftmaxWatcher final : public RunObserver {
 public:
  explicit SoftmaxWatcher(const Function& real) : function_(real.name()) {
    for (const Value* output : real.outputs()) {
      if (Producer<ops::Softmax>(output)) softened[output->id()];
    }
  }

  void AfterNode(const Node& node, std::span<const Tensor* const> inputs) override {
    const auto* softmax = node.As<ops::Softmax>();
    if (softmax == nullptr || node.function().name() != function_) return;
    const auto entry = softened.find(node.output()->id());
    if (entry != softened.end()) entry->second = Softened(*inputs[0], softmax->beta);
  }

  std::map<int, Tensor> softened;  // By the value's id.

 private:
  std::string function_;
};

}  // namespace

absl::StatusOr<Judge> Judge::Create(const Model& real, const Calibration& calibration, int threads,
                                    int64_t max_samples) {
  Judge judge;
  judge.real_ = &real;
  judge.calibration_ = &calibration;
  judge.max_samples_ = max_samples;
  judge.threads_ = threads;
  for (const KeptSamples& samples : calibration.kept) {
    FL_ASSIGN_OR_RETURN(judge.expected_.emplace_back(), judge.Run(real, samples));
  }
  return judge;
}

absl::StatusOr<Judge::Results> Judge::Run(const Model& model, const KeptSamples& samples) const {
  const Function& real = real_->FunctionOf(samples.signature);
  const Crew crew = CrewFor({&model}, threads_);
  std::vector<SoftmaxWatcher> watchers(crew.slots, SoftmaxWatcher(real));
  std::vector<RunObserver*> observers;
  for (SoftmaxWatcher& watcher : watchers) observers.push_back(&watcher);
  SlotInterpreters interpreters(model, samples.signature, crew, KernelSet::kFast, observers);
  Results results(std::min<int64_t>(samples.checking.size(), max_samples_));
  const auto run = [&](int slot, int64_t index, const Sample& sample) -> absl::Status {
    FL_ASSIGN_OR_RETURN(const auto outputs, interpreters.Run(slot, sample));
    const std::map<int, Tensor>& softened = watchers[slot].softened;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor output = outputs[i].Clone();
      const auto entry = softened.find(real.outputs()[i]->id());
      results[index].push_back({output, entry != softened.end() ? entry->second : output});
    }
    return absl::OkStatus();
  };
  MemorySamples stream(samples.checking);
  const auto merge_nothing = [](int, int64_t, const Sample&) {};
  FL_RETURN_IF_ERROR(RunInWaves(stream, 0, results.size(), crew, run, merge_nothing).status());
  return results;
}

absl::StatusOr<Judge::Verdict> Judge::Measure(const Model& model) const {
  Verdict verdict;
  for (size_t signature = 0; signature < expected_.size(); ++signature) {
    const Results& expected = expected_[signature];
    FL_ASSIGN_OR_RETURN(const Results actual, Run(model, calibration_->kept[signature]));
    for (size_t output = 0; output < expected[0].size(); ++output) {
      const auto difference_in = [&](Tensor Result::*part) {
        Tally tally;
        for (size_t i = 0; i < expected.size(); ++i) {
          tally.Add(expected[i][output].*part, actual[i][output].*part);
        }
        return tally.difference();
      };
      const Difference difference = difference_in(&Result::output);
      if (IsReal(expected[0][output].output.type())) {
        verdict.noise += std::min(std::pow(10, -difference_in(&Result::evidence).sqnr / 10), 100.0);
        verdict.worst_sqnr = std::min(verdict.worst_sqnr, difference.sqnr);
      } else if (difference.elements > 0) {
        verdict.noise +=
            static_cast<double>(difference.unequal) / static_cast<double>(difference.elements);
      }
    }
  }
  return verdict;
}

}  // namespace flatlite::quantization
