#include "quantization/measure/input_rows.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <random>
#include <string>

#include "reports/comparison/sample_runner.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// Longer rows are scaled down to this multiple of the median length.
constexpr float kLongestRow = 2;

// From a function's name and a value's id to the groups that read it, each with its width.
using WantedRows = std::multimap<std::pair<std::string, int>, std::pair<size_t, int64_t>>;

// Keeps a fair draw of one sample's rows, however many turns its loops take.
class RowReservoir final : public RunObserver {
 public:
  RowReservoir(const WantedRows& wanted, size_t groups, int64_t capacity)
      : rows(groups), wanted_(wanted), seen_(groups), capacity_(capacity) {}

  void Begin(int64_t sample) {
    for (std::vector<float>& kept : rows) kept.clear();
    std::fill(seen_.begin(), seen_.end(), 0);
    sample_ = sample;
  }

  void OnValue(const Function& function, const Value& value, const Tensor& tensor) override {
    for (auto [entry, end] = wanted_.equal_range({function.name(), value.id()}); entry != end;
         ++entry) {
      const auto [group, width] = entry->second;
      std::minstd_rand dice(1 + sample_ * 7919 + seen_[group]);
      dice.discard(2);
      for (int64_t start = 0; start + width <= tensor.size(); start += width) {
        const std::span<const float> row = tensor.values<float>().subspan(start, width);
        if (++seen_[group] <= capacity_) {
          rows[group].insert(rows[group].end(), row.begin(), row.end());
        } else if (const int64_t place = static_cast<int64_t>(dice()) % seen_[group];
                   place < capacity_) {
          std::copy(row.begin(), row.end(), rows[group].begin() + place * width);
        }
      }
    }
  }

  std::vector<std::vector<float>> rows;  // By group.

 private:
  const WantedRows& wanted_;
  std::vector<int64_t> seen_;
  int64_t capacity_;
  int64_t sample_ = 0;
};

// Also leaves out the rows that are not finite.
Tensor WithLongRowsShortened(const std::vector<float>& numbers, int64_t width) {
  std::vector<std::pair<float, const float*>> rows;
  std::vector<float> lengths;
  for (size_t start = 0; start < numbers.size(); start += width) {
    const float* row = numbers.data() + start;
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t c = 0; c < width; ++c) squares += row[c] * row[c];
    if (!(squares < kLargestMagnitude)) continue;
    rows.emplace_back(std::sqrt(squares), row);
    if (squares > 0) lengths.push_back(std::sqrt(squares));
  }
  std::sort(lengths.begin(), lengths.end());
  const float longest = lengths.empty() ? 0 : kLongestRow * lengths[lengths.size() / 2];
  Tensor result = Tensor::Uninitialized(DType::kF32, {std::ssize(rows), width});
  float* to = result.mutable_data<float>();
  for (const auto& [length, row] : rows) {
    const float factor = length > longest ? longest / length : 1;
    to = std::transform(row, row + width, to, [factor](float x) { return x * factor; });
  }
  return result;
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> DrawInputRows(const Model& model,
                                                  const Calibration& calibration,
                                                  const std::vector<Matrix>& matrices,
                                                  std::span<const InputGroup> groups,
                                                  RowDraw draw) {
  WantedRows wanted;
  for (size_t group = 0; group < groups.size(); ++group) {
    std::map<std::pair<std::string, int>, int64_t> inputs;
    for (const int index : groups[group]) {
      for (const auto& [function, node] : matrices[index].products) {
        inputs[{function->name(), node->input(0)->id()}] = matrices[index].weights.dim(1);
      }
    }
    for (const auto& [input, width] : inputs) wanted.insert({input, {group, width}});
  }
  std::vector<std::vector<float>> drawn(groups.size());
  for (const KeptSamples& kept : calibration.kept) {
    const int64_t count = std::min<int64_t>(std::ssize(kept.fitting), draw.samples);
    if (count == 0 || wanted.empty()) continue;
    const Crew crew = CrewFor(model, kept.signature, draw.threads);
    std::deque<RowReservoir> reservoirs;
    std::vector<RunObserver*> observers;
    for (int slot = 0; slot < crew.slots; ++slot) {
      observers.push_back(
          &reservoirs.emplace_back(wanted, groups.size(), (draw.rows + count - 1) / count));
    }
    SlotInterpreters interpreters(model, kept.signature, crew, KernelSet::kFast, observers);
    const auto run = [&](int slot, int64_t index, const Sample& sample) {
      reservoirs[slot].Begin(index);
      return interpreters.Run(slot, sample).status();
    };
    const auto merge = [&](int slot, int64_t /*index*/, const Sample& /*sample*/) {
      for (size_t group = 0; group < groups.size(); ++group) {
        const std::vector<float>& rows = reservoirs[slot].rows[group];
        drawn[group].insert(drawn[group].end(), rows.begin(), rows.end());
      }
    };
    std::vector<Sample> samples;
    for (int64_t i = 0; i < count; ++i) {
      samples.push_back(kept.fitting[crew.keeps_state ? i : i * std::ssize(kept.fitting) / count]);
    }
    MemorySamples stream(std::move(samples));
    FL_RETURN_IF_ERROR(RunInWaves(stream, 0, count, crew, run, merge).status());
  }
  std::vector<Tensor> results;
  for (size_t group = 0; group < groups.size(); ++group) {
    results.push_back(WithLongRowsShortened(std::exchange(drawn[group], {}),
                                            matrices[groups[group][0]].weights.dim(1)));
  }
  return results;
}

std::vector<float> ColumnMeans(const Tensor& matrix) {
  const int64_t width = matrix.dim(1);
  std::vector<double> sums(width);
  for (int64_t start = 0; start < matrix.size(); start += width) {
    const float* row = matrix.data<float>() + start;
#pragma omp simd
    for (int64_t c = 0; c < width; ++c) sums[c] += row[c];
  }
  for (double& sum : sums) sum /= static_cast<double>(std::max<int64_t>(matrix.dim(0), 1));
  return {sums.begin(), sums.end()};
}

}  // namespace flatlite::quantization
