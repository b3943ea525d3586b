// How figures are put into words, alike on the terminal, in Markdown and in HTML.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flatlite/reports.h"

namespace flatlite {

using TableRows = std::vector<std::vector<std::string>>;

// With this many digits after the point.
std::string Fixed(double value, int digits);

// Whether the SQNR stands for no error at all.
bool IsExact(double sqnr);

// "41.3 dB", or "exact".
std::string Decibels(double sqnr);

// "int8 [?,28,28,1], scale 0.5, zero point -128".
std::string DescribeTensor(const TensorSpec& tensor);

// "SQNR 41.3 dB, largest error 0.012, top-1 agreement 99.6%".
std::string DescribeAccuracy(const OutputAccuracy& output);

// Of the outputs, against float or else against the recorded ones.
std::optional<double> LowestSqnr(const ConversionReport& report);

}  // namespace flatlite
