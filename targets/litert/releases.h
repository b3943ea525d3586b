// LiteRT as it was in an earlier release of TensorFlow.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "targets/target.h"
#include "tflite/releases.h"

namespace flatlite::litert {

// From "2.14" or "2.14.0".
absl::StatusOr<Release> ParseRelease(std::string_view text);

// Removes what that release lacks or gets wrong, and adds the workarounds for it.
Target AsOfRelease(Target target, Release release);

}  // namespace flatlite::litert
