# How a dependency is looked for in the system.

# flatlite_find(NAME HEADER file [FOLDER suffix] [LIBRARY name [further archives...]]
#               [VERSION_MACROS regex [AT_LEAST version]] [USES name])
#
# Sets FLATLITE_NAME_INCLUDE, FLATLITE_NAME_LIBRARY and `version`, and `found` if they will do. It
# makes no target, so that a dependency can still be built where the system's falls short.
function(flatlite_find name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;FOLDER;VERSION_MACROS;AT_LEAST;USES" "LIBRARY")
  string(TOUPPER "FLATLITE_${name}" prefix)
  set(found FALSE PARENT_SCOPE)
  # A program must not hold two copies of what its libraries use.
  get_property(built GLOBAL PROPERTY FLATLITE_BUILT)
  if(FLATLITE_BUILD_DEPENDENCIES STREQUAL "all" OR (arg_USES AND arg_USES IN_LIST built))
    return()
  endif()

  find_path(${prefix}_INCLUDE ${arg_HEADER} PATH_SUFFIXES ${arg_FOLDER})
  if(NOT ${prefix}_INCLUDE)
    return()
  endif()
  if(arg_VERSION_MACROS)
    flatlite_header_version("${${prefix}_INCLUDE}/${arg_HEADER}" "${arg_VERSION_MACROS}")
    if(version AND arg_AT_LEAST AND version VERSION_LESS arg_AT_LEAST)
      return()
    endif()
    set(version "${version}" PARENT_SCOPE)
  endif()

  if(arg_LIBRARY)
    list(GET arg_LIBRARY 0 library)
    find_library(${prefix}_LIBRARY NAMES ${library} lib${library} ${library}lib)
    if(NOT ${prefix}_LIBRARY)
      return()
    endif()
    if(FLATLITE_STATIC_PROGRAM)
      cmake_path(GET ${prefix}_LIBRARY PARENT_PATH folder)
      if(WIN32 OR NOT EXISTS "${folder}/lib${library}.a")
        return()
      endif()
      list(TRANSFORM arg_LIBRARY REPLACE ".+" "${folder}/lib\\0.a")
      file(GLOB archives ${arg_LIBRARY})
      set_property(GLOBAL PROPERTY FLATLITE_ARCHIVES_${name} ${archives})
    endif()
  endif()
  set(found TRUE PARENT_SCOPE)
endfunction()

# Sets `version` to the numbers that a header defines the macros as, joined by dots.
function(flatlite_header_version header macros)
  file(STRINGS "${header}" numbers REGEX "^#define (${macros}) +[0-9]+")
  list(TRANSFORM numbers REPLACE "^#define [A-Z0-9_]+ +([0-9]+).*" "\\1")
  list(JOIN numbers "." version)
  set(version "${version}" PARENT_SCOPE)
endfunction()

# flatlite_from_system(NAME [targets...]) makes flatlite_NAME of these, or else of what was found.
function(flatlite_from_system name)
  string(TOUPPER "FLATLITE_${name}" prefix)
  add_library(flatlite_${name} INTERFACE)
  if(ARGN)
    target_link_libraries(flatlite_${name} INTERFACE ${ARGN})
  else()
    flatlite_share_headers(flatlite_${name} "${${prefix}_INCLUDE}")
    target_link_libraries(flatlite_${name} INTERFACE ${${prefix}_LIBRARY})
  endif()
  get_property(archives GLOBAL PROPERTY FLATLITE_ARCHIVES_${name})
  set_property(GLOBAL APPEND PROPERTY FLATLITE_SYSTEM_ARCHIVES ${archives})
endfunction()

# Lets flatlite's build, but no user of an installed flatlite, include from these folders.
function(flatlite_share_headers target)
  foreach(folder IN LISTS ARGN)
    target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
  endforeach()
endfunction()

# Sets FLATLITE_<PROGRAM> to a program of the host whose --version ends in `ending`, if there is one.
function(flatlite_find_generator program ending)
  string(TOUPPER "FLATLITE_${program}" variable)
  find_program(${variable} ${program} VALIDATOR flatlite_check_generator NO_CMAKE_FIND_ROOT_PATH)
endfunction()

function(flatlite_check_generator result candidate)
  execute_process(COMMAND "${candidate}" --version OUTPUT_VARIABLE printed ERROR_QUIET
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT printed MATCHES "[ .]${ending}$")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
