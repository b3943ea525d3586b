flatlite_library(graph flatlite_support absl::flat_hash_map absl::flat_hash_set)
flatlite_vectorize_loops(flatlite_graph)
flatlite_tests(graph flatlite_graph)
