cmake_minimum_required(VERSION 3.25)
project(flatlite VERSION 0.1.0 LANGUAGES CXX)

option(FLATLITE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(cmake/Targets.cmake)
find_package(absl REQUIRED)
find_package(Threads REQUIRED)

if(FLATLITE_BUILD_TESTS)
  find_package(GTest REQUIRED)
  include(GoogleTest)
  enable_testing()
  add_subdirectory(tests/testing)
endif()

# Each folder uses only those before it.
foreach(folder schema support graph tflite runtime samples passes quantization converter api cli benchmarks)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
