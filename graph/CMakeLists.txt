find_path(FLATLITE_FP16_INCLUDE fp16.h REQUIRED)

flatlite_library(graph flatlite_support absl::flat_hash_map absl::flat_hash_set)
target_include_directories(flatlite_graph SYSTEM PRIVATE "${FLATLITE_FP16_INCLUDE}")
flatlite_optimize_for_size(flatlite_graph
  compose/weighted.cc function.cc rewriter.cc rounding.cc shape.cc tensor.cc)
flatlite_vectorize_loops(flatlite_graph)
flatlite_tests(graph flatlite_graph)
