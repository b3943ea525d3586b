// What the opaque operators that the runtime knows compute.
#pragma once

#include <optional>

#include "absl/status/statusor.h"
#include "graph/op.h"
#include "schema/tflite/model_generated.h"
#include "tflite/opaque_record.h"

namespace flatlite {

// Gives nothing for an unknown operator, and says why for a known one in another form.
absl::StatusOr<std::optional<Op>> ReadMeaning(const schema::Model& model,
                                              const schema::Operator& stored,
                                              const OpaqueRecord& record,
                                              const std::vector<KeptTensor>& kept,
                                              const std::vector<Type>& results);

// Whether the operand is a variable tensor that the graph fills in each run, and that LiteRT's
// kernel then changes in place.
bool StartsState(const Op& meaning, int operand);

}  // namespace flatlite
