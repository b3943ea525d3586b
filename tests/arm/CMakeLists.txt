# The runtime and the tests of its SIMD kernels alone, which need few libraries. See check.sh.
cmake_minimum_required(VERSION 3.25)
project(flatlite_arm LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
cmake_path(SET flatlite_SOURCE_DIR NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
include("${flatlite_SOURCE_DIR}/cmake/Targets.cmake")
find_package(absl REQUIRED)
find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

foreach(folder support graph runtime)
  add_subdirectory("${flatlite_SOURCE_DIR}/${folder}" ${folder})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS "${flatlite_SOURCE_DIR}/tests/runtime/fast/*.cc")
add_executable(fast_kernels_test ${sources})
flatlite_set_options(fast_kernels_test)
target_link_libraries(fast_kernels_test PRIVATE flatlite_runtime GTest::gtest_main)

# Only the kernels are optimized, since only they are under test and the rest compiles slowly.
target_compile_options(flatlite_runtime PRIVATE -O2)

enable_testing()
add_test(NAME fast_kernels COMMAND fast_kernels_test)
