set(generated "${flatlite_BINARY_DIR}/schema/savedmodel/saved_model.pb")
add_custom_command(
  OUTPUT "${generated}.cc" "${generated}.h"
  COMMAND "${FLATLITE_PROTOC}" "--proto_path=${flatlite_SOURCE_DIR}" "--cpp_out=${flatlite_BINARY_DIR}"
          "--proto_path=${flatlite_protobuf_protos}" "${CMAKE_CURRENT_SOURCE_DIR}/saved_model.proto"
  DEPENDS saved_model.proto "${FLATLITE_PROTOC}" $<TARGET_NAME_IF_EXISTS:flatlite_protoc>
  VERBATIM)

add_library(flatlite_savedmodel_schema STATIC "${generated}.cc")
target_compile_features(flatlite_savedmodel_schema PUBLIC cxx_std_20)
target_compile_options(flatlite_savedmodel_schema PRIVATE ${flatlite_section_flags})
target_include_directories(flatlite_savedmodel_schema SYSTEM PUBLIC
  "$<BUILD_INTERFACE:${flatlite_BINARY_DIR}>")
target_link_libraries(flatlite_savedmodel_schema PUBLIC flatlite_protobuf)
