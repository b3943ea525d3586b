flatlite_library(support absl::status absl::statusor absl::cleanup absl::function_ref Threads::Threads)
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

flatlite_tests(support flatlite_support)
