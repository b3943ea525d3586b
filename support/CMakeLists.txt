flatlite_library(support absl::status absl::statusor absl::cleanup absl::function_ref
  absl::strings Threads::Threads)
target_link_libraries(flatlite_support PRIVATE flatlite_xxhash)

# Of posix/ and windows/, here and in the tests, only this system's is compiled.
if(WIN32)
  set(other_system posix)
else()
  set(other_system windows)
endif()
file(GLOB other_sources CONFIGURE_DEPENDS
  "${other_system}/*.cc" "${flatlite_SOURCE_DIR}/tests/support/${other_system}/*.cc")
set_property(SOURCE ${other_sources} PROPERTY HEADER_FILE_ONLY ON)

if(WIN32)
  target_link_libraries(flatlite_support PRIVATE shell32)
endif()

# Gives a Windows program long paths, and the 8 MiB stack that it would have on other systems.
function(flatlite_fit_program_to_system target)
  set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/windows")
  if(MSVC)
    target_sources(${target} PRIVATE "${folder}/program.manifest")
    target_link_options(${target} PRIVATE /STACK:8388608)
  elseif(WIN32)
    target_sources(${target} PRIVATE "${folder}/program.rc")
    target_link_options(${target} PRIVATE LINKER:--stack,8388608)
  endif()
endfunction()

flatlite_tests(support flatlite_support)
