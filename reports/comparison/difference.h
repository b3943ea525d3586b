// How far one model's results are from another's.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace flatlite {

// Stands for no error at all, and its negative for a result that is not finite.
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
  // Of the real numbers that decide it, such as the highest scores ahead of an argmax.
  std::optional<double> deciding_sqnr;
  // What budgets go by: the lower of that and its own SQNR when both models choose alike.
  double judged_sqnr = kMaxSqnr;
  int64_t samples = 0;
  double margin = 0;  // Two standard errors of that figure, in dB.
  double noise = 0;   // Over the signal, by a steadier measure: for ranking candidates.
  Agreement top1;     // For an output with one row of scores a sample.
  Agreement choices;  // Behind it. In a loop, none counts after the first that differs.
  // Of a row's scores less their mean. Where this is high, only ties change the top class.
  double contrast_sqnr = kMaxSqnr;
  // Samples whose output has the expected size: by itself, and with the same choices made. The
  // others are left out of the SQNR.
  Agreement sizes;
  Agreement led_sizes;
  std::map<int64_t, ClassCount> classes;  // By label, for a classifier on labelled samples.
};

}  // namespace flatlite
