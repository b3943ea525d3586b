#include "targets/list.h"

#include <algorithm>

#include "support/status.h"
#include "targets/ethos_u/ethos_u.h"
#include "targets/gpu/gpu.h"
#include "targets/litert/litert.h"
#include "targets/litert/releases.h"
#include "targets/micro/micro.h"

namespace flatlite {

std::span<const TargetRow> TargetRows() {
  static constexpr TargetRow kRows[] = {
      {ConvertOptions::Target::kLiteRt, "litert", LiteRtTarget},
      {ConvertOptions::Target::kMicro, "micro", MicroTarget},
      {ConvertOptions::Target::kGpu, "gpu", GpuTarget},
      {ConvertOptions::Target::kEthosU, "ethos-u", EthosUTarget},
  };
  return kRows;
}

const Target& TargetFor(ConvertOptions::Target choice) {
  return std::ranges::find(TargetRows(), choice, &TargetRow::id)->target();
}

absl::StatusOr<Target> TargetFor(const ConvertOptions& options) {
  const Target& target = TargetFor(options.target);
  if (options.max_arena && !target.planned_elsewhere.empty()) {
    return WrongUsage("--max-arena does not apply to this target. ", target.planned_elsewhere);
  }
  if (options.min_runtime.empty()) return target;
  if (!target.has_releases) {
    return WrongUsage("--min-runtime does not apply to ", target.name, ", which has no releases");
  }
  FL_ASSIGN_OR_RETURN(const Release release, litert::ParseRelease(options.min_runtime));
  return litert::AsOfRelease(target, release);
}

}  // namespace flatlite
