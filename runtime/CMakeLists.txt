flatlite_library(runtime flatlite_graph)

# Only Highway's headers are used.
find_path(FLATLITE_HIGHWAY_DIR hwy/highway.h REQUIRED)
target_include_directories(flatlite_runtime SYSTEM PRIVATE "${FLATLITE_HIGHWAY_DIR}")

flatlite_tests(runtime flatlite_runtime)
