#include "api/converter/wording.h"

#include <algorithm>
#include <charconv>

#include "quantization/compare.h"
#include "support/text.h"

namespace flatlite {
namespace {

std::string Formatted(double value, std::chars_format format, int digits) {
  char text[400];
  return {text, std::to_chars(std::begin(text), std::end(text), value, format, digits).ptr};
}

}  // namespace

std::string Fixed(double value, int digits) {
  return Formatted(value, std::chars_format::fixed, digits);
}

bool IsExact(double sqnr) { return sqnr >= kMaxSqnr; }

std::string Decibels(double sqnr) { return IsExact(sqnr) ? "exact" : Fixed(sqnr, 1) + " dB"; }

std::string DescribeTensor(const TensorSpec& tensor) {
  std::string text = Cat(NameOf(tensor.type), " of any shape");
  if (tensor.shape) {
    std::vector<std::string> sizes;
    for (const int64_t size : *tensor.shape) sizes.push_back(size < 0 ? "?" : Cat(size));
    text = Cat(NameOf(tensor.type), " [", Join(sizes, ","), ']');
  }
  if (!tensor.quantization) return text;
  return Cat(text, ", scale ", tensor.quantization->scale, ", zero point ",
             tensor.quantization->zero_point);
}

std::string DescribeAccuracy(const OutputAccuracy& output) {
  if (!output.sqnr) {
    return output.unequal == 0 ? "exact" : Cat(output.unequal, " of ", output.elements, " differ");
  }
  if (IsExact(*output.sqnr)) return "exact";
  std::string text = Cat("SQNR ", Decibels(*output.sqnr), ", largest error ",
                         Formatted(output.max_error, std::chars_format::general, 2));
  if (output.top1_agreement)
    text += Cat(", top-1 agreement ", Fixed(*output.top1_agreement * 100, 1), '%');
  return text;
}

std::optional<double> LowestSqnr(const ConversionReport& report) {
  const std::optional<AccuracyReport>& measured =
      report.accuracy ? report.accuracy : report.expectation;
  std::optional<double> lowest;
  if (!measured) return lowest;
  for (const OutputAccuracy& output : measured->outputs) {
    if (output.sqnr) lowest = std::min(*output.sqnr, lowest.value_or(*output.sqnr));
  }
  return lowest;
}

}  // namespace flatlite
