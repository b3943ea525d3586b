find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)

flatlite_library(samples flatlite_graph)
target_link_libraries(flatlite_samples PRIVATE ${MINIZIP_LIBRARY} JPEG::JPEG PNG::PNG ZLIB::ZLIB)
flatlite_tests(samples flatlite_samples JPEG::JPEG PNG::PNG ZLIB::ZLIB)
