#include "quantization/measure/calibration.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "graph/ops/neural.h"
#include "quantization/measure/sample_runner.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

constexpr int64_t kMostChannels = 1 << 14;
// Writing an element costs about as much as this many multiplications inside a product.
constexpr double kWorkPerElement = 16;
// A softmax row that lies wholly below this is masked, and says nothing about real scores.
constexpr float kMaskedScore = -5000;

// Gathers the statistics of one sample, each while its tensor is still in the cache.
class Collector final : public RunObserver {
 public:
  void Begin(bool fitting) {
    fitting_ = fitting;
    statistics = {};
    function_ = nullptr;
  }

  void OnValue(const Function& function, const Value& value, const Tensor& tensor) override {
    if (tensor.dtype() != DType::kF32) return;
    work += kWorkPerElement * static_cast<double>(tensor.size());
    largest_tensor = std::max(largest_tensor, tensor.size());
    const int64_t channels = value.dim(-1).number_or(0);
    ValueStatistics& seen = Of(function, value);
    Observe(tensor, channels > 0 && channels <= kMostChannels, fitting_, seen);
    if (value.producer() != nullptr) ObserveOperands(*value.producer(), tensor, seen);
  }

  void AfterNode(const Node& /*node*/, std::span<const Tensor* const> inputs) override {
    operands_ = inputs;
  }

  Statistics statistics;
  double work = 0;
  int64_t largest_tensor = 0;

 private:
  ValueStatistics& Of(const Function& function, const Value& value) {
    if (&function != function_) {
      function_ = &function;
      values_ = &statistics[function];
    }
    return (*values_)[value.id()];
  }

  void ObserveOperands(const Node& node, const Tensor& result, ValueStatistics& seen) {
    const auto elements = static_cast<double>(result.size());
    if (node.op().Is<ops::Softmax>()) {
      ObservePeaks(*operands_[0], seen);
    } else if (const auto* product = node.As<ops::BatchMatMul>()) {
      work += elements * static_cast<double>(operands_[0]->dim(product->transpose_a ? -2 : -1));
    } else if (const std::optional<Layer> layer = Layer::Of(node)) {
      work += elements * static_cast<double>(layer->row_size());
      if (fitting_ && layer->is_constant()) {
        seen.patches.Add(SumPatches(*layer, *operands_[layer->input_index()], result.dims()));
      }
    }
  }

  static void ObservePeaks(const Tensor& scores, ValueStatistics& result) {
    for (int64_t start = 0; start < scores.size(); start += scores.dim(-1)) {
      const float peak = RangeOf(scores.values<float>().subspan(start, scores.dim(-1))).hi;
      if (peak > kMaskedScore) result.lowest_peak = std::min(result.lowest_peak, peak);
    }
  }

  bool fitting_ = false;
  std::span<const Tensor* const> operands_;  // Of the node whose results come next.
  const Function* function_ = nullptr;
  FunctionStatistics* values_ = nullptr;
};

// Which samples stay in memory, and what for.
class SampleRoles {
 public:
  // Until the first sample has shown what a run costs, only it has a role.
  SampleRoles() = default;

  SampleRoles(int64_t count, double work, int64_t sample_bytes, int64_t largest_tensor,
              Effort effort)
      : count_(count) {
    const bool thorough = effort == Effort::kMax;
    const double affordable = (thorough ? 2e11 : 5e9) / std::max(work, 1.0);
    // Fitting holds about two results for every sample at once: in int8, and to refit in float too.
    const int64_t bytes = 3 * sample_bytes / 2 + largest_tensor * (thorough ? 10 : 2);
    const int64_t room = (int64_t{thorough ? 1024 : 96} << 20) / std::max<int64_t>(bytes, 1);
    const int64_t fitting =
        std::min(static_cast<int64_t>(std::clamp(affordable, thorough ? 48.0 : 16.0, 256.0)),
                 std::max<int64_t>(room, 4));
    holds_out_ = count >= (thorough ? 12 : 48);
    kept_ = std::min(holds_out_ ? 3 * fitting / 2 : fitting, count);
  }

  bool IsKept(int64_t index) const { return index * kept_ % count_ < kept_; }
  bool IsHeldOut(int64_t index) const {
    return holds_out_ && IsKept(index) && index * kept_ / count_ % 3 == 2;
  }
  bool IsForFitting(int64_t index) const { return IsKept(index) && !IsHeldOut(index); }

 private:
  int64_t count_ = 1;
  int64_t kept_ = 1;
  bool holds_out_ = false;
};

absl::Status CheckFinite(const Sample& sample, const Signature& signature) {
  for (size_t i = 0; i < std::min(sample.size(), signature.inputs.size()); ++i) {
    if (sample[i].dtype() != DType::kF32) continue;
    for (const float number : sample[i].values<float>()) {
      if (!std::isfinite(number)) {
        return Damaged("the input ", Quoted(signature.inputs[i]), " holds ",
                       std::isnan(number) ? "a NaN" : "an infinity",
                       "; calibration needs finite numbers");
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> CountSamples(SampleStream& stream, int64_t max_samples) {
  const int64_t limit = max_samples > 0 ? max_samples : INT32_MAX;
  if (stream.count()) return std::min(*stream.count(), limit);
  FL_RETURN_IF_ERROR(stream.Rewind());
  Sample sample;
  for (int64_t count = 0; count < limit; ++count) {
    FL_ASSIGN_OR_RETURN(const bool more, stream.Next(sample));
    if (!more) return count;
  }
  return limit;
}

int64_t BytesOf(const Sample& sample) {
  int64_t bytes = 0;
  for (const Tensor& tensor : sample) bytes += tensor.byte_size();
  return bytes;
}

absl::Status CalibrateSignature(const Model& model, const Signature& signature,
                                SampleStream& stream, const QuantizeOptions& options,
                                Monitor& monitor, Calibration& calibration) {
  FL_ASSIGN_OR_RETURN(const int64_t count, CountSamples(stream, options.max_samples));
  const Crew crew = CrewFor({&model}, options.threads);
  std::vector<Collector> collectors(crew.slots);
  std::vector<RunObserver*> observers;
  for (Collector& collector : collectors) observers.push_back(&collector);
  SlotInterpreters interpreters(model, signature, crew, KernelSet::kFast, observers);

  KeptSamples kept{signature};
  SampleRoles roles;
  const auto run = [&](int slot, int64_t index, const Sample& sample) {
    FL_RETURN_IF_ERROR(CheckFinite(sample, signature));
    collectors[slot].Begin(roles.IsForFitting(index));
    return interpreters.Run(slot, sample).status();
  };
  const auto merge = [&](int slot, int64_t index, const Sample& sample) {
    for (const auto& function : model.functions()) {
      const FunctionStatistics& seen = collectors[slot].statistics[*function];
      FunctionStatistics& total = calibration.statistics[*function];
      for (size_t id = 0; id < total.size(); ++id) total[id].Add(seen[id]);
    }
    if (roles.IsKept(index))
      (roles.IsHeldOut(index) ? kept.checking : kept.fitting).push_back(sample);
    monitor.Progress("calibrating", index + 1, count);
  };

  FL_RETURN_IF_ERROR(stream.Rewind());
  FL_ASSIGN_OR_RETURN(int64_t done, RunInWaves(stream, 0, 1, crew, run, merge));
  if (done == 0) {
    return Damaged("there are no samples for the signature ", Quoted(signature.name),
                   ": the set is empty");
  }
  kept.work = collectors[0].work;
  roles = SampleRoles(std::max(count, done), kept.work, BytesOf(kept.fitting[0]),
                      collectors[0].largest_tensor, options.effort);
  FL_ASSIGN_OR_RETURN(done, RunInWaves(stream, 1, count, crew, run, merge));
  if (kept.checking.empty()) kept.checking = kept.fitting;
  calibration.samples += done;
  calibration.kept.push_back(std::move(kept));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Calibration> Calibrate(const Model& model, const SamplesBySignature& samples,
                                      const QuantizeOptions& options, Monitor& monitor) {
  for (const Signature& signature : model.signatures()) {
    if (!signature.inputs.empty() && !samples.contains(signature.name)) {
      return WrongUsage("--quantize ", kQuantizeModeNames[static_cast<int>(options.mode)],
                        " needs samples for the signature ", Quoted(signature.name),
                        ": give them with --calibration ",
                        model.signatures().size() > 1 ? Printable(signature.name) + "=" : "",
                        "SAMPLES, or use --quantize dynamic, which needs none");
    }
  }
  Calibration calibration;
  for (const Signature& signature : model.signatures()) {
    MemorySamples one_call({Sample{}});
    const auto given = samples.find(signature.name);
    FL_RETURN_IF_ERROR(CalibrateSignature(model, signature,
                                          given != samples.end() ? *given->second : one_call,
                                          options, monitor, calibration));
  }
  return calibration;
}

}  // namespace flatlite::quantization
