# flatlite_add_model(NAME MODEL path [OUTPUT file] [EMBED] [QUANTIZE mode] [CALIBRATION samples...]
#                    [OPTIONS flags...] [DEPENDS files-or-targets...])
#
# Adds the target NAME, which converts the model at build time, and again when a file that it read
# changes. With EMBED, NAME is a library that holds the model, declared in NAME.h. Sets NAME_TFLITE.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(flatlite_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED" "MODEL;OUTPUT;QUANTIZE" "CALIBRATION;OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "flatlite_add_model(${name}): unknown arguments '${arg_UNPARSED_ARGUMENTS}'. "
      "Flags of 'flatlite convert' go after OPTIONS")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "flatlite_add_model(${name}): ${arg_KEYWORDS_MISSING_VALUES} has no value")
  elseif(NOT DEFINED arg_MODEL)
    message(FATAL_ERROR "flatlite_add_model(${name}): MODEL is missing")
  endif()

  if(TARGET flatlite::program AND NOT FLATLITE_PROGRAM)
    set(program "$<TARGET_FILE:flatlite::program>")
  else()
    find_program(FLATLITE_PROGRAM flatlite REQUIRED NO_CMAKE_FIND_ROOT_PATH
      DOC "The flatlite that converts models during the build")
    set(program "${FLATLITE_PROGRAM}")
  endif()

  if(NOT DEFINED arg_OUTPUT)
    set(arg_OUTPUT "${name}.tflite")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_MODEL BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  cmake_path(GET arg_OUTPUT PARENT_PATH output_folder)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/flatlite_models/${name}")

  set(flags "")
  if(DEFINED arg_QUANTIZE)
    list(APPEND flags --quantize "${arg_QUANTIZE}")
  endif()
  foreach(samples IN LISTS arg_CALIBRATION)
    list(APPEND flags --calibration "${samples}")
  endforeach()

  set(sources "")
  if(arg_EMBED)
    if(CMAKE_C_COMPILER_LOADED)
      set(source "${folder}/${name}.c")
    else()
      set(source "${folder}/${name}.cc")
    endif()
    list(APPEND flags --emit-c "${source}")
    set(sources "${source}" "${folder}/${name}.h")
  endif()

  # CMake's Makefiles only ever add to this record, so a deleted sample would stay out of date.
  set(forget_dependencies "")
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget_dependencies COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
  endif()

  add_custom_command(
    OUTPUT "${arg_OUTPUT}" ${sources}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}" "${output_folder}"
    COMMAND "${program}" convert "${arg_MODEL}" --output "${arg_OUTPUT}"
            --depfile "${folder}/${name}.d" ${flags} ${arg_OPTIONS}
    ${forget_dependencies}
    DEPENDS "${program}" ${arg_DEPENDS}
    DEPFILE "${folder}/${name}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Converting the model ${name}"
    VERBATIM)

  if(arg_EMBED)
    add_library(${name} STATIC "${arg_OUTPUT}" ${sources})
    target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  else()
    add_custom_target(${name} ALL DEPENDS "${arg_OUTPUT}")
  endif()
  set(${name}_TFLITE "${arg_OUTPUT}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
