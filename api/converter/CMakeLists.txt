flatlite_library(api_converter flatlite_api_runtime flatlite_converter flatlite_samples)
target_link_libraries(flatlite_api_converter PRIVATE absl::strings)
target_compile_options(flatlite_api_converter PRIVATE $<$<CONFIG:Release>:-Os>)
flatlite_tests(api flatlite_api_converter)
