#include "cli/json_output.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

std::string DescribeRun(const RunReport& report, const std::string& output) {
  constexpr size_t kShown = 20;
  TableRows rows;
  for (const TensorSpec& array : report.arrays) {
    if (rows.size() == kShown) {
      rows.push_back({Cat("and ", report.arrays.size() - kShown, " more")});
      break;
    }
    rows.push_back({Printable(array.name), DescribeTensor(array)});
  }
  return Cat("wrote ", Printable(output), " from ", Counted(report.samples, "sample"), '\n',
             Table(rows));
}

class RunCommand final : public Command {
 public:
  Help help() const override {
    return {"run", "Run a .tflite file on samples, and write its outputs",
            "  flatlite run model.tflite --input inputs.npy -o outputs.npz\n"
            "  flatlite run model.tflite --input photos --image-std 255 -o outputs.npz\n"};
  }

  std::vector<OptionGroup> Options() override {
    feed_.runner.threads = 0;
    OptionGroup running = FeedOptionGroup(feed_, "");
    running.options.push_back(LoopBoundOption(feed_.runner));
    return {{"Options",
             {{"FILE", "", "The .tflite file", SetText(model_)},
              {"-o,--output", "OUT.npz", "Gets an array for each output", SetText(output_)}}},
            running,
            ImageOptionGroup(feed_.images)};
  }

  int Run(Console& console) override {
    RequireTfliteFile(model_);
    RequireArgument(output_, "-o OUT.npz");
    if (!output_.ends_with(".npz")) {
      console.Warn(Cat(Quoted(output_), " will be an .npz archive, whatever its name"));
    }
    feed_.callbacks = console.callbacks();
    const RunReport report = RunSamples(model_, output_, feed_);
    console.Print(console.json() ? ToJson(report, console) : DescribeRun(report, output_));
    return 0;
  }

 private:
  std::string model_;
  std::string output_;
  FeedOptions feed_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace flatlite::cli
