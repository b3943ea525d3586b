#include "support/errors.h"

#include "support/status.h"

namespace flatlite {

Error ToError(const absl::Status& status) {
  const std::string message = MessageOf(status);
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument: return {ErrorKind::kWrongUsage, message};
    case absl::StatusCode::kUnimplemented:
    case absl::StatusCode::kResourceExhausted: return {ErrorKind::kUnsupported, message};
    case absl::StatusCode::kOutOfRange: return {ErrorKind::kBudgetMissed, message};
    case absl::StatusCode::kInternal: return {ErrorKind::kInternal, message};
    default: return {ErrorKind::kBadInput, message};
  }
}

Error OutOfMemory() {
  return {ErrorKind::kUnsupported,
          "out of memory: the model or its samples are too large for this process's limit"};
}

}  // namespace flatlite
