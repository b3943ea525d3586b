# The generated code is all in headers, as are the parts of FlatBuffers that it uses.
set(out "${CMAKE_CURRENT_BINARY_DIR}")
set(flatc "${FLATLITE_FLATC}" --cpp --scoped-enums -o "${out}")
set(headers "${out}/operators_generated.h" "${out}/model_generated.h" "${out}/metadata_generated.h")
add_custom_command(
  OUTPUT ${headers}
  COMMAND ${flatc} --gen-object-api --reflect-types operators.fbs
  COMMAND ${flatc} model.fbs metadata.fbs
  DEPENDS operators.fbs model.fbs metadata.fbs "${FLATLITE_FLATC}"
          $<TARGET_NAME_IF_EXISTS:flatlite_flatc>
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  VERBATIM)
add_library(flatlite_tflite_schema INTERFACE ${headers})
flatlite_share_headers(flatlite_tflite_schema "${flatlite_BINARY_DIR}")
target_link_libraries(flatlite_tflite_schema INTERFACE flatlite_flatbuffers)
