flatlite_library(reports flatlite_runtime flatlite_samples)
target_link_libraries(flatlite_reports PRIVATE absl::strings)
flatlite_optimize_for_size(flatlite_reports comparison/output_score.cc comparison/tally.cc)
flatlite_vectorize_loops(flatlite_reports)

# The page's style becomes a string literal.
file(READ html_report.css style)
file(CONFIGURE OUTPUT html_report.css.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html_report.css)
target_include_directories(flatlite_reports PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

flatlite_tests(reports flatlite_reports)
