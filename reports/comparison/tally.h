// Adds up the differences between pairs of tensors.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/tensor.h"
#include "reports/comparison/difference.h"

namespace flatlite {

// Whether its elements are real numbers, stored as floats or as quantized integers.
bool IsReal(const Type& type);

double ToDecibels(double signal, double noise);

class Tally {
 public:
  // Tensors of different sizes differ everywhere, without bound.
  void Add(const Tensor& expected, const Tensor& actual);
  // Ignores a constant factor on each channel. The largest error is then unknown, and stays zero.
  void AddRescaled(const Tensor& expected, const Tensor& actual);
  void Add(const Tally& other);

  Difference difference() const;
  double signal() const { return signal_; }
  double noise() const { return noise_; }

 private:
  struct ChannelProducts {
    double expected = 0;
    double mixed = 0;
    double actual = 0;
  };

  void AddNumber(double expected, double actual);
  bool AddFinite(const Tensor& expected, const Tensor& actual);

  Difference difference_;
  double signal_ = 0;
  double noise_ = 0;
  std::vector<ChannelProducts> channels_;
};

}  // namespace flatlite
