# Gives each dependency as a target: the system's where it will do, or else one built from its pinned
# source. Abseil and GoogleTest keep their targets' names, and the others are called flatlite_NAME.

include("${CMAKE_CURRENT_LIST_DIR}/dependencies/Pins.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/dependencies/FromSystem.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/dependencies/FromSource.cmake")

set(flatlite_static_runtime OFF)
if(CMAKE_MSVC_RUNTIME_LIBRARY AND NOT CMAKE_MSVC_RUNTIME_LIBRARY MATCHES "DLL")
  set(flatlite_static_runtime ON)
endif()

# What users of the installed libraries must find too, as arguments of find_dependency().
set(flatlite_runtime_packages Threads)
set(flatlite_converter_packages "")

find_package(Threads REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/dependencies/Runtime.cmake")
if(NOT FLATLITE_RUNTIME_ONLY)
  include("${CMAKE_CURRENT_LIST_DIR}/dependencies/Converter.cmake")
endif()

if(FLATLITE_BUILD_TESTS AND NOT TARGET GTest::gmock)
  flatlite_find(googletest HEADER gmock/gmock.h)
  if(found)
    find_package(GTest REQUIRED)
  else()
    flatlite_fetch(googletest)
    flatlite_add_project(googletest "${source}" SET INSTALL_GTEST=OFF)
  endif()
endif()
