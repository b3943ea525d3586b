#include "support/status.h"

namespace flatlite {

absl::Status MakeError(absl::StatusCode code, const std::string& message) {
  return {code, message};
}

std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

absl::Status InContext(const absl::Status& status, std::string_view context) {
  return status.ok() ? status : MakeError(status.code(), Cat(context, ": ", MessageOf(status)));
}

}  // namespace flatlite
