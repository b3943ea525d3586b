#include "targets/list.h"

#include <algorithm>

#include "targets/litert/litert.h"
#include "targets/micro/micro.h"

namespace flatlite {

std::span<const TargetRow> TargetRows() {
  static constexpr TargetRow kRows[] = {
      {ConvertOptions::Target::kLiteRt, "litert", LiteRtTarget},
      {ConvertOptions::Target::kMicro, "micro", MicroTarget},
  };
  return kRows;
}

const Target& TargetFor(ConvertOptions::Target choice) {
  return std::ranges::find(TargetRows(), choice, &TargetRow::id)->target();
}

}  // namespace flatlite
