// What a file states of itself, for reports.
#pragma once

#include <optional>
#include <span>

#include "flatlite/reports.h"
#include "graph/model.h"
#include "support/monitor.h"

namespace flatlite {

// `file` is the model as written. Labels that cannot be read are a warning.
std::optional<MetadataSummary> SummarizeMetadata(const Model& model,
                                                 std::span<const std::byte> file, Monitor& monitor);

}  // namespace flatlite
