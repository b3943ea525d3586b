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

// An error that briefly lists the operations and what the user can do about them.
absl::Status RefusalError(const ImportRefusal& refusal);

}  // namespace flatlite
