# find_package(flatlite [COMPONENTS program runtime converter]) gives flatlite_add_model(), and a
# target flatlite::NAME for each component. Without a list, it takes all that are installed.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(flatlite_NOT_FOUND_MESSAGE "flatlite needs CMake 3.20 or newer")
  set(flatlite_FOUND FALSE)
  return()
endif()
cmake_policy(VERSION 3.20...3.25)

include(CMakeFindDependencyMacro)
include("${CMAKE_CURRENT_LIST_DIR}/FlatliteAddModel.cmake")

foreach(_flatlite_part program runtime converter)
  set(flatlite_${_flatlite_part}_FOUND FALSE)
  if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/flatlite-${_flatlite_part}.cmake" AND
      (NOT flatlite_FIND_COMPONENTS OR _flatlite_part IN_LIST flatlite_FIND_COMPONENTS))
    set(flatlite_${_flatlite_part}_FOUND TRUE)
  endif()
endforeach()

foreach(_flatlite_part IN LISTS flatlite_FIND_COMPONENTS)
  if(flatlite_FIND_REQUIRED_${_flatlite_part} AND NOT flatlite_${_flatlite_part}_FOUND)
    set(flatlite_NOT_FOUND_MESSAGE "The component '${_flatlite_part}' is not installed. A build from \
source installs program, runtime and converter; the tarball and the .deb hold only program.")
    set(flatlite_FOUND FALSE)
    return()
  endif()
endforeach()

if(flatlite_program_FOUND)
  include("${CMAKE_CURRENT_LIST_DIR}/flatlite-program.cmake")
endif()

foreach(_flatlite_part runtime converter)
  if(flatlite_${_flatlite_part}_FOUND OR flatlite_converter_FOUND)
    # The libraries that came from the system. Those built from source are installed with flatlite's.
    set(_flatlite_stem "${CMAKE_CURRENT_LIST_DIR}/flatlite-${_flatlite_part}")
    file(STRINGS "${_flatlite_stem}-packages.txt" _flatlite_packages REGEX ".")
    foreach(_flatlite_package IN LISTS _flatlite_packages)
      separate_arguments(_flatlite_package)
      find_dependency(${_flatlite_package})
    endforeach()
    include("${_flatlite_stem}.cmake")
  endif()
endforeach()
