#include "quantization/measure/calibration.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "graph/ops/state.h"
#include "quantization/measure/collector.h"
#include "reports/comparison/sample_runner.h"
#include "support/status.h"

namespace flatlite::quantization {
namespace {

// How many numbers are kept of each probed value, over all samples.
constexpr int64_t kProbes = 1 << 13;
// With fewer samples, none can be held out for checking.
constexpr int64_t kFewestToHoldOut = 6;
constexpr int64_t kSamplesForMeans = 16;
constexpr int64_t kMostChecked = 256;
constexpr int64_t kCheckedBytes = int64_t{256} << 20;
// A sample that widens an input's range by this share is needed for calibration, not held out.
constexpr float kTellingExcess = 0.05F;
// Two sets of samples whose largest numbers differ by this factor were hardly prepared alike.
constexpr float kUnlikeScales = 16;

// What the first run showed.
struct RunCost {
  double work = 0;
  int64_t sample_bytes = 0;  // Of its inputs and outputs.
  int64_t largest_tensor = 0;
};

int64_t AffordableChecks(RunCost cost, Effort effort) {
  const double work = (effort == Effort::kMax ? 2e12 : 2e11) / std::max(cost.work, 1.0);
  const int64_t room = kCheckedBytes / std::max<int64_t>(cost.sample_bytes, 1);
  return std::min(static_cast<int64_t>(std::clamp<double>(work, 32, kMostChecked)),
                  std::max<int64_t>(room, 1));
}

// One from each of `wanted` equal stretches, at a place that follows no period in the samples.
// Never the very first where there is a choice, since that has run before the roles are known.
std::vector<bool> PickEvenly(int64_t count, int64_t wanted) {
  std::vector<bool> picked(count);
  for (int64_t i = 0; i < wanted; ++i) {
    const int64_t end = (i + 1) * count / wanted;
    const int64_t begin = std::min(std::max<int64_t>(i * count / wanted, 1), end - 1);
    const uint64_t scrambled = (static_cast<uint64_t>(i) + 1) * 0x9e3779b97f4a7c15 >> 40;
    picked[begin + scrambled % (end - begin)] = true;
  }
  return picked;
}

enum class Role : uint8_t { kUnused, kRanges, kFitting, kChecking };

std::vector<Role> AssignRoles(int64_t count, RunCost cost, Effort effort, bool holds_out) {
  const int64_t share = std::max(count / 4, std::min<int64_t>(count / 3, 4));
  const int64_t checking =
      holds_out && count >= kFewestToHoldOut ? std::min(share, AffordableChecks(cost, effort)) : 0;

  const bool thorough = effort == Effort::kMax;
  const double affordable = (thorough ? 2e11 : 5e9) / std::max(cost.work, 1.0);
  // Fitting holds about two results for every sample at once: in int8, and to refit in float too.
  const int64_t bytes = cost.sample_bytes + cost.largest_tensor * (thorough ? 10 : 2);
  const int64_t room = (int64_t{thorough ? 1024 : 128} << 20) / std::max<int64_t>(bytes, 1);
  const int64_t others = count - checking;
  const int64_t fitting =
      std::min({static_cast<int64_t>(std::clamp(affordable, thorough ? 48.0 : 16.0, 256.0)),
                std::max<int64_t>(room, 1), others});

  std::vector<Role> roles;
  int64_t rank = 0;
  for (const bool checks : PickEvenly(count, checking)) {
    roles.push_back(checks                                ? Role::kChecking
                    : rank++ * fitting % others < fitting ? Role::kFitting
                                                          : Role::kRanges);
  }
  return roles;
}

// Where nothing has a range, a few samples give the means that correct the biases. Int4 learns how
// its inputs move together, which takes more.
std::vector<Role> AssignRolesWithoutRanges(int64_t count, RunCost cost, Effort effort,
                                           bool holds_out, bool int4) {
  std::vector<Role> roles(count, Role::kUnused);
  const double affordable = (effort == Effort::kMax ? 5e12 : 5e11) / std::max(cost.work, 1.0);
  const int64_t wanted =
      int4 ? static_cast<int64_t>(std::clamp<double>(affordable, kSamplesForMeans, 256))
           : kSamplesForMeans;
  const int64_t fitting = std::min(holds_out ? count * (int4 ? 3 : 2) / 4 : count, wanted);
  std::vector<int64_t> others;
  for (int64_t index = 0; index < count; ++index) {
    if (index * fitting % count < fitting) {
      roles[index] = Role::kFitting;
    } else {
      others.push_back(index);
    }
  }
  const int64_t checking =
      holds_out ? std::min<int64_t>(std::ssize(others), AffordableChecks(cost, effort)) : 0;
  const std::vector<bool> picked = PickEvenly(std::ssize(others), checking);
  for (size_t i = 0; i < others.size(); ++i) {
    if (picked[i]) roles[others[i]] = Role::kChecking;
  }
  return roles;
}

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

absl::StatusOr<int64_t> CountSamples(SampleStream& stream, const Signature& signature) {
  int64_t count = stream.count().value_or(0);
  if (!stream.count()) {
    FL_RETURN_IF_ERROR(stream.Rewind());
    for (Sample sample;; ++count) {
      FL_ASSIGN_OR_RETURN(const bool more, stream.Next(sample));
      if (!more) break;
    }
  }
  FL_REQUIRE(count > 0, "there are no samples for the signature ", Quoted(signature.name),
             ": the set is empty");
  FL_RETURN_IF_ERROR(stream.Rewind());
  return count;
}

// Empty for an input that is not float32.
std::vector<Range> RangesOf(const Sample& sample) {
  std::vector<Range> ranges;
  for (const Tensor& tensor : sample) {
    ranges.push_back(tensor.dtype() == DType::kF32 ? RangeOf(tensor) : Range{});
  }
  return ranges;
}

class SignatureCalibration {
 public:
  SignatureCalibration(const Model& model, const Signature& signature,
                       const ConvertOptions& options, Monitor& monitor, Calibration& calibration)
      : model_(model),
        signature_(signature),
        options_(options),
        monitor_(monitor),
        calibration_(calibration),
        functions_(FunctionsOf(model, signature)),
        crew_(CrewFor(model, signature, options.threads)),
        fed_(signature.inputs.size()),
        kept_{signature} {}

  absl::Status Run(SampleStream& stream, SampleStream* validation) {
    FL_ASSIGN_OR_RETURN(const int64_t count, CountSamples(stream, signature_));
    std::vector<RunObserver*> observers;
    const DType activations =
        ModeOf(options_.quantize).activations == DType::kI16 ? DType::kI16 : DType::kI8;
    for (int slot = 0; slot < crew_.slots; ++slot) {
      observers.push_back(&collectors_.emplace_back(signature_.function, activations,
                                                    std::max<int64_t>(kProbes / count, 16)));
    }
    interpreters_.emplace(model_, signature_, crew_, KernelSet::kFast, observers);

    roles_ = {Role::kFitting};
    FL_RETURN_IF_ERROR(Observe(stream, 0));
    cost_.work = kept_.work = collectors_[0].work;
    cost_.largest_tensor = collectors_[0].largest_tensor;
    // Float16 has no method to fit, and samples that validate must fit nothing.
    const bool only_checks =
        !IsCalibrated(options_.quantize) && (ModeOf(options_.quantize).weights == DType::kF16 ||
                                             validation == &stream || count < kFewestToHoldOut);
    if (only_checks) {
      kept_.fitting.clear();
    } else {
      const bool int4 = ModeOf(options_.quantize).weights == DType::kI4;
      roles_ = IsCalibrated(options_.quantize)
                   ? AssignRoles(count, cost_, options_.effort, validation == nullptr)
                   : AssignRolesWithoutRanges(count, cost_, options_.effort, validation == nullptr,
                                              int4);
      // Samples that follow from each other through variables are held out in one piece.
      if (ReadsVariables())
        std::stable_partition(roles_.begin(), roles_.end(),
                              [](Role role) { return role != Role::kChecking; });
      FL_RETURN_IF_ERROR(Observe(stream, 1));
      if (IsCalibrated(options_.quantize)) FL_RETURN_IF_ERROR(ReclaimExtremes());
      calibration_.samples += count;
    }
    if (validation != nullptr || only_checks) {
      FL_RETURN_IF_ERROR(
          KeepForChecking(validation != nullptr ? *validation : stream, only_checks));
    }
    if (validation != nullptr && IsCalibrated(options_.quantize)) WarnOfUnlikeValidation();
    for (const Sample& sample : validation ? std::span<const Sample>() : kept_.checking)
      NoteFed(sample);
    kept_.held_out = !kept_.checking.empty() || signature_.inputs.empty();
    if (kept_.checking.empty()) kept_.checking = kept_.fitting;

    for (size_t i = 0; i < fed_.size(); ++i) {
      if (fed_[i].empty()) continue;
      calibration_.inputs.push_back(
          {signature_.name, signature_.inputs[i], fed_[i].lo, fed_[i].hi});
    }
    calibration_.kept.push_back(std::move(kept_));
    return absl::OkStatus();
  }

 private:
  bool ReadsVariables() const {
    return std::ranges::any_of(functions_, [](const Function* function) {
      const auto reads = [](const Node& node) { return node.op().Is<ops::ReadVariable>(); };
      return std::any_of(function->nodes().begin(), function->nodes().end(), reads);
    });
  }

  // Usually one of the two sets has had its pixels scaled, and the other has not.
  void WarnOfUnlikeValidation() {
    std::vector<Range> validated(fed_.size());
    for (const Sample& sample : kept_.checking) {
      const std::vector<Range> ranges = RangesOf(sample);
      for (size_t i = 0; i < fed_.size(); ++i) validated[i] = validated[i].Union(ranges[i]);
    }
    for (size_t i = 0; i < fed_.size(); ++i) {
      const Range calibrated = fed_[i];
      if (calibrated.empty() || validated[i].empty()) continue;
      const float ratio = validated[i].magnitude() / calibrated.magnitude();
      if (!(ratio > kUnlikeScales || ratio < 1 / kUnlikeScales)) continue;
      monitor_.Warn(Cat("the input ", Quoted(signature_.inputs[i]), " spans ", calibrated.lo,
                        " to ", calibrated.hi, " in the calibration samples, but ", validated[i].lo,
                        " to ", validated[i].hi,
                        " in the validation samples. Are both scaled alike?"));
    }
  }

  void NoteFed(const Sample& sample) {
    const std::vector<Range> ranges = RangesOf(sample);
    for (size_t i = 0; i < fed_.size(); ++i) fed_[i] = fed_[i].Union(ranges[i]);
  }

  // Takes the samples from `begin` up to the last that has a role.
  absl::Status Observe(SampleStream& stream, int64_t begin) {
    const auto is_not_run = [&](int64_t index) {
      return roles_[index] == Role::kChecking || roles_[index] == Role::kUnused;
    };
    const auto run = [&](int slot, int64_t index, const Sample& sample) -> absl::Status {
      absl::Status finite = CheckFinite(sample, signature_);
      if (!finite.ok() && IsCalibrated(options_.quantize)) return finite;
      if (is_not_run(index)) return absl::OkStatus();
      collectors_[slot].Begin(roles_[index] == Role::kFitting && finite.ok());
      FL_ASSIGN_OR_RETURN(const auto outputs, interpreters_->Run(slot, sample));
      if (index == 0) cost_.sample_bytes = BytesOf(sample) + BytesOf(outputs);
      return absl::OkStatus();
    };
    const auto merge = [&](int slot, int64_t index, const Sample& sample) {
      monitor_.Progress("calibrating", index + 1, std::ssize(roles_));
      if (roles_[index] == Role::kChecking) return kept_.checking.push_back(sample);
      if (roles_[index] == Role::kFitting) kept_.fitting.push_back(sample);
      NoteFed(sample);
      if (roles_[index] == Role::kUnused) return;
      for (const Function* function : functions_) {
        const FunctionStatistics& seen = collectors_[slot].statistics[*function];
        FunctionStatistics& total = calibration_.statistics[*function];
        for (size_t id = 0; id < total.size(); ++id) total[id].Add(seen[id]);
      }
    };
    FL_ASSIGN_OR_RETURN(const int64_t end, RunInWaves(stream, begin, std::ssize(roles_), crew_, run,
                                                      merge, is_not_run));
    FL_REQUIRE(end == std::ssize(roles_), "the samples ended after ", end,
               ", sooner than when they were counted");
    return absl::OkStatus();
  }

  // People add samples on purpose to mark the ends of an input's range. A few of those that were
  // held out may therefore set ranges after all, and then no longer check.
  absl::Status ReclaimExtremes() {
    std::vector<Sample>& checking = kept_.checking;
    for (size_t left = (checking.size() + 3) / 4; left > 0 && checking.size() > 1; --left) {
      std::pair<float, size_t> most{0, 0};
      for (size_t index = 0; index < checking.size(); ++index) {
        const std::vector<Range> ranges = RangesOf(checking[index]);
        for (size_t i = 0; i < fed_.size(); ++i) {
          const Range seen = fed_[i].WithZero();
          const float width = seen.Union(ranges[i]).width();
          if (width > 0) most = std::max(most, {1 - seen.width() / width, index});
        }
      }
      if (most.first < kTellingExcess) break;
      MemorySamples extreme({checking[most.second]});
      checking.erase(checking.begin() + static_cast<int64_t>(most.second));
      roles_ = {Role::kRanges};
      FL_RETURN_IF_ERROR(Observe(extreme, 0));
    }
    return absl::OkStatus();
  }

  absl::Status KeepForChecking(SampleStream& stream, bool notes_ranges) {
    FL_ASSIGN_OR_RETURN(const int64_t count, CountSamples(stream, signature_));
    const std::vector<bool> picked =
        PickEvenly(count, std::min(count, AffordableChecks(cost_, options_.effort)));
    Sample sample;
    for (int64_t index = 0; index < count; ++index) {
      FL_ASSIGN_OR_RETURN(const bool more, stream.Next(sample));
      if (!more) break;
      if (notes_ranges) NoteFed(sample);
      if (picked[index]) kept_.checking.push_back(sample);
    }
    return absl::OkStatus();
  }

  const Model& model_;
  const Signature& signature_;
  const ConvertOptions& options_;
  Monitor& monitor_;
  Calibration& calibration_;
  std::vector<const Function*> functions_;
  Crew crew_;
  std::deque<Collector> collectors_;
  std::optional<SlotInterpreters> interpreters_;
  std::vector<Role> roles_;
  RunCost cost_;
  std::vector<Range> fed_;
  KeptSamples kept_;
};

SampleStream* StreamOf(const SamplesBySignature& samples, const Signature& signature) {
  const auto entry = samples.find(signature.name);
  return entry == samples.end() ? nullptr : entry->second;
}

}  // namespace

double Calibration::work() const {
  double sum = 0;
  for (const KeptSamples& samples : kept) sum += samples.work;
  return sum;
}

bool Calibration::HasSamplesToFit() const {
  return std::ranges::all_of(
      kept, [](const KeptSamples& each) { return each.held_out && !each.fitting.empty(); });
}

absl::StatusOr<Calibration> Calibrate(const Model& model, const QuantizeSamples& samples,
                                      const ConvertOptions& options, Monitor& monitor) {
  const bool calibrated = IsCalibrated(options.quantize);
  for (const Signature& signature : model.signatures()) {
    if (calibrated && !signature.inputs.empty() && !samples.calibration.contains(signature.name)) {
      return WrongUsage("--quantize ", ModeOf(options.quantize).name,
                        " needs samples for the signature ", Quoted(signature.name),
                        ": give them with --calibration ",
                        model.signatures().size() > 1 ? Printable(signature.name) + "=" : "",
                        "SAMPLES, or use --quantize dynamic, which needs none");
    }
  }
  Calibration calibration;
  for (const auto& function : model.functions()) calibration.statistics[*function];
  for (const Signature& signature : model.signatures()) {
    MemorySamples one_call({Sample{}});
    SampleStream* validation = StreamOf(samples.validation, signature);
    SampleStream* stream = StreamOf(samples.calibration, signature);
    if (stream == nullptr) stream = calibrated ? &one_call : validation;
    if (stream == nullptr) continue;
    FL_RETURN_IF_ERROR(SignatureCalibration(model, signature, options, monitor, calibration)
                           .Run(*stream, validation));
  }
  return calibration;
}

}  // namespace flatlite::quantization
