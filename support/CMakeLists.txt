find_path(FLATLITE_XXHASH_INCLUDE xxhash.h REQUIRED)

flatlite_library(support absl::status absl::statusor absl::cleanup absl::function_ref Threads::Threads)
target_include_directories(flatlite_support SYSTEM PRIVATE "${FLATLITE_XXHASH_INCLUDE}")
flatlite_tests(support flatlite_support)
