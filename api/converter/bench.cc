#include <algorithm>
#include <chrono>
#include <map>
#include <unordered_map>

#include "api/converter/sample_sources.h"
#include "api/converter/summaries.h"
#include "api/runtime/public_types.h"
#include "flatlite/tools.h"
#include "support/errors.h"
#include "support/status.h"
#include "support/thread_pool.h"
#include "tflite/reader.h"
#include "tflite/writer.h"

namespace flatlite {
namespace {

using BenchClock = std::chrono::steady_clock;

constexpr double kBenchSeconds = 1;
constexpr int64_t kFewestBenchRuns = 5;
constexpr int64_t kMostBenchRuns = 100'000;

double SecondsSince(BenchClock::time_point start) {
  return std::chrono::duration<double>(BenchClock::now() - start).count();
}

// Adds up each node's own time: that of a loop leaves out the nodes in its body.
class NodeTimer final : public RunObserver {
 public:
  void BeforeNode(const Node& /*node*/) override { running_.push_back({BenchClock::now(), 0}); }

  void AfterNode(const Node& node, std::span<const Tensor* const> /*inputs*/) override {
    const double seconds = SecondsSince(running_.back().start);
    seconds_[&node] += seconds - running_.back().nested_seconds;
    running_.pop_back();
    if (!running_.empty()) running_.back().nested_seconds += seconds;
  }

  std::unordered_map<const Node*, double>& seconds() { return seconds_; }

 private:
  struct Running {
    BenchClock::time_point start;
    double nested_seconds;
  };

  std::vector<Running> running_;
  std::unordered_map<const Node*, double> seconds_;
};

absl::StatusOr<std::vector<double>> TimeRuns(Interpreter& interpreter, const Signature& signature,
                                             const Sample& sample, int64_t runs) {
  std::vector<double> seconds;
  for (int64_t run = 0; run < runs; ++run) {
    const BenchClock::time_point start = BenchClock::now();
    FL_RETURN_IF_ERROR(interpreter.Run(signature, sample).status());
    seconds.push_back(SecondsSince(start));
  }
  return seconds;
}

// On an interpreter of its own, so that reading the clock at each node stays out of the latency.
absl::Status ProfileNodes(const Model& model, const Signature& signature, const Sample& sample,
                          InterpreterOptions options, BenchReport& report) {
  NodeTimer timer;
  options.observer = &timer;
  Interpreter interpreter(model, options);
  FL_RETURN_IF_ERROR(TimeRuns(interpreter, signature, sample, 1).status());
  timer.seconds().clear();
  const int64_t runs = (report.runs + 1) / 2;
  FL_RETURN_IF_ERROR(TimeRuns(interpreter, signature, sample, runs).status());

  std::map<std::string, TimeShare> by_operator;
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (!timer.seconds().contains(&node)) continue;
      const std::string op = BuiltinName(node);
      report.layers.push_back({LayerNameOf(node), op, 1, timer.seconds()[&node] / runs});
      TimeShare& share = by_operator.try_emplace(op, TimeShare{op, op}).first->second;
      ++share.count;
      share.seconds += report.layers.back().seconds;
    }
  }
  for (const auto& entry : by_operator) report.operators.push_back(entry.second);
  for (auto* shares : {&report.operators, &report.layers}) {
    std::stable_sort(shares->begin(), shares->end(),
                     [](const TimeShare& a, const TimeShare& b) { return a.seconds > b.seconds; });
  }
  return absl::OkStatus();
}

absl::Status MeasureLatency(Interpreter& interpreter, const Signature& signature,
                            const Sample& sample, int64_t runs, BenchReport& report) {
  FL_ASSIGN_OR_RETURN(const std::vector<double> warm_up,
                      TimeRuns(interpreter, signature, sample, 2));
  report.first_seconds = warm_up[0];
  report.runs =
      runs > 0 ? runs
               : static_cast<int64_t>(std::clamp<double>(kBenchSeconds / std::max(warm_up[1], 1e-9),
                                                         kFewestBenchRuns, kMostBenchRuns));
  FL_ASSIGN_OR_RETURN(std::vector<double> seconds,
                      TimeRuns(interpreter, signature, sample, report.runs));
  std::sort(seconds.begin(), seconds.end());
  report.min_seconds = seconds.front();
  report.median_seconds = seconds[seconds.size() / 2];
  report.p90_seconds = seconds[seconds.size() * 9 / 10];
  return absl::OkStatus();
}

absl::StatusOr<BenchReport> BenchFile(const std::string& tflite, const FeedOptions& options,
                                      int64_t runs) {
  FL_ASSIGN_OR_RETURN(const Model model, ReadTfliteFile(tflite));
  FL_ASSIGN_OR_RETURN(const Signature* signature, model.FindSignature(options.signature));
  FL_ASSIGN_OR_RETURN(const auto samples, OpenFeed(options, InputsOf(model, *signature), 1));
  Sample sample;
  FL_ASSIGN_OR_RETURN(const bool any, samples->Next(sample));
  FL_REQUIRE(any, "there are no samples");

  const InterpreterOptions running = ToInterpreterOptions(options.runner);
  BenchReport report{.signature = signature->name,
                     .threads = running.threads > 0 ? running.threads : AvailableThreads()};
  std::vector<Ints> dims;
  for (size_t i = 0; i < sample.size(); ++i) {
    dims.push_back(sample[i].dims());
    report.inputs.push_back(SpecOf(signature->inputs[i], sample[i].type()));
  }
  {
    Interpreter interpreter(model, running);
    FL_RETURN_IF_ERROR(MeasureLatency(interpreter, *signature, sample, runs, report));
    FL_ASSIGN_OR_RETURN(const MemoryPlan plan, interpreter.Plan(*signature, dims));
    report.arena_bytes = plan.arena_bytes;
    report.scratch_bytes = plan.scratch_bytes;
  }
  FL_RETURN_IF_ERROR(ProfileNodes(model, *signature, sample, running, report));
  return report;
}

}  // namespace

BenchReport v1::BenchModel(const std::string& tflite, const FeedOptions& options, int64_t runs) {
  return Guarded([&] { return OrThrow(BenchFile(tflite, options, runs)); });
}

}  // namespace flatlite
