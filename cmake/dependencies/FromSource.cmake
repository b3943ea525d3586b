# How a dependency is built from its pinned source. Only what flatlite links is compiled.

include(ExternalProject)

# flatlite_fetch(NAME [licence files...]) sets `source` to the folder of the dependency's source.
function(flatlite_fetch name)
  if(FLATLITE_BUILD_DEPENDENCIES STREQUAL "none")
    message(FATAL_ERROR "The system has no ${name} that flatlite can use. Install it, with its static "
      "library if FLATLITE_STATIC_PROGRAM is on, or set FLATLITE_BUILD_DEPENDENCIES to 'missing'")
  endif()
  message(STATUS "flatlite: building ${name} from source")
  FetchContent_MakeAvailable(flatlite_${name})
  FetchContent_GetProperties(flatlite_${name} SOURCE_DIR source)
  set(source "${source}" PARENT_SCOPE)
  set_property(GLOBAL APPEND PROPERTY FLATLITE_BUILT ${name})
  foreach(licence IN LISTS ARGN)
    set_property(GLOBAL APPEND PROPERTY FLATLITE_NOTICES "${name}=${source}/${licence}")
  endforeach()
endfunction()

# flatlite_header_library(NAME FOLDER) makes flatlite_NAME.
function(flatlite_header_library name folder)
  add_library(flatlite_${name} INTERFACE)
  flatlite_share_headers(flatlite_${name} "${folder}")
endfunction()

# flatlite_c_library(NAME FOLDER SOURCES patterns... [EXCEPT regex] [INCLUDE folders...]) makes
# flatlite_NAME, for a library whose own build cannot be part of another.
function(flatlite_c_library name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "EXCEPT" "SOURCES;INCLUDE")
  list(TRANSFORM arg_SOURCES PREPEND "${folder}/")
  file(GLOB sources ${arg_SOURCES})
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/(${arg_EXCEPT})\\.c$")
  endif()
  add_library(flatlite_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(flatlite_${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(flatlite_${name} PRIVATE -w ${flatlite_section_flags})
  target_include_directories(flatlite_${name} PRIVATE "${folder}" ${arg_INCLUDE})
  flatlite_share_headers(flatlite_${name} "${folder}" ${arg_INCLUDE})
endfunction()

# flatlite_add_project(NAME FOLDER [SMALL] [SET option=value...]) runs a dependency's own CMake.
function(flatlite_add_project name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SMALL" "" "SET")
  foreach(setting IN LISTS arg_SET)
    string(REPLACE "=" ";" setting "${setting}")
    set(${setting})
  endforeach()
  # So that variables decide their options, and their runtime library under MSVC.
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0091 NEW)
  set(CMAKE_WARN_DEPRECATED OFF)
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_CXX_STANDARD 20)
  list(JOIN flatlite_section_flags " " section_flags)
  string(APPEND CMAKE_CXX_FLAGS " -w ${section_flags}")
  if(arg_SMALL)
    string(APPEND CMAKE_CXX_FLAGS_RELEASE " -Os")
  endif()
  add_subdirectory("${folder}" "${flatlite_BINARY_DIR}/dependencies/${name}" EXCLUDE_FROM_ALL SYSTEM)
endfunction()

# flatlite_build_generator(PROGRAM FOLDER [CMake arguments...]) builds a code generator for the host,
# in a cross build too, and sets FLATLITE_<PROGRAM> to it. It runs once, so it is not optimized.
function(flatlite_build_generator program folder)
  set(build "${flatlite_BINARY_DIR}/dependencies/${program}")
  set(path "${build}/bin/${program}")
  if(CMAKE_HOST_WIN32)
    string(APPEND path ".exe")
  endif()
  set(compilers "")
  if(NOT CMAKE_CROSSCOMPILING)
    foreach(variable C_COMPILER C_COMPILER_ARG1 CXX_COMPILER CXX_COMPILER_ARG1 CXX_FLAGS)
      list(APPEND compilers "-DCMAKE_${variable}:STRING=${CMAKE_${variable}}")
    endforeach()
  endif()
  ExternalProject_Add(flatlite_${program} SOURCE_DIR "${folder}" PREFIX "${build}" BINARY_DIR "${build}"
    CMAKE_ARGS -Wno-deprecated -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-w -DNDEBUG"
               "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=${build}/bin" ${ARGN}
    CMAKE_CACHE_ARGS ${compilers} "-DCMAKE_MAKE_PROGRAM:FILEPATH=${CMAKE_MAKE_PROGRAM}"
                     "-DCMAKE_CXX_COMPILER_LAUNCHER:STRING=${CMAKE_CXX_COMPILER_LAUNCHER}"
    BUILD_COMMAND "${CMAKE_COMMAND}" --build . --config Release --target ${program}
    BUILD_BYPRODUCTS "${path}"
    INSTALL_COMMAND ""
    EXCLUDE_FROM_ALL ON)
  string(TOUPPER "FLATLITE_${program}" variable)
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()
