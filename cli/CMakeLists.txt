file(GLOB sources CONFIGURE_DEPENDS "*.cc")
add_executable(flatlite ${sources})
flatlite_set_options(flatlite)
flatlite_optimize_for_size(flatlite)
flatlite_fit_program_to_system(flatlite)
target_link_libraries(flatlite PRIVATE
  flatlite_api_converter absl::strings flatlite_cli11 flatlite_toml flatlite_json)
set_target_properties(flatlite PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${flatlite_BINARY_DIR}")

flatlite_tests(cli flatlite_samples flatlite_json)
if(TARGET cli_test)
  add_dependencies(cli_test flatlite)
  add_test(NAME Python.KeywordsFollowTheOptions
    COMMAND "${flatlite_SOURCE_DIR}/scripts/python_keywords.py" $<TARGET_FILE:flatlite> --check)
  target_compile_definitions(cli_test PRIVATE FLATLITE_PROGRAM="$<TARGET_FILE:flatlite>"
    FLATLITE_DOCS="${flatlite_SOURCE_DIR}/docs")
endif()
