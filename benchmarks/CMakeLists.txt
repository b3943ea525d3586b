# Not part of the default build: cmake --build build --target kernel_benchmark
find_package(benchmark QUIET)
find_library(FLATLITE_HIGHWAY_LIBRARY hwy)
if(NOT benchmark_FOUND OR NOT FLATLITE_HIGHWAY_LIBRARY)
  return()
endif()

add_executable(kernel_benchmark EXCLUDE_FROM_ALL kernels.cc peak.cc)
flatlite_set_options(kernel_benchmark)
target_include_directories(kernel_benchmark SYSTEM PRIVATE "${FLATLITE_HIGHWAY_DIR}")
target_link_libraries(kernel_benchmark PRIVATE
  flatlite_runtime benchmark::benchmark "${FLATLITE_HIGHWAY_LIBRARY}")
