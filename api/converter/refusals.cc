#include "api/converter/refusals.h"

#include "support/errors.h"

namespace flatlite {

Error ToError(const absl::Status& status, const ImportRefusal& refusal) {
  Error error = ToError(status);
  for (const UnsupportedOperation& refused : refusal.operations) {
    error.operations.push_back(
        {refused.operation, refused.node_count, refused.first_layer, refused.advice});
  }
  error.convertible_signatures = refusal.convertible_signatures;
  return error;
}

}  // namespace flatlite
