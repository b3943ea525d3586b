flatlite_library(graph flatlite_support)
flatlite_tests(graph flatlite_graph)
