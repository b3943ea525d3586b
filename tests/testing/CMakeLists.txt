flatlite_library(testing flatlite_runtime GTest::gmock)
target_compile_definitions(flatlite_testing PRIVATE FLATLITE_TESTDATA="${flatlite_SOURCE_DIR}/testdata")
