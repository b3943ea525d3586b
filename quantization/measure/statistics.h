// What calibration learns about each value.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/model.h"
#include "graph/rounding.h"
#include "quantization/measure/patches.h"

namespace flatlite::quantization {

// Along the last axis.
struct ChannelStatistics {
  Range range;
  double sum = 0;
  double squares = 0;
};

struct ValueStatistics {
  Range range;                 // Empty if no sample reached it.
  Range needed = kAllNumbers;  // Clamping the value to this changes no result.
  int64_t samples = 0;
  int64_t elements = 0;
  int64_t rows = 0;         // Of all samples, behind the ranges.
  int64_t summed_rows = 0;  // Of the samples that are kept for fitting, behind the sums.
  std::vector<ChannelStatistics> channels;  // Empty unless their number is fixed.
  bool sums_hold = true;          // False where a rewrite or a bound has changed what they add up.
  PatchSum patches;               // For a layer's result, of the fitting samples.
  float lowest_peak = kInfinity;  // For a softmax's result: the least of its rows' maxima.
  // For a result whose levels a kernel dictates: what rounding to those would do.
  double fixed_signal = 0;
  double fixed_noise = 0;
  // At a node that magnifies rounding, some of its operand's numbers. At a choice, some of the gaps
  // between its best scores.
  std::vector<float> probes;
  std::string_view needs_float;  // Why the value's producer must not round, if so.
  bool needs_tails = false;      // Whether even the flat ends of its producer's curve count.

  void Add(const ValueStatistics& other);
  double Variance(int64_t channel) const;
  // As if the value were clamped, or each channel multiplied by a positive factor.
  void Clamp(Range bounds);
  void Multiply(const std::vector<float>& factors);
};

// A side table with an entry for each value. It is valid for every copy of a model.
template <class T>
class ValueTable {
 public:
  std::vector<T>& operator[](const Function& function) {
    std::vector<T>& entries = functions_[function.name()];
    if (entries.size() < function.value_id_limit()) entries.resize(function.value_id_limit());
    return entries;
  }
  const std::vector<T>& at(const Function& function) const {
    return functions_.at(function.name());
  }

 private:
  std::map<std::string, std::vector<T>> functions_;
};

using Statistics = ValueTable<ValueStatistics>;
using FunctionStatistics = std::vector<ValueStatistics>;

// Adds one float32 tensor. Sums cost more than ranges, and so are optional.
void Observe(const Tensor& tensor, bool by_channel, bool with_sums, ValueStatistics& statistics);

}  // namespace flatlite::quantization
