flatlite_library(graph flatlite_support absl::flat_hash_map absl::flat_hash_set)
target_link_libraries(flatlite_graph PRIVATE flatlite_fp16)
flatlite_optimize_for_size(flatlite_graph
  compose/weighted.cc function.cc rewriter.cc rounding.cc shape.cc tensor.cc)
flatlite_vectorize_loops(flatlite_graph)
flatlite_tests(graph flatlite_graph)
