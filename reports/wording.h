// How figures are put into words, alike on the terminal, in Markdown and in HTML.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "flatlite/reports.h"

namespace flatlite {

using TableRows = std::vector<std::vector<std::string>>;

// With this many digits after the point.
std::string Fixed(double value, int digits);

// With this many digits in all.
std::string Significant(double value, int digits);

// Whether the SQNR stands for no error at all.
bool IsExact(double sqnr);

// "41.3 dB", or "exact".
std::string Decibels(double sqnr);

// "int8 [?,28,28,1], scale 0.5, zero point -128".
std::string DescribeTensor(const TensorSpec& tensor);

// "SQNR 41.3 dB, largest error 0.012, top-1 agreement 61 of 64".
std::string DescribeAccuracy(const OutputAccuracy& output);

// "top-1 88.1% against 88.4% of float: 881 and 884 of 1,000 right", where `first` is "float".
std::string DescribeLabels(const LabelAccuracy& labels, std::string_view first);
// "'cat'", or "class 3".
std::string DescribeClass(const ClassAccuracy& one);
// "on 50 samples", with a note if they also served for calibration.
std::string DescribeSamples(const AccuracyReport& accuracy);
// "mended from 5.8 dB with 1 operator in float, for 2.1 KiB more; most of the error arose at
// 'head'".
std::string DescribeRepair(const RepairSummary& repair);
// "fitted from 310 KiB, for 2.1% more multiplications and 9 more operators: 'a' to 'b' in 3
// strips".
std::string DescribeFitting(const ArenaFitting& fitting);
// "2,400".
std::string WithCommas(int64_t count);

// Of the outputs, against float or else against the recorded ones.
std::optional<double> LowestSqnr(const ConversionReport& report);

}  // namespace flatlite
