// The attachments that describe a file itself, not its model.
#pragma once

#include <array>

namespace flatlite {

inline constexpr const char* kMinRuntimeVersionKey = "min_runtime_version";
inline constexpr const char* kBufferLocationKey = "buffer_location";
inline constexpr const char* kOfflinePlanKey = "OfflineMemoryAllocation";

// The reader drops these, since they would be untrue of a file that is written anew.
inline constexpr std::array kFileMetadataKeys{kMinRuntimeVersionKey, kBufferLocationKey,
                                              kOfflinePlanKey, "CONVERSION_METADATA",
                                              "model_control_dependencies"};

}  // namespace flatlite
