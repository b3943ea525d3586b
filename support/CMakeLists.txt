flatlite_library(support absl::status absl::statusor absl::cleanup absl::function_ref Threads::Threads)
flatlite_tests(support flatlite_support)
