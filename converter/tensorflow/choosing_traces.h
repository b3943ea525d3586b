// A model without signatures converts by one trace of its __call__.
#pragma once

#include "converter/tensorflow/reader/saved_model.h"
#include "flatlite/converter.h"

namespace flatlite {

// The traces that `select` names, or else the one for inference that converts. The error lists them
// all.
absl::StatusOr<std::vector<std::string>> ChooseTraces(SavedModel& model,
                                                      const ModelSelection& select);

}  // namespace flatlite
