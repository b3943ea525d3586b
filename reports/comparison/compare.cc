#include "reports/comparison/compare.h"

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
#include <optional>
#include <utility>

#include "reports/comparison/layer_pairs.h"
#include "reports/comparison/output_score.h"
#include "support/status.h"

namespace flatlite {
namespace {

// Where each of `names` stands among `others`: by name if all are there, or else by position.
absl::StatusOr<std::vector<size_t>> MatchNames(const std::vector<std::string>& names,
                                               const std::vector<std::string>& others,
                                               std::string_view noun) {
  std::vector<size_t> positions;
  for (const std::string& name : names) {
    positions.push_back(std::find(others.begin(), others.end(), name) - others.begin());
  }
  if (std::count(positions.begin(), positions.end(), others.size()) == 0) return positions;
  if (names.size() != others.size()) {
    return WrongUsage("the models cannot be compared: one has ", Counted(names.size(), noun), " (",
                      Printable(Join(names)), ") and the other ", others.size(), " (",
                      Printable(Join(others)), ")");
  }
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// Notes each sample's labels as it is read, since a wave reads several before any is judged.
class LabelledSamples final : public SampleStream {
 public:
  explicit LabelledSamples(SampleStream& samples) : samples_(&samples) {}

  absl::StatusOr<bool> Next(Sample& sample) override {
    FL_ASSIGN_OR_RETURN(const bool more, samples_->Next(sample));
    if (more) labels_.push_back(samples_->labels());
    return more;
  }
  absl::Status Rewind() override { return samples_->Rewind(); }
  std::string Describe(int64_t index) const override { return samples_->Describe(index); }

  Ints TakeOldestLabels() {
    Ints labels = std::move(labels_.front());
    labels_.pop_front();
    return labels;
  }

 private:
  SampleStream* samples_;
  std::deque<Ints> labels_;
};

struct Side {
  const Model& model;
  const Signature& signature;
};

absl::StatusOr<Comparison> CompareSides(Side expected, Side actual, SampleStream& samples,
                                        const CompareOptions& options, Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const auto inputs,
                      MatchNames(actual.signature.inputs, expected.signature.inputs, "input"));
  FL_ASSIGN_OR_RETURN(const auto outputs,
                      MatchNames(expected.signature.outputs, actual.signature.outputs, "output"));
  const std::vector<LayerPair> pairs = PairLayers(FunctionsOf(expected.model, expected.signature),
                                                  FunctionsOf(actual.model, actual.signature));
  Crew crew = CrewFor(actual.model, actual.signature, options.threads);
  if (crew.slots > 1) crew = CrewFor(expected.model, expected.signature, options.threads);
  crew.max_loop_iterations = options.max_loop_iterations;

  std::deque<LayerComparer> comparers;
  std::vector<RunObserver*> keepers;
  std::vector<RunObserver*> checkers;
  for (int slot = 0; slot < crew.slots; ++slot) {
    keepers.push_back(comparers.emplace_back(pairs, options.max_layer_elements).keeper());
    checkers.push_back(comparers.back().checker());
  }
  Examiner leader(expected.model, expected.signature, crew, options.kernels, keepers);
  Examiner follower(actual.model, actual.signature, crew, options.kernels, checkers);
  std::optional<Examiner> unled;
  if (leader.sites().has_choices())
    unled.emplace(actual.model, actual.signature, crew, options.kernels);

  std::vector<std::array<Answer, 3>> answers(crew.slots);
  const auto run = [&](int slot, int64_t, const Sample& sample) -> absl::Status {
    auto& [wanted, led, free] = answers[slot];
    comparers[slot].Begin();
    FL_ASSIGN_OR_RETURN(wanted, leader.Run(slot, sample));
    Sample reordered;
    for (const size_t position : inputs) reordered.push_back(sample[position]);
    FL_ASSIGN_OR_RETURN(led, follower.Run(slot, reordered, &wanted));
    if (!unled) return absl::OkStatus();
    FL_ASSIGN_OR_RETURN(free, unled->Run(slot, reordered));
    return absl::OkStatus();
  };

  LabelledSamples stream(samples);
  const int64_t limit = options.max_samples > 0 ? options.max_samples : INT64_MAX;
  std::vector<OutputScore> scores =
      ScoresFor(expected.model, expected.signature, leader.sites(), outputs);
  std::vector<Tally> layers(pairs.size());
  const auto merge = [&](int slot, int64_t index, const Sample&) {
    const auto& [wanted, led, free] = answers[slot];
    const Ints labels = stream.TakeOldestLabels();
    for (OutputScore& score : scores) score.Add(wanted, led, unled ? free : led, labels);
    for (size_t i = 0; i < pairs.size(); ++i) layers[i].Add(comparers[slot].tallies()[i]);
    monitor.Progress("comparing", index + 1, std::min(limit, samples.count().value_or(0)));
  };
  FL_RETURN_IF_ERROR(stream.Rewind());
  Comparison comparison{.class_names = samples.class_names()};
  FL_ASSIGN_OR_RETURN(comparison.samples, RunInWaves(stream, 0, limit, crew, run, merge));
  if (comparison.samples == 0) return Damaged("there are no samples to compare the models on");

  for (const OutputScore& score : scores) comparison.outputs.push_back(score.Finish());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Node& node = *pairs[i].expected;
    const Difference difference = layers[i].difference();
    if (difference.elements == 0) continue;
    comparison.layers.push_back(
        {pairs[i].name, node.origin()->composite, std::string(node.op().name()), difference});
  }
  return comparison;
}

}  // namespace

void Comparison::Add(const Comparison& other) {
  samples += other.samples;
  held_out = held_out && other.held_out;
  outputs.insert(outputs.end(), other.outputs.begin(), other.outputs.end());
  layers.insert(layers.end(), other.layers.begin(), other.layers.end());
  if (class_names.empty()) class_names = other.class_names;
}

absl::StatusOr<Comparison> Compare(const Model& expected, const Model& actual,
                                   SampleStream& samples, const CompareOptions& options,
                                   Monitor& monitor) {
  FL_ASSIGN_OR_RETURN(const Signature* ours, expected.FindSignature(options.signature));
  const bool has_same = actual.FindSignature(ours->name).ok();
  FL_ASSIGN_OR_RETURN(const Signature* theirs,
                      actual.FindSignature(has_same ? ours->name : options.signature));
  return CompareSides({expected, *ours}, {actual, *theirs}, samples, options, monitor);
}

const LayerDifference* FirstDifferentLayer(const Comparison& comparison, double tolerance) {
  for (const LayerDifference& layer : comparison.layers) {
    if (layer.difference.max_error > tolerance * layer.difference.max_magnitude) return &layer;
  }
  return nullptr;
}

}  // namespace flatlite
