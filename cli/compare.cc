#include "cli/json_output.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

std::string DescribeComparison(const AccuracyReport& report) {
  const std::string outputs =
      Cat("outputs, ", DescribeSamples(report), '\n', DescribeOutputs(report, "A"));
  if (report.layers.empty()) return "the two have no layer's name in common\n" + outputs;
  TableRows rows;
  for (const LayerAccuracy& layer : report.layers) {
    rows.push_back({Decibels(layer.sqnr), layer.op, Printable(layer.name)});
  }
  return Cat("SQNR of each layer, with the error of those before it\n", Table(rows, "r"), outputs);
}

class CompareCommand final : public Command {
 public:
  Help help() const override {
    return {"compare", "Measure how far two models differ, by output and by layer",
            "  flatlite compare saved_model model.tflite --input inputs.npy\n"};
  }

  std::vector<OptionGroup> Options() override {
    feed_.runner.threads = 0;
    OptionGroup running = FeedOptionGroup(feed_, " (default: random)");
    running.options.push_back(LoopBoundOption(feed_.runner));
    return {
        {"Options",
         {{"A", "", "The model that is right: a SavedModel or a .tflite file", SetText(expected_)},
          {"B", "", "The model to measure", SetText(actual_)},
          TagsOption(tags_)}},
        running,
        ImageOptionGroup(feed_.images)};
  }

  int Run(Console& console) override {
    RequireArgument(expected_, "the model A");
    RequireArgument(actual_, "the model B");
    feed_.callbacks = console.callbacks();
    const AccuracyReport report = CompareModels(expected_, actual_, feed_, tags_);
    console.Print(console.json() ? ToJson(report, console) : DescribeComparison(report));
    return 0;
  }

 private:
  std::string expected_;
  std::string actual_;
  std::vector<std::string> tags_;
  FeedOptions feed_;
};

}  // namespace

std::unique_ptr<Command> MakeCompareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace flatlite::cli
