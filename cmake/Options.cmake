# The build's switches, and defaults that apply only where flatlite is the top-level project.

include(CheckLinkerFlag)
include(CMakeDependentOption)

option(FLATLITE_RUNTIME_ONLY "Build only flatlite::runtime, which needs no protobuf" OFF)
option(FLATLITE_INSTALL "Add the rules for installing and for CPack" ${PROJECT_IS_TOP_LEVEL})
# Some tests need Linux.
set(flatlite_tests_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND LINUX)
  set(flatlite_tests_by_default ON)
endif()
cmake_dependent_option(FLATLITE_BUILD_TESTS "Build the tests and benchmarks"
  ${flatlite_tests_by_default} "NOT FLATLITE_RUNTIME_ONLY" OFF)
# A wheel must not depend on Homebrew's libraries, which an upgrade replaces.
set(flatlite_dependencies_by_default missing)
if(SKBUILD AND NOT LINUX)
  set(flatlite_dependencies_by_default all)
endif()
set(FLATLITE_BUILD_DEPENDENCIES ${flatlite_dependencies_by_default} CACHE STRING
  "Which dependencies to download and build: missing, all or none")
if(NOT FLATLITE_BUILD_DEPENDENCIES MATCHES "^(missing|all|none)$")
  message(FATAL_ERROR
    "FLATLITE_BUILD_DEPENDENCIES is '${FLATLITE_BUILD_DEPENDENCIES}', not missing, all or none")
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Darwin" AND CMAKE_OSX_DEPLOYMENT_TARGET
    AND CMAKE_OSX_DEPLOYMENT_TARGET VERSION_LESS 13.3)
  message(FATAL_ERROR "flatlite needs the C++ library of macOS 13.3, but the build is for "
    "${CMAKE_OSX_DEPLOYMENT_TARGET}. Set the environment variable MACOSX_DEPLOYMENT_TARGET to 14.0")
endif()

# Sanitizers do not link statically, and some distributions install no static C or C++ library.
set(flatlite_links_statically ${WIN32})
if(LINUX AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  check_linker_flag(CXX -static FLATLITE_HAS_STATIC_LIBC)
  set(flatlite_links_statically ${FLATLITE_HAS_STATIC_LIBC})
endif()
cmake_dependent_option(FLATLITE_STATIC_PROGRAM "Install a statically linked program"
  ${PROJECT_IS_TOP_LEVEL} "flatlite_links_statically;NOT FLATLITE_RUNTIME_ONLY" OFF)
if(FLATLITE_STATIC_PROGRAM AND MSVC)
  set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
endif()

set(CMAKE_CXX_EXTENSIONS OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  # The kernels are vectorized and unrolled by hand, so CMake's -O3 would only compile slower.
  if(CMAKE_CXX_FLAGS_RELEASE STREQUAL "-O3 -DNDEBUG")
    set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  endif()

  # Library headers are most of each file's cost, so bundles of files compile in half the time.
  set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target's files in bundles")
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "How many files make a bundle")

  # With relative paths, a build in any other copy of the sources (as pip makes) shares the objects.
  find_program(FLATLITE_CCACHE ccache)
  if(FLATLITE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER
      "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" "${FLATLITE_CCACHE}")
  endif()
endif()
