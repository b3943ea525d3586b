# Gives flatlite_protobuf, in FLATLITE_PROTOC the compiler of the same release, and in
# flatlite_protobuf_protos the folder of its own .proto files, which an uninstalled compiler cannot find.

set(header google/protobuf/stubs/common.h)

# The header says 3021012 where protoc says 3.21.12, and 5029003 where it says 29.3.
function(flatlite_find_protoc folder)
  flatlite_header_version("${folder}/${header}" GOOGLE_PROTOBUF_VERSION)
  math(EXPR minor "${version} / 1000 % 1000")
  math(EXPR patch "${version} % 1000")
  flatlite_find_generator(protoc ${minor}.${patch})
endfunction()

flatlite_find(protobuf HEADER ${header} LIBRARY protobuf utf8_* USES abseil)
if(found)
  flatlite_find_protoc("${FLATLITE_PROTOBUF_INCLUDE}")
endif()
if(found AND FLATLITE_PROTOC)
  # Only protobuf's own package links the Abseil that newer releases need, but Debian 12 lacks it.
  find_package(Protobuf CONFIG QUIET)
  if(Protobuf_FOUND)
    list(APPEND flatlite_converter_packages "Protobuf CONFIG")
  else()
    find_package(Protobuf REQUIRED)
    list(APPEND flatlite_converter_packages Protobuf)
  endif()
  flatlite_from_system(protobuf protobuf::libprotobuf)
  set(flatlite_protobuf_protos "${FLATLITE_PROTOBUF_INCLUDE}")
else()
  flatlite_fetch(protobuf LICENSE)
  set(settings protobuf_BUILD_TESTS=OFF protobuf_INSTALL=OFF protobuf_WITH_ZLIB=OFF)
  flatlite_add_project(protobuf "${source}" SMALL SET ${settings} protobuf_BUILD_PROTOC_BINARIES=OFF
    protobuf_MSVC_STATIC_RUNTIME=${flatlite_static_runtime})
  set_property(TARGET libprotobuf PROPERTY INTERFACE_INCLUDE_DIRECTORIES
    "$<BUILD_INTERFACE:${source}/src>")
  add_library(flatlite_protobuf INTERFACE)
  target_link_libraries(flatlite_protobuf INTERFACE libprotobuf)
  set(flatlite_protobuf_protos "${source}/src")

  flatlite_find_protoc("${source}/src")
  if(NOT FLATLITE_PROTOC)
    list(TRANSFORM settings PREPEND -D)
    flatlite_build_generator(protoc "${source}" ${settings})
  endif()
endif()
