#include <algorithm>

#include "cli/json_output.h"
#include "cli/shared_options.h"
#include "cli/values.h"

namespace flatlite::cli {
namespace {

constexpr size_t kShown = 20;

std::string DescribeRun(const RunReport& report, const std::string& output) {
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

std::string DescribeClasses(const std::vector<Classification>& classes, size_t most) {
  TableRows rows;
  const bool has_heads =
      classes.size() > 1 && std::ranges::any_of(classes, [&](const Classification& one) {
        return one.output != classes[0].output;
      });
  for (const Classification& one : classes) {
    if (rows.size() == most) {
      rows.push_back({Cat("and ", classes.size() - most, " more")});
      break;
    }
    std::vector<std::string>& cells = rows.emplace_back();
    cells.push_back(one.file.empty() ? Cat("row ", one.row) : Printable(one.file));
    if (has_heads) cells.push_back(Printable(one.output));
    for (const ClassScore& best : one.best) {
      cells.push_back(Cat(best.name.empty() ? Cat("class ", best.label) : Printable(best.name), ' ',
                          Significant(best.score, 3)));
    }
  }
  return Table(rows);
}

class RunCommand final : public Command {
 public:
  Help help() const override {
    return {"run", "Run a .tflite file on samples, and write its outputs or print the best classes",
            "  flatlite run model.tflite --input inputs.npy -o outputs.npz\n"
            "  flatlite run model.tflite --input photo.jpg\n"};
  }

  std::vector<OptionGroup> Options() override {
    feed_.runner.threads = 0;
    OptionGroup running = FeedOptionGroup(feed_, "");
    running.options.push_back(LoopBoundOption(feed_.runner));
    return {{"Options",
             {{"FILE", "", "The .tflite file", SetText(model_)},
              {"-o,--output", "OUT.npz", "Gets an array for each output. A classifier needs none",
               SetText(output_)}}},
            running,
            ImageOptionGroup(feed_.images)};
  }

  int Run(Console& console) override {
    RequireTfliteFile(model_);
    if (!output_.empty() && !output_.ends_with(".npz")) {
      console.Warn(Cat(Quoted(output_), " will be an .npz archive, whatever its name"));
    }
    feed_.callbacks = console.callbacks();
    const RunReport report = RunSamples(model_, output_, feed_);
    if (console.json()) {
      console.Print(ToJson(report, console));
    } else if (output_.empty()) {
      console.Print(DescribeClasses(report.classes, SIZE_MAX));
    } else {
      console.Print(DescribeRun(report, output_) + DescribeClasses(report.classes, kShown));
    }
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
