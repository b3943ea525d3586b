flatlite_library(runtime flatlite_graph)

# Only Highway's headers are used. They are the same for every processor, so a cross build may
# take the host's.
find_path(FLATLITE_HIGHWAY_DIR hwy/highway.h REQUIRED CMAKE_FIND_ROOT_PATH_BOTH)
target_include_directories(flatlite_runtime SYSTEM PRIVATE "${FLATLITE_HIGHWAY_DIR}")

flatlite_tests(runtime flatlite_runtime)
