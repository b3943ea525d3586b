flatlite_library(targets flatlite_graph flatlite_tflite)
flatlite_optimize_for_size(flatlite_targets)

# A workaround is tested as Legalize applies it.
flatlite_tests(targets flatlite_passes)
if(TARGET targets_test)
  target_sources(targets_test PRIVATE "${flatlite_SOURCE_DIR}/tests/passes/expect_rewrite.cc")
endif()
