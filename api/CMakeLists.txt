# Two libraries, so that a program that only runs models links no protobuf.
add_subdirectory(runtime)
if(TARGET flatlite_converter)
  add_subdirectory(converter)
  flatlite_tests(api flatlite_api_converter)
endif()
