find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
find_library(FLATLITE_CSV_LIBRARY csv REQUIRED)
find_path(FLATLITE_CSV_INCLUDE csv.h REQUIRED)
find_path(FLATLITE_UTF8_INCLUDE utf8/checked.h PATH_SUFFIXES utf8cpp REQUIRED)

flatlite_library(samples flatlite_graph)
flatlite_optimize_for_size(flatlite_samples image_sample.cc fitting.cc npy.cc)
target_include_directories(flatlite_samples SYSTEM PRIVATE
  "${FLATLITE_CSV_INCLUDE}" "${FLATLITE_UTF8_INCLUDE}")
target_link_libraries(flatlite_samples PRIVATE flatlite_tflite absl::strings
  ${FLATLITE_CSV_LIBRARY} ${MINIZIP_LIBRARY} JPEG::JPEG PNG::PNG ZLIB::ZLIB)
flatlite_tests(samples flatlite_samples flatlite_tflite_schema JPEG::JPEG PNG::PNG ZLIB::ZLIB)
