# Sets `flatlite_program` to the target that is installed and packaged as the program.

# Links the objects of `flatlite` a second time, as static/flatlite. The targets of the system's
# dependencies are shared libraries, so their archives are named instead.
function(flatlite_add_static_program)
  flatlite_linked_libraries(flatlite own)
  set(archives "")
  foreach(library IN LISTS own)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      list(APPEND archives "$<TARGET_FILE:${library}>")
    endif()
  endforeach()
  get_property(system_archives GLOBAL PROPERTY FLATLITE_SYSTEM_ARCHIVES)
  list(APPEND archives ${system_archives})
  list(JOIN archives "," archives)

  add_executable(flatlite_static "$<TARGET_OBJECTS:flatlite>")
  add_dependencies(flatlite_static flatlite)
  target_link_libraries(flatlite_static PRIVATE "$<LINK_GROUP:RESCAN,${archives}>" ${CMAKE_DL_LIBS})
  target_link_options(flatlite_static PRIVATE -static -pthread -s LINKER:--gc-sections)
  # Templates leave many functions that are the same, and this linker keeps one of each.
  check_linker_flag(CXX "-fuse-ld=gold;LINKER:--icf=safe" FLATLITE_LINKER_FOLDS)
  if(FLATLITE_LINKER_FOLDS)
    target_link_options(flatlite_static PRIVATE -fuse-ld=gold LINKER:--icf=safe)
  endif()
  set_target_properties(flatlite_static PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME flatlite
    RUNTIME_OUTPUT_DIRECTORY "${flatlite_BINARY_DIR}/static")
endfunction()

set(flatlite_program flatlite)
if(FLATLITE_STATIC_PROGRAM AND LINUX)
  flatlite_add_static_program()
  set(flatlite_program flatlite_static)
elseif(FLATLITE_STATIC_PROGRAM AND MINGW)
  target_link_options(flatlite PRIVATE -static $<$<CONFIG:Release>:-s> LINKER:--gc-sections)
elseif(APPLE)
  target_link_options(flatlite PRIVATE LINKER:-dead_strip)
endif()

# A program for another processor could not convert models during the build.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(flatlite::program ALIAS flatlite)
endif()

# All that `cmake --install` and `cpack` need, without the tests.
add_custom_target(flatlite_product)
add_dependencies(flatlite_product ${flatlite_program})
