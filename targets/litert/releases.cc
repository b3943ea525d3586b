#include "targets/litert/releases.h"

#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graph/ops/shaping.h"
#include "support/status.h"
#include "targets/equivalents.h"

namespace flatlite::litert {
namespace {

// The oldest whose faults are known.
constexpr Release kOldestRelease = 2'07;

constexpr Release kGroupedConvolutions = 2'09;
constexpr Release kChannelScalesInDense = 2'10;
constexpr Release kActivationOfTransposed = 2'13;
constexpr Release kBroadcastsOfFiveAxes = 2'15;
constexpr Release kChannelScalesInHybridDense = 2'17;
constexpr Release kKeptAxesInInt16Dense = 2'19;

KernelLimits KernelAsOf(std::string_view op, KernelLimits kernel, Release release) {
  constexpr int kRankOfEveryRelease = 4;
  for (int bit = 0; bit <= static_cast<int>(DType::kHandle); ++bit) {
    const auto dtype = static_cast<DType>(bit);
    for (const bool quantized : {false, true}) {
      TypeSet& types = quantized ? kernel.quantized : kernel.types;
      const auto runs = [&](int rank) {
        return FirstReleaseFor(op, dtype, quantized, rank) <= release;
      };
      if (!runs(kRankOfEveryRelease)) types &= ~TypeBit(dtype);
      while (HasBit(types, bit) && kernel.max_rank > kRankOfEveryRelease &&
             !runs(kernel.max_rank)) {
        --kernel.max_rank;
      }
    }
  }
  const bool exists = FirstReleaseFor(op, DType::kHandle, false, 0) <= release;
  return exists ? kernel : KernelLimits{};
}

void RowsForInt16Dense(const Node& node, const ops::FullyConnected& op, Patch& patch) {
  if (op.keep_dims && node.input(0)->dtype() == DType::kI16)
    patch.Replace(DenseOnRows(patch, node));
}

void BroadcastAheadOfFiveAxes(const Node& node, const ops::Binary& op, Patch& patch) {
  const bool is_done =
      Producer<ops::BroadcastTo>(node.input(0)) && Producer<ops::BroadcastTo>(node.input(1));
  if ((op.kind != ops::Binary::kAdd && op.kind != ops::Binary::kMul) || node.output()->rank() < 5 ||
      node.output()->dtype() != DType::kI16 || node.input(0)->shape() == node.input(1)->shape() ||
      is_done) {
    return;
  }
  patch.Replace(OnBroadcastOperands(patch, node));
}

}  // namespace

absl::StatusOr<Release> ParseRelease(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), '.');
  std::vector<int> numbers;
  for (const std::string& part : parts) {
    int number = 0;
    if (absl::SimpleAtoi(part, &number) && number >= 0 && number < 100) numbers.push_back(number);
  }
  if (numbers.size() != parts.size() || numbers.size() < 2 || numbers.size() > 3 ||
      numbers[0] != 2 || 200 + numbers[1] < kOldestRelease) {
    return WrongUsage("--min-runtime takes a release of TensorFlow from ",
                      ReleaseName(kOldestRelease), " on, such as 2.14, not ", Quoted(text),
                      ". The numbers of ai-edge-litert are others: for any of those, give 2.17");
  }
  return 200 + numbers[1];
}

Target AsOfRelease(Target target, Release release) {
  target.name = Cat("TensorFlow Lite ", ReleaseName(release));
  target.release = release;
  for (auto& [name, kernel] : target.kernels) kernel = KernelAsOf(name, kernel, release);

  target.needs_one_scale = [release](const Node& node, DType activations) {
    return node.op().Is<ops::FullyConnected>() &&
           release <
               (activations == DType::kF32 ? kChannelScalesInHybridDense : kChannelScalesInDense);
  };
  if (release < kGroupedConvolutions) {
    target.workarounds.push_back(
        {"convolve_by_groups", "CONV_2D has no groups before 2.9", ForOperator(ConvolveByGroups)});
  }
  if (release < kActivationOfTransposed) {
    target.late_workarounds.push_back({"activate_behind_transposed",
                                       "TRANSPOSE_CONV has no activation before 2.13",
                                       Everywhere<ActivateBehindTransposed>});
  }
  if (release < kBroadcastsOfFiveAxes) {
    target.late_workarounds.push_back(
        {"broadcast_ahead_of_five_axes",
         "Int16 gets five axes for the GPU's sake, and MUL broadcasts four before 2.15",
         Everywhere<BroadcastAheadOfFiveAxes>});
  }
  if (release < kKeptAxesInInt16Dense) {
    target.late_workarounds.insert(
        target.late_workarounds.begin(),
        {"rows_for_int16_dense", "In int16, FULLY_CONNECTED gets kept axes wrong before 2.19",
         Everywhere<RowsForInt16Dense>});
  }
  return target;
}

}  // namespace flatlite::litert
