# Apart from api/converter, so that a program that only runs models links no protobuf.
flatlite_library(api_runtime flatlite_runtime flatlite_tflite)
target_compile_definitions(flatlite_api_runtime PRIVATE FLATLITE_VERSION="${flatlite_VERSION}")
