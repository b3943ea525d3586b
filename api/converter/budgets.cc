#include "api/converter/budgets.h"

#include <algorithm>
#include <cmath>

#include "quantization/assessment.h"
#include "reports/wording.h"
#include "support/paths.h"
#include "support/status.h"

namespace flatlite {
namespace {

// The default SQNR for --expect, in dB. A correct float model is far above its limit.
constexpr double kExpectedFloatSqnr = 60;
constexpr double kExpectedQuantizedSqnr = 20;
// Quantizing can flip a close argmax, so this share of an integer output may then differ.
constexpr double kQuantizedUnequalShare = 0.05;

struct Misses {
  std::vector<MissedBudget> budgets;
  std::vector<std::string> messages;

  void Add(MissedBudget budget, std::string message) {
    budgets.push_back(std::move(budget));
    messages.push_back(std::move(message));
  }
};

std::string BytesOver(uint64_t actual, uint64_t limit, std::string_view flag) {
  return Cat(actual, " bytes (", FormatBytes(actual), "), ", actual - limit, " over ", flag, ' ',
             limit);
}

void CheckFileSize(const ConversionReport& report, uint64_t limit, Misses& misses) {
  if (report.file.bytes <= limit) return;
  misses.Add({"max_size", static_cast<double>(limit), static_cast<double>(report.file.bytes)},
             Cat("the file is ", BytesOver(report.file.bytes, limit, "--max-size"),
                 report.quantized_composites == 0 ? ". Try --quantize int8" : ""));
}

void CheckArenaSize(const ConversionReport& report, uint64_t limit, Misses& misses) {
  if (!report.micro_arena_bytes && !report.file.arena) {
    throw Error(
        ErrorKind::kWrongUsage,
        "--max-arena needs the size of every input but for its batch. Pin them with --input-shape");
  }
  const uint64_t bytes =
      report.micro_arena_bytes ? *report.micro_arena_bytes : report.file.arena->bytes;
  if (bytes <= limit) return;
  misses.Add(
      {"max_arena", static_cast<double>(limit), static_cast<double>(bytes)},
      Cat("the arena is ", BytesOver(bytes, limit, "--max-arena"),
          report.micro_arena_bytes ? ", and computing in strips does not bring it under" : "",
          ". --report shows what fills it"));
}

void CheckExpectation(const ConversionReport& report, const ConvertOptions& options,
                      Misses& misses) {
  const bool lossy =
      options.quantize != ConvertOptions::Quantize::kNone || report.quantized_composites > 0;
  const double least =
      options.expect_sqnr.value_or(lossy ? kExpectedQuantizedSqnr : kExpectedFloatSqnr);
  for (const OutputAccuracy& output : report.expectation->outputs) {
    const std::string message = Cat("the output ", Quoted(output.name), " differs from ",
                                    Quoted(options.expect), ": ", DescribeAccuracy(output));
    const double allowed = lossy ? std::floor(kQuantizedUnequalShare * output.elements) : 0;
    if (output.sqnr && *output.sqnr < least) {
      misses.Add({"expect", least, *output.sqnr},
                 Cat(message, "; --expect-sqnr is ", Fixed(least, 1)));
    } else if (!output.sqnr && output.unequal > allowed) {
      misses.Add({"expect", allowed, static_cast<double>(output.unequal)}, message);
    }
  }
}

void CheckAccuracyDrop(const ConversionReport& report, const ConvertOptions& options,
                       Misses& misses) {
  const double limit = *options.max_accuracy_drop;
  bool measured = false;
  const AccuracyReport accuracy = report.accuracy.value_or(AccuracyReport());
  for (const OutputAccuracy& output : accuracy.outputs) {
    if (!output.labels) continue;
    measured = true;
    const LabelAccuracy& labels = *output.labels;
    const double drop = 100.0 * (labels.expected_right - labels.actual_right) / labels.rows;
    if (drop <= limit) continue;
    const double higher = std::ceil(output.judged_sqnr.value_or(0) + 6);
    const bool is_higher = higher > quantization::BarOf(options);
    misses.Add(
        {"max_accuracy_drop", limit, drop},
        Cat("the output ", Quoted(output.name), " loses ", Fixed(drop, 2),
            " points, over --max-accuracy-drop ", limit, ": ", DescribeLabels(labels, "float"),
            is_higher ? Cat(". Try --min-sqnr ", higher) : ""));
  }
  if (!measured) {
    throw Error(ErrorKind::kWrongUsage,
                "--max-accuracy-drop needs --validation samples with labels that fit an output of "
                "the model: class folders, or an array named 'labels'");
  }
}

}  // namespace

absl::Status CheckBudgetOptions(const ConvertOptions& options) {
  if (options.expect.empty() && (options.expect_sqnr || !options.expect_input.empty())) {
    return WrongUsage("--expect-input and --expect-sqnr need --expect");
  }
  if (options.expect_sqnr && !std::isfinite(*options.expect_sqnr)) {
    return WrongUsage("--expect-sqnr must be a finite number");
  }
  for (const SampleSource& validation : options.validation) {
    const auto is_same = [&](const SampleSource& calibration) {
      return AreSameFile(calibration.path, validation.path);
    };
    if (std::ranges::any_of(options.calibration, is_same)) {
      return WrongUsage(
          "--validation needs other samples than --calibration, or its figures "
          "would flatter. Leave it out, and some are held out");
    }
  }
  if (options.max_accuracy_drop) {
    if (!(*options.max_accuracy_drop >= 0)) {
      return WrongUsage("--max-accuracy-drop must be a number of points, from 0");
    }
    if (options.validation.empty() || options.quantize == ConvertOptions::Quantize::kNone) {
      return WrongUsage("--max-accuracy-drop needs --quantize, and --validation with labels");
    }
  }
  return absl::OkStatus();
}

void EnforceBudgets(const ConversionReport& report, const std::optional<Shortfall>& shortfall,
                    const ConvertOptions& options) {
  Misses misses;
  if (shortfall) misses.Add({"min_sqnr", shortfall->bar, shortfall->sqnr}, shortfall->message);
  if (options.max_accuracy_drop) CheckAccuracyDrop(report, options, misses);
  if (options.max_size) CheckFileSize(report, *options.max_size, misses);
  if (options.max_arena) CheckArenaSize(report, *options.max_arena, misses);
  if (report.expectation) CheckExpectation(report, options, misses);
  if (misses.budgets.empty()) return;
  const size_t count = misses.messages.size();
  Error error(ErrorKind::kBudgetMissed, Cat(count > 1 ? Cat(count, " budgets were missed\n  ") : "",
                                            Join(misses.messages, "\n  ")));
  error.budgets = std::move(misses.budgets);
  throw Error(std::move(error));
}

}  // namespace flatlite
