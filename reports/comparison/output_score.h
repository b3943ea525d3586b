// Adds up, sample by sample, how far one output of a model is from the float model's.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "reports/comparison/difference.h"
#include "reports/comparison/examiner.h"
#include "reports/comparison/tally.h"

namespace flatlite {

class OutputScore {
 public:
  // Of the expected model's output at `index`, which is the other's at `actual_index`.
  OutputScore(const Model& expected, const Signature& signature, const DecisionSites& sites,
              size_t index, size_t actual_index);

  // `led` was forced to make the expected choices, and `free` made its own. `labels` may be empty.
  void Add(const Answer& expected, const Answer& led, const Answer& free, const Ints& labels = {});

  OutputDifference Finish() const;

 private:
  // A tally that also knows how much it varies from one sample to the next.
  struct SampledTally {
    Tally tally;
    double signal_squares = 0;
    double noise_squares = 0;
    double products = 0;
    double noise_roots = 0;
    int64_t samples = 0;

    void Add(const Tally& sample);
    double Margin() const;
    double SteadyNoise() const;
  };

  void AddDecisions(const Tape& expected, const Tape& led);
  void AddClasses(const Tensor& expected, const Tensor& actual, const Ints& labels);
  Ints ClassesOf(const Tensor& output) const;

  OutputDifference result_;
  size_t index_;
  size_t actual_index_;
  bool is_probability_ = false;
  bool labels_fit_ = true;
  Tally free_;
  Tally contrast_;
  SampledTally softened_;
  double logit_noise_ = 0;
  double doubts_ = 0;
  double doubt_squares_ = 0;
  SampledTally led_;
  std::map<std::string, SampledTally> deciding_;  // By site.
};

// One for each output, in order. `actual_indices` is empty where both models have that order.
std::vector<OutputScore> ScoresFor(const Model& expected, const Signature& signature,
                                   const DecisionSites& sites,
                                   const std::vector<size_t>& actual_indices = {});

}  // namespace flatlite
