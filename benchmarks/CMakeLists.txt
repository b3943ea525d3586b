# Not part of the default build: cmake --build build --target kernel_benchmark
find_package(benchmark QUIET)
find_library(FLATLITE_HWY_LIBRARY hwy)
if(NOT benchmark_FOUND OR NOT FLATLITE_HWY_LIBRARY)
  return()
endif()

add_executable(kernel_benchmark EXCLUDE_FROM_ALL kernels.cc peak.cc)
flatlite_set_options(kernel_benchmark)
target_link_libraries(kernel_benchmark PRIVATE
  flatlite_runtime flatlite_highway benchmark::benchmark "${FLATLITE_HWY_LIBRARY}")
