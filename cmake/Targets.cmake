# How each folder becomes a target.

include("${CMAKE_CURRENT_LIST_DIR}/CompilerFlags.cmake")

function(flatlite_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE ${flatlite_flags} ${flatlite_section_flags})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${flatlite_SOURCE_DIR}>"
    "$<BUILD_INTERFACE:${flatlite_SOURCE_DIR}/include>")
  if(CMAKE_UNITY_BUILD)
    flatlite_unbundle_highway_sources(${target})
  endif()
endfunction()

# Highway includes such a file once for each processor, so it cannot share a unity bundle.
function(flatlite_unbundle_highway_sources target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(source "${source}" ABSOLUTE)
    if(EXISTS "${source}")
      file(STRINGS "${source}" uses REGEX "HWY_TARGET_INCLUDE")
      if(uses)
        set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endif()
  endforeach()
endfunction()

# flatlite_library(NAME [libraries...]) builds every source under the current folder.
function(flatlite_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.cc")
  add_library(flatlite_${name} STATIC ${sources})
  flatlite_set_options(flatlite_${name})
  target_link_libraries(flatlite_${name} PUBLIC ${ARGN})
endfunction()

# flatlite_optimize_for_size(TARGET [sources that stay fast...]) is for code where little time is
# spent, since the static program should stay small.
function(flatlite_optimize_for_size target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
  if(ARGN)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  endif()
endfunction()

# Lets the loops marked "omp simd" use vectors.
function(flatlite_vectorize_loops target)
  target_compile_options(${target} PRIVATE ${flatlite_vector_flags})
endfunction()

# flatlite_tests(FOLDER [libraries...]) builds the sources under tests/FOLDER as build/tests/FOLDER_test.
function(flatlite_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${flatlite_SOURCE_DIR}/tests/${folder}/*.cc")
  if(NOT FLATLITE_BUILD_TESTS OR NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  flatlite_set_options(${folder}_test)
  # Optimizing the tests themselves would take longer than running them.
  target_compile_options(${folder}_test PRIVATE ${flatlite_unoptimized_flag})
  target_link_libraries(${folder}_test PRIVATE flatlite_testing GTest::gtest_main ${ARGN})
  set_target_properties(${folder}_test PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${flatlite_BINARY_DIR}/tests")
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# flatlite_public_library(NAME) makes flatlite::NAME from api/NAME. Its users see only include/.
function(flatlite_public_library name)
  add_library(flatlite_public_${name} INTERFACE)
  add_library(flatlite::${name} ALIAS flatlite_public_${name})
  target_compile_features(flatlite_public_${name} INTERFACE cxx_std_20)
  target_include_directories(flatlite_public_${name} INTERFACE
    "$<BUILD_INTERFACE:${flatlite_SOURCE_DIR}/include>")
  target_link_libraries(flatlite_public_${name} INTERFACE "$<LINK_ONLY:flatlite_api_${name}>")
endfunction()

# flatlite_linked_libraries(TARGET VARIABLE) lists the targets of this build that a target links,
# however indirectly: flatlite's own, and those of dependencies that are built from source.
function(flatlite_linked_libraries target variable)
  set(libraries "")
  set(pending ${target})
  while(pending)
    list(POP_FRONT pending library)
    get_property(linked TARGET ${library} PROPERTY LINK_LIBRARIES)
    get_property(passed_on TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
    foreach(item IN LISTS linked passed_on)
      if(NOT TARGET "${item}")
        continue()
      endif()
      get_target_property(imported ${item} IMPORTED)
      get_target_property(name ${item} NAME)  # Not that of an alias.
      if(NOT imported AND NOT name IN_LIST libraries)
        list(APPEND libraries ${name})
        list(APPEND pending ${name})
      endif()
    endforeach()
  endwhile()
  set(${variable} "${libraries}" PARENT_SCOPE)
endfunction()
