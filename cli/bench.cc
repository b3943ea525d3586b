#include "cli/json_output.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

std::string Milliseconds(double seconds) {
  return Fixed(seconds * 1e3, seconds < 1e-4 ? 4 : 3) + " ms";
}

std::string DescribeBench(const BenchReport& report, bool every_layer) {
  constexpr size_t kSlowestShown = 5;
  TableRows inputs;
  for (const TensorSpec& input : report.inputs)
    inputs.push_back({Printable(input.name), DescribeTensor(input)});
  double total = 1e-12;
  for (const TimeShare& share : report.operators) total += share.seconds;
  const auto percent = [&](const TimeShare& share) {
    return Fixed(100 * share.seconds / total, 1) + '%';
  };
  TableRows operators;
  for (const TimeShare& share : report.operators) {
    operators.push_back(
        {percent(share), Milliseconds(share.seconds), Cat(share.count, " x"), share.op});
  }
  TableRows layers;
  for (const TimeShare& share : report.layers) {
    if (!every_layer && layers.size() == kSlowestShown) break;
    layers.push_back(
        {percent(share), Milliseconds(share.seconds), share.op, Printable(share.name)});
  }
  return Cat("signature ", Printable(report.signature), ", ", Counted(report.runs, "run"), " on ",
             Counted(report.threads, "thread"), '\n', Table(inputs), "latency ",
             Milliseconds(report.median_seconds), " (median); fastest ",
             Milliseconds(report.min_seconds), ", 90th percentile ",
             Milliseconds(report.p90_seconds), ", first run ", Milliseconds(report.first_seconds),
             "\narena ", FormatBytes(report.arena_bytes), ", scratch ",
             FormatBytes(report.scratch_bytes), "\nby operator\n", Table(operators, "rrr"),
             "slowest layers\n", Table(layers, "rr"));
}

class BenchCommand final : public Command {
 public:
  Help help() const override {
    return {"bench", "Measure a .tflite file's latency and memory, with a profile by operator",
            "  flatlite bench model.tflite --threads 2\n"};
  }

  std::vector<OptionGroup> Options() override {
    OptionGroup running = FeedOptionGroup(feed_, ", whose first sample is timed (default: random)");
    std::erase_if(running.options,
                  [](const Option& option) { return option.names == "--max-samples"; });
    running.options.push_back(LoopBoundOption(feed_.runner));
    return {{"Options",
             {{"FILE", "", "The .tflite file", SetText(model_)},
              {"--runs", "N", "How many runs to time (default: for a second)",
               SetInteger(runs_, 1, 10'000'000)},
              {"--layers", "", "List every layer's time", SetSwitch(layers_)}}},
            running,
            ImageOptionGroup(feed_.images)};
  }

  int Run(Console& console) override {
    RequireTfliteFile(model_);
    feed_.callbacks = console.callbacks();
    const BenchReport report = BenchModel(model_, feed_, runs_);
    console.Print(console.json() ? ToJson(report, console) : DescribeBench(report, layers_));
    return 0;
  }

 private:
  std::string model_;
  int64_t runs_ = 0;
  bool layers_ = false;
  FeedOptions feed_;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace flatlite::cli
