#include "api/converter/refusals.h"

#include "support/errors.h"

namespace flatlite {

Error ToError(const absl::Status& status, const ImportRefusal& refusal) {
  Error error = ToError(status);
  error.operations = refusal.operations;
  error.convertible_signatures = refusal.convertible_signatures;
  return error;
}

}  // namespace flatlite
