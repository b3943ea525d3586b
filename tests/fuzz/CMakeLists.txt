add_library(flatlite_fuzz_targets STATIC messages.cc model_targets.cc sample_targets.cc targets.cc)
flatlite_set_options(flatlite_fuzz_targets)
target_link_libraries(flatlite_fuzz_targets PUBLIC
  flatlite_converter flatlite_savedmodel_schema flatlite_testing)

add_executable(fuzz_test replay_test.cc)
flatlite_set_options(fuzz_test)
target_link_libraries(fuzz_test PRIVATE flatlite_fuzz_targets GTest::gtest_main)
set_target_properties(fuzz_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${flatlite_BINARY_DIR}/tests")
gtest_discover_tests(fuzz_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# Needs clang, and a build whose every file has -fsanitize=fuzzer-no-link.
add_executable(flatlite_fuzzer EXCLUDE_FROM_ALL fuzzer_main.cc)
flatlite_set_options(flatlite_fuzzer)
target_link_libraries(flatlite_fuzzer PRIVATE flatlite_fuzz_targets)
target_link_options(flatlite_fuzzer PRIVATE -fsanitize=fuzzer)
