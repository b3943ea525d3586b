#include "reports/comparison/output_score.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <numeric>
#include <utility>

#include "graph/ops/elementwise.h"
#include "graph/rounding.h"

namespace flatlite {
namespace {

// So that one hopeless output does not hide a change in the others.
constexpr double kLoudestNoise = 100;
// How many times larger than all other numbers those are that count as a mask.
constexpr float kMaskGap = 20;
constexpr int64_t kSmallestVocabulary = 5000;
constexpr int64_t kShortestEmbedding = 32;
// For a relative standard error of 1.
constexpr double kTwoErrorsInDecibels = 20 / std::numbers::ln10;

Tensor Vector(const std::vector<float>& numbers) {
  return Tensor::Of<float>({std::ssize(numbers)}, numbers);
}

// The order among the picks of a top-k or a suppression does not count.
Agreement SharedPicks(const Tensor& expected, const Tensor& actual, bool ordered) {
  Agreement agreement{.total = expected.size()};
  if (expected.size() != actual.size() || expected.size() == 0) return agreement;
  Ints ours = expected.ToInts();
  Ints theirs = actual.ToInts();
  const int64_t length = ordered || expected.rank() == 0 ? 1 : expected.dim(-1);
  for (int64_t start = 0; start < expected.size(); start += length) {
    const std::span a = std::span(ours).subspan(start, length);
    const std::span b = std::span(theirs).subspan(start, length);
    std::ranges::sort(a);
    std::ranges::sort(b);
    Ints both;
    std::ranges::set_intersection(a, b, std::back_inserter(both));
    agreement.same += std::ssize(both);
  }
  return agreement;
}

// How much an error in the logits moves these probabilities, squared.
double DoubtOf(const Tensor& probabilities) {
  const Tensor real = RealTensor(probabilities);
  double doubt = 0;
  for (const float p : real.values<float>()) doubt += p * p * (1 - p) * (1 - p);
  return doubt;
}

// A mask such as -1e9 would be nearly all of the signal, and hide the loss of all the rest. So it
// counts as zero, as does whatever stays masked in its place.
std::pair<Tensor, Tensor> WithoutMask(const Tensor& expected, const Tensor& actual) {
  if (!IsReal(expected.type()) || !IsReal(actual.type())) return {expected, actual};
  const Tensor real = RealTensor(expected);
  float mask = -kInfinity;
  float rest = -1;
  for (const float number : real.values<float>()) {
    if (number <= kMaskedScore) mask = std::max(mask, number);
    if (number > kMaskedScore) rest = std::max(rest, std::abs(number));
  }
  if (std::isinf(mask) || rest < 0 || rest * kMaskGap > -mask) return {expected, actual};
  std::pair both{real.Clone(), RealTensor(actual).Clone()};
  for (int64_t i = 0; i < real.size(); ++i) {
    if (real.data<float>()[i] > kMaskedScore) continue;
    both.first.mutable_data<float>()[i] = 0;
    float& theirs = both.second.mutable_data<float>()[i];
    theirs = theirs <= kMaskedScore ? 0 : theirs - kMaskedScore;
  }
  return both;
}

Tensor LessRowMeans(const Tensor& scores) {
  Tensor centred = RealTensor(scores).Clone();
  for (int64_t start = 0; start < centred.size(); start += centred.dim(-1)) {
    const std::span<float> row = centred.mutable_values<float>().subspan(start, centred.dim(-1));
    const double mean =
        std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
    if (!std::isfinite(mean)) continue;
    for (float& score : row) score = static_cast<float>(score - mean);
  }
  return centred;
}

// As a language model gives for each position.
bool ScoresAVocabulary(const Tensor& tensor) {
  return IsReal(tensor.type()) && tensor.rank() >= 2 && tensor.size() > 0 &&
         tensor.dim(-1) >= kSmallestVocabulary;
}

bool HoldsRowsOfScores(const Tensor& tensor) {
  return IsReal(tensor.type()) && tensor.rank() >= 1 && tensor.size() > 0 && tensor.dim(-1) >= 2 &&
         (tensor.rank() == 1 || tensor.size() == tensor.dim(0) * tensor.dim(-1) ||
          ScoresAVocabulary(tensor));
}

// An embedding's largest element names no class.
bool HoldsUnitVectors(const Tensor& rows) {
  const Tensor real = RealTensor(rows);
  const std::span<const float> first = real.values<float>().first(real.dim(-1));
  const double squares = std::inner_product(first.begin(), first.end(), first.begin(), 0.0);
  return std::abs(squares - 1) < 1e-3 && RangeOf(first).lo < 0 &&
         real.dim(-1) >= kShortestEmbedding;
}

// Logits share a large offset, and most are too low to matter. So this is the variance of their
// error among the tokens that the float model would draw, over a row: twice the divergence, in
// nats.
double LogitNoise(const Tensor& expected, const Tensor& actual) {
  constexpr float kNegligible = 12;
  const Tensor ours = RealTensor(expected);
  const Tensor theirs = RealTensor(actual);
  const int64_t length = ours.dim(-1);
  double total = 0;
  for (int64_t start = 0; start < ours.size(); start += length) {
    const std::span<const float> row = ours.values<float>().subspan(start, length);
    const float peak = RangeOf(row).hi;
    double weights = 0;
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < length; ++i) {
      if (!(row[i] > peak - kNegligible)) continue;
      const double weight = std::exp(row[i] - peak);
      const double error = theirs.data<float>()[start + i] - row[i];
      weights += weight;
      sum += weight * error;
      squares += weight * error * error;
    }
    if (weights > 0) total += squares / weights - std::pow(sum / weights, 2);
  }
  const double mean = total * static_cast<double>(length) / static_cast<double>(ours.size());
  return mean < kLoudestNoise ? mean : kLoudestNoise;
}

}  // namespace

void OutputScore::SampledTally::Add(const Tally& sample) {
  tally.Add(sample);
  signal_squares += sample.signal() * sample.signal();
  noise_squares += sample.noise() * sample.noise();
  products += sample.signal() * sample.noise();
  noise_roots += std::sqrt(sample.noise());
  ++samples;
}

// Sums the roots of the samples' noise, since one unlucky sample would dominate a sum of squares.
double OutputScore::SampledTally::SteadyNoise() const {
  const double noise =
      noise_roots * noise_roots / static_cast<double>(std::max<int64_t>(samples, 1));
  return std::min(std::pow(10, -ToDecibels(tally.signal(), noise) / 10), kLoudestNoise);
}

// The variance of the logarithm of a ratio of sums, to first order.
double OutputScore::SampledTally::Margin() const {
  const double signal = tally.signal();
  const double noise = tally.noise();
  const double variance = signal_squares / (signal * signal) + noise_squares / (noise * noise) -
                          2 * products / (signal * noise);
  if (samples < 2 || !(variance > 0) || !std::isfinite(variance)) return 0;
  const auto count = static_cast<double>(samples);
  return kTwoErrorsInDecibels * std::sqrt(variance * count / (count - 1));
}

OutputScore::OutputScore(const Model& expected, const Signature& signature,
                         const DecisionSites& sites, size_t index, size_t actual_index)
    : index_(index), actual_index_(actual_index) {
  const Value& output = *expected.FunctionOf(signature).outputs()[index];
  result_ = {signature.name, signature.outputs[index], IsReal(output.type())};
  const Node* source = SourceOf(output);
  const auto* unary = source != nullptr ? source->As<ops::Unary>() : nullptr;
  is_probability_ = unary != nullptr && unary->kind == ops::Unary::kLogistic;
  for (const std::string& site : sites.Behind(index)) deciding_[site];
}

void OutputScore::Add(const Answer& expected, const Answer& led, const Answer& free,
                      const Ints& labels) {
  const Tensor& wanted = expected.outputs[index_];
  const Tensor& followed = led.outputs[actual_index_];
  const Tensor& own = free.outputs[actual_index_];
  result_.led_sizes.Add({followed.size() == wanted.size(), 1});
  result_.sizes.Add({own.size() == wanted.size(), 1});
  Tally sample;
  if (followed.size() == wanted.size()) {
    const auto [ours, theirs] = WithoutMask(wanted, followed);
    sample.Add(ours, theirs);
    if (HoldsRowsOfScores(ours)) contrast_.Add(LessRowMeans(ours), LessRowMeans(theirs));
    if (ScoresAVocabulary(wanted)) logit_noise_ += LogitNoise(wanted, followed);
  }
  led_.Add(sample);
  if (&led == &free) {
    free_.Add(sample);
  } else if (own.size() == wanted.size()) {
    const auto [ours, theirs] = WithoutMask(wanted, own);
    free_.Add(ours, theirs);
  }
  if (expected.softened[index_].size() > 0 && led.softened[actual_index_].size() > 0) {
    Tally softened;
    softened.Add(expected.softened[index_], led.softened[actual_index_]);
    softened_.Add(softened);
    const double doubt = DoubtOf(wanted);
    doubts_ += doubt;
    const int64_t rows = wanted.size() / wanted.dim(-1);
    doubt_squares_ += doubt * doubt / static_cast<double>(rows);
  }
  AddDecisions(expected.tape, led.tape);
  AddClasses(wanted, free.outputs[actual_index_], labels);
}

void OutputScore::AddDecisions(const Tape& expected, const Tape& led) {
  for (auto& [site, total] : deciding_) {
    const auto ours = expected.find(site);
    const auto theirs = led.find(site);
    if (ours == expected.end() || theirs == led.end()) continue;
    Tally sample;
    bool strayed = false;
    for (size_t run = 0; run < std::min(ours->second.size(), theirs->second.size()); ++run) {
      const Decision& a = ours->second[run];
      const Decision& b = theirs->second[run];
      if (a.dims != b.dims) continue;
      sample.Add(Vector(a.scores), Vector(b.scores));
      if (a.results.empty() || b.results.empty()) continue;
      Agreement picks = SharedPicks(a.results[0], b.results[0], site.starts_with("arg"));
      if (strayed) picks.same = 0;
      strayed = a.in_loop && picks.same < picks.total;
      result_.choices.Add(picks);
    }
    total.Add(sample);
  }
}

// Empty for an output that names no classes.
Ints OutputScore::ClassesOf(const Tensor& output) const {
  if (!IsReal(output.type())) {
    return IsInteger(output.dtype()) && !deciding_.empty() ? output.ToInts() : Ints();
  }
  const Tensor real = RealTensor(output);
  Ints classes;
  if (HoldsRowsOfScores(real)) {
    for (int64_t start = 0; start < real.size(); start += real.dim(-1)) {
      const float* row = real.data<float>() + start;
      classes.push_back(std::max_element(row, row + real.dim(-1)) - row);
    }
  } else if (is_probability_) {
    for (const float probability : real.values<float>()) classes.push_back(probability > 0.5F);
  }
  return classes;
}

void OutputScore::AddClasses(const Tensor& expected, const Tensor& actual, const Ints& labels) {
  const bool scores = HoldsRowsOfScores(expected);
  if (!scores && labels.empty()) return;
  const Ints ours = ClassesOf(expected);
  const Ints theirs = ClassesOf(actual);
  if (ours.size() != theirs.size()) return;
  if (scores && expected.rank() >= 2 && !HoldsUnitVectors(expected)) {
    for (size_t row = 0; row < ours.size(); ++row) result_.top1.Add({ours[row] == theirs[row], 1});
  }
  if (labels.size() != ours.size()) return;
  const int64_t class_count = scores ? expected.dim(-1) : result_.real ? 2 : INT64_MAX;
  for (size_t row = 0; row < labels.size(); ++row) {
    labels_fit_ = labels_fit_ && labels[row] >= 0 && labels[row] < class_count;
    result_.classes[labels[row]].Add({1, ours[row] == labels[row], theirs[row] == labels[row]});
  }
}

OutputDifference OutputScore::Finish() const {
  OutputDifference result = result_;
  result.difference = free_.difference();
  result.samples = led_.samples;
  result.contrast_sqnr = contrast_.difference().sqnr;
  if (!labels_fit_) result.classes.clear();
  const auto judge_by = [&](const SampledTally& figure) {
    const double sqnr = figure.tally.difference().sqnr;
    if (sqnr >= result.judged_sqnr) return;
    result.judged_sqnr = sqnr;
    result.margin = figure.Margin();
  };
  for (const auto& [site, total] : deciding_) {
    if (total.tally.difference().elements > 0) {
      result.deciding_sqnr =
          std::min(total.tally.difference().sqnr, result.deciding_sqnr.value_or(kMaxSqnr));
      judge_by(total);
      result.noise = std::max(result.noise, total.SteadyNoise());
    }
  }

  const Difference led = led_.tally.difference();
  if (result.real) {
    judge_by(led_);
    // If the classifier is unsure of only a few samples, its figure depends on luck with those.
    if (doubts_ > 0) {
      result.margin =
          std::max(result.margin, kTwoErrorsInDecibels * std::sqrt(2 * doubt_squares_) / doubts_);
    }
    const double logit_noise =
        softened_.samples > 0
            ? 0
            : logit_noise_ / static_cast<double>(std::max<int64_t>(led_.samples, 1));
    result.noise += std::max((softened_.samples > 0 ? softened_ : led_).SteadyNoise(), logit_noise);
  } else if (led.elements > 0) {
    // Elements that differ even with the same choices, as a comparison's or a cast's may.
    const double share = static_cast<double>(led.unequal) / static_cast<double>(led.elements);
    if (result.choices.total == 0 || 1 - share < 1.0 * result.choices.same / result.choices.total) {
      result.choices = {led.elements - led.unequal, led.elements};
    }
    if (!result.deciding_sqnr) {
      result.noise = share;
      result.judged_sqnr = ToDecibels(1, share);
    }
  }
  result.noise += 1 - 1.0 * result.led_sizes.same / std::max<int64_t>(result.led_sizes.total, 1);
  return result;
}

std::vector<OutputScore> ScoresFor(const Model& expected, const Signature& signature,
                                   const DecisionSites& sites,
                                   const std::vector<size_t>& actual_indices) {
  std::vector<OutputScore> scores;
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    scores.emplace_back(expected, signature, sites, i,
                        actual_indices.empty() ? i : actual_indices[i]);
  }
  return scores;
}

}  // namespace flatlite
