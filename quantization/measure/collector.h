// Gathers the statistics of one sample, each while its tensor is still in the cache.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "quantization/measure/statistics.h"
#include "runtime/interpreter.h"

namespace flatlite::quantization {

class Collector final : public RunObserver {
 public:
  // Takes up to `probes` numbers of each value that is probed.
  Collector(std::string entry_function, DType activations, int64_t probes)
      : entry_function_(std::move(entry_function)), activations_(activations), probes_(probes) {}

  void Begin(bool fitting);

  void BeforeNode(const Node& node) override;
  void AfterNode(const Node& node, std::span<const Tensor* const> inputs) override;
  void OnValue(const Function& function, const Value& value, const Tensor& tensor) override;

  Statistics statistics;
  double work = 0;  // In multiplications or their like.
  int64_t largest_tensor = 0;

 private:
  ValueStatistics& Of(const Function& function, const Value& value);
  bool WouldRepeat(const Function& function, const Value& value);
  void ObserveOperands(const Node& node, const Tensor& result, ValueStatistics& seen);
  void Probe(const Tensor& tensor, ValueStatistics& seen) const;
  void ProbeGaps(const Node& choice, ValueStatistics& seen) const;

  std::string entry_function_;
  DType activations_;
  int64_t probes_;
  bool fitting_ = false;
  std::span<const Tensor* const> operands_;  // Of the node whose results come next.
  const Function* function_ = nullptr;
  FunctionStatistics* values_ = nullptr;
  std::map<const Function*, std::vector<bool>> buffers_;
  std::set<const Function*> bodies_;
  std::set<const Value*> unchanging_;  // The state of running loops that has been seen already.
};

// The node that takes the difference of this one's operand and result, as in x - floor(x), or null.
const Node* FractionAfter(const Node& rounding);

// The operand whose rounding the node can magnify without bound, or -1: an angle, a divisor, or
// what a logarithm or a remainder is taken of.
int MagnifiedOperand(const Node& node);

}  // namespace flatlite::quantization
