#include <algorithm>

#include "cli/convert_request.h"
#include "cli/json_output.h"
#include "cli/markdown_summary.h"
#include "cli/metadata_text.h"
#include "cli/tflite_convert_flags.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

// Each layer has a name, an operator and a reason.
template <class Layer>
std::string DescribeLayers(const std::vector<Layer>& layers, std::string_view where) {
  constexpr size_t kShown = 8;
  if (layers.empty()) return "";
  TableRows rows;
  for (size_t i = 0; i < std::min(layers.size(), kShown); ++i) {
    rows.push_back({Printable(layers[i].name), layers[i].op, layers[i].reason});
  }
  return Cat(Counted(layers.size(), "operator"), ' ', where, '\n', Table(rows),
             layers.size() > kShown ? "  and more, which --report and --json list\n" : "");
}

std::string DescribeCheck(const std::optional<AccuracyReport>& check, std::string_view against) {
  if (!check) return "";
  return Cat("against ", against, ", ", DescribeSamples(*check), '\n',
             DescribeOutputs(*check, against));
}

std::string DescribeCalibration(const ConversionReport& report) {
  std::string text;
  if (const int64_t used = report.calibration_samples; used > 0) {
    const int64_t all = report.available_samples.value_or(0);
    text = Cat("calibrated on ", WithCommas(used), all > used ? " of " + WithCommas(all) : "",
               used == 1 && all <= 1 ? " sample" : " samples",
               report.methods.empty() ? "" : ", with " + Join(report.methods), '\n');
  }
  TableRows rows;
  for (const InputRange& input : report.input_ranges) {
    const bool several = report.file.signatures.size() > 1;
    rows.push_back({Printable(several ? Cat(input.signature, '/', input.name) : input.name),
                    Cat(Significant(input.min, 4), " to ", Significant(input.max, 4))});
  }
  if (!rows.empty()) text += "input ranges in the samples\n" + Table(rows);
  return report.repair ? Cat(text, DescribeRepair(*report.repair), '\n') : text;
}

std::string DescribeConversion(const ConversionReport& report) {
  std::string text = Cat("wrote ", Headline(report), '\n');
  for (const std::string& file : report.files_written) {
    if (file != report.output) text += Cat("wrote ", Printable(file), '\n');
  }
  text += DescribeSignatures(report.file.signatures) + DescribeMetadata(report.file.metadata);
  if (report.micro_arena_bytes) {
    text += Cat("TFLite Micro needs an arena of ", *report.micro_arena_bytes, " bytes, or up to ",
                report.cmsis_nn_arena_bytes.value_or(0), " with CMSIS-NN\n");
    if (report.fitting) text += DescribeFitting(*report.fitting) + '\n';
  } else if (report.file.arena) {
    text += Cat("the arena is ", FormatBytes(report.file.arena->bytes), '\n');
  }
  return Cat(text, DescribeCalibration(report), DescribeLayers(report.in_float, "left in float"),
             DescribeLayers(report.in_int8, "left in int8"),
             DescribeLayers(report.fallbacks, "not on " + report.accelerator),
             DescribeCheck(report.accuracy, "float"),
             DescribeCheck(report.verification, "the graph as imported"),
             DescribeCheck(report.expectation, "the recorded outputs"));
}

// The conversion's own error matters more than the summary's.
void SummarizeFailure(const Outcome& outcome, MarkdownSummary& summary, Console& console) {
  try {
    summary.AddRow(outcome);
    summary.Finish({outcome});
  } catch (const Error& error) {
    if (std::string_view(error.what()) != outcome.error->what()) console.Warn(error.what());
  }
}

class ConvertCommand final : public Command {
 public:
  Help help() const override {
    return {"convert", "Convert a SavedModel to a .tflite file, or quantize a float one",
            "  flatlite convert saved_model -o model.tflite\n"
            "  flatlite convert saved_model -o model.tflite --quantize int8 --calibration "
            "inputs.npy\n"};
  }

  std::vector<OptionGroup> Options() override {
    std::vector<OptionGroup> groups = ConvertRequestOptions(request_);
    groups.back().options.push_back(SummaryOption(summary_));
    groups.push_back(tflite_convert_.Options());
    return groups;
  }

  int Run(Console& console) override {
    tflite_convert_.Apply(console);
    RequireArgument(request_.model, "MODEL");
    RequireArgument(request_.output, "-o OUT.tflite");
    MarkdownSummary summary(summary_, request_.Paths());
    request_.options.callbacks = console.callbacks();
    request_.options.measure_layers = console.json();
    request_.options.before_replacing = [&](const ConversionReport& report) {
      summary.AddConversion(report);
      summary.Finish({{.output = report.output, .report = report, .warnings = report.warnings}});
    };
    try {
      const ConversionReport report = Convert(request_.model, request_.output, request_.options);
      console.Print(console.json() ? ToJson(report, console) : DescribeConversion(report));
    } catch (const Error& error) {
      SummarizeFailure({.output = request_.output, .error = error}, summary, console);
      throw;
    }
    return 0;
  }

 private:
  ConvertRequest request_;
  TfliteConvertFlags tflite_convert_{request_};
  std::string summary_;
};

}  // namespace

std::unique_ptr<Command> MakeConvertCommand() { return std::make_unique<ConvertCommand>(); }

}  // namespace flatlite::cli
