#include <set>

#include "cli/command.h"
#include "cli/convert_request.h"
#include "cli/json_output.h"
#include "cli/values.h"
#include "reports/wording.h"
#include "support/text.h"

namespace flatlite::cli {
namespace {

std::string FlagsOf(const ModeTrial& trial) {
  return trial.block_size ? Cat(trial.quantize, " --block-size ", *trial.block_size)
                          : trial.quantize;
}

std::string DescribeFallbacks(const std::vector<OperatorCount>& operators) {
  constexpr size_t kNamed = 3;
  std::vector<std::string> parts;
  int64_t others = 0;
  for (const OperatorCount& op : operators) {
    if (parts.size() < kNamed) {
      parts.push_back(Cat(op.count, ' ', op.name));
    } else {
      others += op.count;
    }
  }
  if (others > 0) parts.push_back(Cat(others, " more"));
  return parts.empty() ? "nothing" : Join(parts);
}

std::string DescribeModes(const ModesReport& report) {
  const bool has_accelerator = !report.accelerator.empty();
  TableRows rows{{"--quantize", "size", "SQNR", "agreement", "time",
                  has_accelerator ? "not on " + report.accelerator : ""}};
  std::string failures;
  for (const ModeTrial& trial : report.trials) {
    if (!trial.failure.empty()) {
      failures += Cat(FlagsOf(trial), " gives no file: ", trial.failure, '\n');
      continue;
    }
    rows.push_back(
        {FlagsOf(trial), FormatBytes(trial.bytes), trial.sqnr ? Decibels(*trial.sqnr) : "",
         trial.agreement ? Cat(trial.agreement->same, " of ", trial.agreement->total) : "",
         Significant(trial.seconds * 1e3, 3) + " ms",
         has_accelerator ? DescribeFallbacks(trial.fallbacks) : ""});
  }
  return Cat(Table(rows, "lrrrr"), failures,
             "times are of flatlite's runtime, on one thread of this machine\n",
             "recommended: --quantize ", FlagsOf(report.trials[report.recommended]), "\n  ",
             report.reason, '\n');
}

class ModesCommand final : public Command {
 public:
  Help help() const override {
    return {"modes", "Try each mode of quantization, and recommend one",
            "  flatlite modes saved_model --calibration inputs.npy\n"};
  }

  // The options of `convert` that apply to every mode.
  std::vector<OptionGroup> Options() override {
    static const std::set<std::string> kKept{
        "MODEL",        "--target",      "--min-runtime", "--unroll",     "--state-as-io",
        "--strip",      "--threads",     "--signature",   "--tags",       "--input-shape",
        "--batch-size", "--cut-input",   "--cut-output",  "--block-size", "--calibration",
        "--validation", "--max-samples", "--effort"};
    std::vector<OptionGroup> groups = ConvertRequestOptions(request_);
    for (OptionGroup& group : groups) {
      std::erase_if(group.options, [](const Option& option) {
        return !kKept.contains(option.names) && !option.names.starts_with("--image-");
      });
    }
    groups.front().options.push_back(
        {"--min-sqnr", "DB", "The accuracy that each mode must reach (default: recommend 20)",
         [this](const std::string& text) { request_.options.min_sqnr = ParseReal(text); }});
    return groups;
  }

  int Run(Console& console) override {
    RequireArgument(request_.model, "MODEL");
    request_.options.callbacks = console.callbacks();
    const ModesReport report = CompareModes(request_.model, request_.options);
    console.Print(console.json() ? ToJson(report, console) : DescribeModes(report));
    return 0;
  }

 private:
  ConvertRequest request_;
};

}  // namespace

std::unique_ptr<Command> MakeModesCommand() { return std::make_unique<ModesCommand>(); }

}  // namespace flatlite::cli
