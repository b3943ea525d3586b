flatlite_library(converter flatlite_passes flatlite_quantization flatlite_tflite)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(RHASH_LIBRARY rhash REQUIRED)
target_link_libraries(flatlite_converter PRIVATE flatlite_savedmodel_schema
  ${SNAPPY_LIBRARY} ${RHASH_LIBRARY})
flatlite_tests(converter flatlite_converter flatlite_tflite_schema)
