# Sets `flatlite_program` to the target that is installed and packaged as the program.

# Links the objects of `flatlite` a second time, as static/flatlite. The dependencies' CMake targets
# are shared libraries, so pkg-config names their archives instead.
function(flatlite_add_static_program)
  flatlite_linked_libraries(flatlite own others)
  list(FILTER others INCLUDE REGEX "^absl::")
  list(TRANSFORM others REPLACE "::" "_" OUTPUT_VARIABLE abseil_modules)
  set(modules protobuf snappy librhash minizip libjpeg libpng zlib ${abseil_modules})
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(FLATLITE_ARCHIVES QUIET ${modules})
  endif()
  if(NOT FLATLITE_ARCHIVES_FOUND)
    list(JOIN modules ", " modules)
    message(FATAL_ERROR "The static program needs pkg-config, with the modules ${modules}. "
      "Install them, or configure with -DFLATLITE_STATIC_PROGRAM=OFF")
  endif()

  set(archives "")
  foreach(library IN LISTS own)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      list(APPEND archives "$<TARGET_FILE:${library}>")
    endif()
  endforeach()
  list(APPEND archives ${FLATLITE_ARCHIVES_STATIC_LIBRARIES} csv)  # libcsv has no module.
  list(JOIN archives "," archives)

  add_executable(flatlite_static "$<TARGET_OBJECTS:flatlite>")
  add_dependencies(flatlite_static flatlite)
  target_link_directories(flatlite_static PRIVATE ${FLATLITE_ARCHIVES_STATIC_LIBRARY_DIRS})
  target_link_libraries(flatlite_static PRIVATE "$<LINK_GROUP:RESCAN,${archives}>")
  target_link_options(flatlite_static PRIVATE -static -pthread -s LINKER:--gc-sections)
  # Templates leave many functions that are the same, and this linker keeps one of each.
  include(CheckLinkerFlag)
  check_linker_flag(CXX "-fuse-ld=gold;LINKER:--icf=safe" FLATLITE_LINKER_FOLDS)
  if(FLATLITE_LINKER_FOLDS)
    target_link_options(flatlite_static PRIVATE -fuse-ld=gold LINKER:--icf=safe)
  endif()
  set_target_properties(flatlite_static PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME flatlite
    RUNTIME_OUTPUT_DIRECTORY "${flatlite_BINARY_DIR}/static")
endfunction()

if(FLATLITE_STATIC_PROGRAM)
  flatlite_add_static_program()
  set(flatlite_program flatlite_static)
else()
  set(flatlite_program flatlite)
endif()

# A program for another processor could not convert models during the build.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(flatlite::program ALIAS flatlite)
endif()

# All that `cmake --install` and `cpack` need, without the tests.
add_custom_target(flatlite_product)
add_dependencies(flatlite_product ${flatlite_program})
