// What a front end could not convert.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "flatlite/error.h"

namespace flatlite {

struct ImportRefusal {
  std::vector<RefusedOperation> operations;  // In the order in which they were met.
  std::vector<std::string> convertible_signatures;
};

// Lists the operations and the ways out, briefly enough to read.
absl::Status RefusalError(const ImportRefusal& refusal);

}  // namespace flatlite
