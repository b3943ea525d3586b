#include "reports/comparison/verification.h"

#include "graph/ops/random.h"
#include "samples/random_samples.h"
#include "support/status.h"

namespace flatlite {
namespace {

constexpr int kRandomSamples = 4;
constexpr int64_t kMaxVerifiedSamples = 16;

bool DrawsRandomNumbers(const Model& model) {
  for (const auto& function : model.functions()) {
    for (const Node& node : function->nodes()) {
      if (node.As<ops::Random>() || node.As<ops::Multinomial>()) return true;
    }
  }
  return false;
}

absl::Status Judge(const Comparison& comparison, double tolerance, std::string_view what) {
  for (const OutputDifference& output : comparison.outputs) {
    const Difference& difference = output.difference;
    if (output.sizes.same < output.sizes.total) {
      return BudgetMissed("--verify: ", what, " changed the size of the output ",
                          Quoted(output.name));
    }
    if (output.real ? difference.max_error <= tolerance * difference.max_magnitude
                    : difference.unequal == 0) {
      continue;
    }
    const LayerDifference* layer = FirstDifferentLayer(comparison, tolerance);
    return BudgetMissed("--verify: ", what, " changed the output ", Quoted(output.name),
                        " by up to ", static_cast<float>(difference.max_error),
                        ", where it reaches ", static_cast<float>(difference.max_magnitude),
                        layer ? Cat("; the first layer that differs is ", Quoted(layer->layer),
                                    " (", layer->op, ')')
                              : "");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Comparison> MeasureDifference(const Model& expected, const Model& actual,
                                             const SamplesBySignature& samples, int threads,
                                             Monitor& monitor) {
  if (DrawsRandomNumbers(expected)) {
    return WrongUsage("--verify cannot check a model that draws random numbers");
  }
  Comparison all;
  for (const Signature& signature : expected.signatures()) {
    const auto given = samples.find(signature.name);
    const bool random = given == samples.end();
    std::unique_ptr<SampleStream> made;
    if (random) {
      FL_ASSIGN_OR_RETURN(made, RandomSamples(InputsOf(expected, signature), kRandomSamples));
    }
    SampleStream& stream = random ? *made : *given->second;
    FL_RETURN_IF_ERROR(stream.Rewind());
    const absl::StatusOr<Comparison> comparison = Compare(
        expected, actual, stream,
        {.signature = signature.name, .max_samples = kMaxVerifiedSamples, .threads = threads},
        monitor);
    FL_RETURN_IF_ERROR(InContext(
        comparison.status(),
        random ? "--verify, on random inputs (give real ones with --calibration)" : "--verify"));
    all.Add(*comparison);
  }
  return all;
}

absl::Status VerifySameResults(const Model& expected, const Model& actual,
                               const SamplesBySignature& samples, double tolerance,
                               std::string_view what, int threads, Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Comparison comparison,
                      MeasureDifference(expected, actual, samples, threads, monitor));
  return Judge(comparison, tolerance, what);
}

}  // namespace flatlite
