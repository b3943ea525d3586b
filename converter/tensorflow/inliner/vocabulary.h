#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "converter/tensorflow/source_graph.h"

namespace flatlite {

// The keys and values that InitializeTableFromTextFile, with these attributes, takes from `text`.
absl::StatusOr<SourceTable> ParseVocabulary(std::string_view text,
                                            const SourceAttributes& attributes, DType key_type,
                                            DType value_type);

}  // namespace flatlite
