#include "reports/wording.h"

#include <algorithm>
#include <charconv>

#include "reports/comparison/difference.h"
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

std::string Significant(double value, int digits) {
  return Formatted(value, std::chars_format::general, digits);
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
  std::string text;
  if (!output.sqnr) {
    text = output.unequal == 0 ? "exact" : Cat(output.unequal, " of ", output.elements, " differ");
  } else if (IsExact(*output.sqnr)) {
    text = "exact";
  } else {
    text =
        Cat("SQNR ", Decibels(*output.sqnr), ", largest error ", Significant(output.max_error, 2));
  }
  if (output.other_sizes > 0) {
    text = Cat("another size for ", Counted(output.other_sizes, "sample"),
               output.elements > 0 ? ", and otherwise " + text : "");
  }
  if (IsExact(output.judged_sqnr.value_or(kMaxSqnr))) return text;
  if (output.agreement && (output.sqnr || output.agreement->total != output.elements)) {
    text += Cat(output.top1_agreement ? ", top-1 agreement " : ", the same choice in ",
                output.agreement->same, " of ", output.agreement->total);
  }
  if (output.deciding_sqnr) {
    text += Cat(", the numbers that decide it ", Decibels(*output.deciding_sqnr));
    if (*output.judged_sqnr < *output.deciding_sqnr) {
      text += Cat(", with the same choices ", Decibels(*output.judged_sqnr));
    }
  }
  return output.too_few_samples ? text + " (too few samples to tell within 3 dB)" : text;
}

std::string DescribeLabels(const LabelAccuracy& labels, std::string_view first) {
  const auto percent = [&](int64_t right) { return Fixed(100.0 * right / labels.rows, 1) + '%'; };
  return Cat("top-1 ", percent(labels.actual_right), " against ", percent(labels.expected_right),
             " of ", first, ": ", WithCommas(labels.actual_right), " and ",
             WithCommas(labels.expected_right), " of ", WithCommas(labels.rows), " right");
}

std::string DescribeClass(const ClassAccuracy& one) {
  return one.name.empty() ? Cat("class ", one.label) : Quoted(one.name);
}

std::string DescribeSamples(const AccuracyReport& accuracy) {
  return Cat(
      "on ", WithCommas(accuracy.samples), accuracy.samples == 1 ? " sample" : " samples",
      accuracy.held_out ? "" : " that also set the ranges: too few to tell how it does on others");
}

std::string DescribeRepair(const RepairSummary& repair) {
  std::vector<std::string> means;
  if (repair.float_operators > 0)
    means.push_back(Counted(repair.float_operators, "operator") + " in float");
  if (repair.hybrid_products > 0)
    means.push_back(Counted(repair.hybrid_products, "hybrid product"));
  return Cat("mended from ", Decibels(repair.sqnr_before), " with ", Join(means, " and "),
             repair.added_bytes > 0 ? ", for " + FormatBytes(repair.added_bytes) + " more" : "",
             repair.culprits.empty() ? "" : "; most of the error arose at ", Join(repair.culprits));
}

std::string DescribeFitting(const ArenaFitting& fitting) {
  std::vector<std::string> runs;
  for (const StripRun& run : fitting.runs) {
    runs.push_back(Cat(Quoted(run.first_layer), " to ", Quoted(run.last_layer), " in ", run.strips,
                       " strips"));
  }
  return Cat("fitted from ", FormatBytes(fitting.bytes_before), ", for ",
             Fixed(100 * fitting.added_multiplications, 1), "% more multiplications and ",
             fitting.added_operators, " more operators: ", Join(runs));
}

std::string WithCommas(int64_t count) {
  std::string digits = Cat(count);
  for (int64_t at = std::ssize(digits) - 3; at > 0; at -= 3)
    digits.insert(digits.begin() + at, ',');
  return digits;
}

std::optional<double> LowestSqnr(const ConversionReport& report) {
  const std::optional<AccuracyReport>& measured =
      report.accuracy ? report.accuracy : report.expectation;
  std::optional<double> lowest;
  if (!measured) return lowest;
  for (const OutputAccuracy& output : measured->outputs) {
    const std::optional<double> sqnr = output.judged_sqnr ? output.judged_sqnr : output.sqnr;
    if (sqnr) lowest = std::min(*sqnr, lowest.value_or(*sqnr));
  }
  return lowest;
}

}  // namespace flatlite
