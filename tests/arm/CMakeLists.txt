# The runtime and the tests of its SIMD kernels alone, which need few libraries. See check.sh.
cmake_minimum_required(VERSION 3.25)
project(flatlite_arm LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)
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

# The inner loops are optimized as in a release, and the rest only as far as the emulator needs.
target_compile_options(flatlite_runtime PRIVATE -Og)
set_source_files_properties("${flatlite_SOURCE_DIR}/runtime/kernels/fast/targets.cc"
  TARGET_DIRECTORY flatlite_runtime PROPERTIES COMPILE_OPTIONS -O2)

enable_testing()
add_test(NAME fast_kernels COMMAND fast_kernels_test)
