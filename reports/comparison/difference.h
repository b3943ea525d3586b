// How far one model's results are from another's.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace flatlite {

// The SQNR reported for an exact result. Its negative is reported for one that is not finite.
inline constexpr double kMaxSqnr = 200;

// Over all samples, in real numbers. Equal infinities and two NaNs count as the same.
struct Difference {
  double sqnr = kMaxSqnr;  // Signal to noise, in dB.
  double max_error = 0;
  double max_magnitude = 0;  // Of the expected finite elements.
  int64_t elements = 0;
  int64_t unequal = 0;
};

struct Agreement {
  int64_t same = 0;
  int64_t total = 0;

  void Add(Agreement other) {
    same += other.same;
    total += other.total;
  }
};

// Of the rows with one label, how many each model gets right.
struct ClassCount {
  int64_t rows = 0;
  int64_t expected_right = 0;
  int64_t actual_right = 0;

  void Add(ClassCount other) {
    rows += other.rows;
    expected_right += other.expected_right;
    actual_right += other.actual_right;
  }
};

struct OutputDifference {
  std::string signature;
  std::string name;
  bool real = true;  // If not, as for indices and strings, its own SQNR means nothing.
  Difference difference;
  // The SQNR of the real numbers that decide the output, such as the top scores before an argmax.
  std::optional<double> deciding_sqnr;
  // The figure that budgets check: the lower of deciding_sqnr and the output's own SQNR when both
  // models make the same choices.
  double judged_sqnr = kMaxSqnr;
  int64_t samples = 0;
  double margin = 0;  // Two standard errors of that figure, in dB.
  double noise = 0;   // Noise over signal, by a steadier measure. For ranking candidates.
  Agreement top1;     // For an output with one row of scores a sample.
  Agreement choices;  // Upstream of the output. In a loop, only up to the first mismatch.
  // The SQNR of each row's scores minus their mean. If it is high, only near ties change the top
  // class.
  double contrast_sqnr = kMaxSqnr;
  // How many samples give an output of the expected size: running freely, and forced to make the
  // expected choices. The others are left out of the SQNR.
  Agreement sizes;
  Agreement led_sizes;
  std::map<int64_t, ClassCount> classes;  // By label, for a classifier on labelled samples.
};

}  // namespace flatlite
