// Tells whether a conversion would write what is there already. It goes by content, not by time,
// since a fresh checkout makes every file new.
#pragma once

#include "cli/manifest.h"

namespace flatlite::cli {

bool IsUpToDate(const ManifestEntry& entry);

// Writes the hidden file ".NAME.stamp" beside the output.
void WriteStamp(const ManifestEntry& entry, const ConversionReport& report);

}  // namespace flatlite::cli
