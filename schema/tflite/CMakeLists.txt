# The generated code is all in headers, as are the parts of FlatBuffers that it uses.
find_program(FLATLITE_FLATC flatc REQUIRED)
find_path(FLATLITE_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)

set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(flatc "${FLATLITE_FLATC}" --cpp --scoped-enums -o "${out}")
set(headers "${out}/operators_generated.h" "${out}/model_generated.h" "${out}/metadata_generated.h")
add_custom_command(
  OUTPUT ${headers}
  COMMAND ${flatc} --gen-object-api --reflect-types operators.fbs
  COMMAND ${flatc} model.fbs metadata.fbs
  DEPENDS operators.fbs model.fbs metadata.fbs
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)
add_library(flatlite_tflite_schema INTERFACE ${headers})
target_include_directories(flatlite_tflite_schema SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${flatlite_BINARY_DIR}>" "$<BUILD_INTERFACE:${FLATLITE_FLATBUFFERS_INCLUDE}>")
