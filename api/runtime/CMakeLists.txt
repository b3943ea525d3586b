# Apart from api/converter, so that a program that only runs models links no protobuf.
flatlite_library(api_runtime flatlite_runtime flatlite_tflite)
target_include_directories(flatlite_api_runtime PUBLIC
  "$<BUILD_INTERFACE:${flatlite_SOURCE_DIR}/include>")
target_compile_definitions(flatlite_api_runtime PRIVATE FLATLITE_VERSION="${flatlite_VERSION}")
